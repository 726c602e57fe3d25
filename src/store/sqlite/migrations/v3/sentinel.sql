-- The definition that each MCP tool had when it was last listed.
CREATE TABLE tool_definitions (
    connector TEXT NOT NULL,
    destination TEXT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    -- Set by any change, and cleared by the approval of a call.
    is_changed INTEGER NOT NULL,
    PRIMARY KEY (connector, destination, name)
) STRICT, WITHOUT ROWID;
