-- The row of `observations` holds less than the item had.
ALTER TABLE observations ADD COLUMN is_truncated INTEGER NOT NULL DEFAULT 0;
-- What was truncated before this migration has no full fields.
UPDATE observations SET is_truncated = 1
WHERE (length(text) = 8000 AND text GLOB '*…')
   OR (length(title) = 300 AND title GLOB '*…')
   OR (length(reference) = 4096 AND reference GLOB '*…')
   OR CASE (SELECT kind FROM integrations WHERE id = observations.integration)
          WHEN 'connector' THEN json_type(data, '$.item') = 'null'
          WHEN 'git' THEN data ->> 'file_count' > json_array_length(data, '$.files')
          WHEN 'webhook' THEN data ->> 'bytes' > 16384 AND json_type(data, '$.fields') IS NULL
      END;

-- The full value of each truncated field: `title`, `text`, `reference` or `data`. Lists never read this table.
CREATE TABLE full_fields (
    observation INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (observation, name)
) STRICT;

-- What the last run left out although it succeeded.
ALTER TABLE integrations ADD COLUMN last_gap TEXT;

-- Feed items that are in `seen` and have no observation yet, because the request for their `detail` failed.
CREATE TABLE deferred_items (
    integration INTEGER NOT NULL REFERENCES integrations ON DELETE CASCADE,
    fingerprint TEXT NOT NULL,
    id TEXT NOT NULL,
    first_attempt INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL,
    attempt_count INTEGER NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (integration, fingerprint)
) STRICT;

-- The last content that gave text at this path. It outlasts `waiting`, `failed` and `rejected`. Empty: unknown.
ALTER TABLE documents ADD COLUMN last_fingerprint BLOB;
UPDATE documents SET last_fingerprint = coalesce(fingerprint, x'');
-- Every poll counts these.
CREATE INDEX failed_documents ON documents (integration, status) WHERE status = 'failed';

-- The greatest id that was acknowledged outside a session.
ALTER TABLE consumers ADD COLUMN user_acknowledged INTEGER NOT NULL DEFAULT 0;
UPDATE consumers SET user_acknowledged = acknowledged;
