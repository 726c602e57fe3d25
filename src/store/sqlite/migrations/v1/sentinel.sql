-- One row: the last reading of the system's clocks, and what muse's own two clocks stood at. All in milliseconds.
CREATE TABLE consent_clock (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    boot TEXT NOT NULL,
    wall INTEGER NOT NULL,
    uptime INTEGER NOT NULL,
    eager INTEGER NOT NULL,
    steady INTEGER NOT NULL
) STRICT;

CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    connector TEXT NOT NULL,
    -- Digests of where the connector led, and how that was reached, when the grant was given.
    destination TEXT NOT NULL,
    network TEXT NOT NULL,
    class TEXT NOT NULL CHECK (class IN ('read', 'write')),
    scope TEXT NOT NULL CHECK (scope IN ('once', 'session', 'perpetual')),
    -- Null in a session grant until a session uses it.
    session TEXT,
    -- A pattern that a person wrote, or an operation that an agent asked for, which is never read as a pattern.
    only TEXT,
    operation TEXT,
    created TEXT NOT NULL,
    -- On the eager clock.
    deadline INTEGER
) STRICT;

CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    -- Digests of the whole request, and of as much of it as is known before its body has been read.
    fingerprint TEXT NOT NULL,
    sketch TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('pending', 'approved', 'denied', 'spent')),
    connector TEXT NOT NULL,
    destination TEXT NOT NULL,
    -- Null until it is approved.
    network TEXT,
    session TEXT NOT NULL,
    asks INTEGER NOT NULL,
    created TEXT NOT NULL,
    deadline INTEGER NOT NULL,
    -- JSON: what a person is shown.
    shown TEXT NOT NULL,
    body BLOB NOT NULL
) STRICT;
CREATE INDEX approvals_by_request ON approvals (fingerprint);
CREATE INDEX approvals_by_sketch ON approvals (sketch);
CREATE INDEX approvals_by_deadline ON approvals (deadline);
CREATE INDEX approvals_by_state ON approvals (state, connector);

-- The latest uses of each rate-limited thing, numbered in order, with their times on the steady clock.
CREATE TABLE rate_windows (
    name TEXT NOT NULL,
    number INTEGER NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (name, number)
) STRICT, WITHOUT ROWID;
