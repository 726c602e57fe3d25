-- Times are Unix milliseconds.

-- A name that changes kind gets a new row, so that old observations keep their provenance.
CREATE TABLE integrations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- JSON that only this kind of source reads.
    cursor TEXT,
    -- The digest of the settings of the last run. Other settings are due at once.
    settings TEXT,
    last_run INTEGER,
    last_success INTEGER,
    last_error TEXT,
    items INTEGER NOT NULL DEFAULT 0,
    observations INTEGER NOT NULL DEFAULT 0,
    UNIQUE (name, kind)
) STRICT;

-- AUTOINCREMENT: consumers remember ids, so one is never used again.
CREATE TABLE observations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    integration INTEGER NOT NULL REFERENCES integrations ON DELETE CASCADE,
    time INTEGER NOT NULL,
    trust TEXT NOT NULL,
    salience REAL NOT NULL,
    fingerprint TEXT NOT NULL,
    reference TEXT NOT NULL,
    title TEXT NOT NULL,
    data TEXT NOT NULL,
    text TEXT NOT NULL
) STRICT;

-- Every item that was ever taken. Retention leaves it alone, or old items would be news again.
CREATE TABLE seen (
    integration INTEGER NOT NULL REFERENCES integrations ON DELETE CASCADE,
    key BLOB NOT NULL,
    PRIMARY KEY (integration, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE consumers (
    name TEXT PRIMARY KEY,
    acknowledged INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    integration INTEGER NOT NULL REFERENCES integrations ON DELETE CASCADE,
    time INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    duration_ms INTEGER,
    error TEXT,
    items INTEGER NOT NULL DEFAULT 0,
    observations INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX runs_by_integration ON runs (integration);

-- A folder's ledger.
CREATE TABLE documents (
    integration INTEGER NOT NULL REFERENCES integrations ON DELETE CASCADE,
    path BLOB NOT NULL,
    -- Size, times and inode when it was read. NULL: read it again.
    stamp BLOB,
    status TEXT NOT NULL,
    fingerprint BLOB,
    reason TEXT,
    PRIMARY KEY (integration, path)
) STRICT, WITHOUT ROWID;

-- The files that one commit changed, as a JSON array.
CREATE TABLE changes (
    integration INTEGER NOT NULL REFERENCES integrations ON DELETE CASCADE,
    paths TEXT NOT NULL
) STRICT;

CREATE TABLE series (
    integration INTEGER NOT NULL REFERENCES integrations ON DELETE CASCADE,
    query TEXT NOT NULL,
    labels TEXT NOT NULL,
    time INTEGER NOT NULL,
    value REAL NOT NULL,
    -- 'above' or 'below' from a crossing until its recovery.
    breach TEXT,
    PRIMARY KEY (integration, query, labels)
) STRICT, WITHOUT ROWID;

-- `searchable`: the last observation in the search index. `retention_*`: the clock by which records age.
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO marks VALUES ('searchable', 0);

-- A search brings this up to date, so that taking an observation in costs no indexing.
CREATE VIRTUAL TABLE observation_words USING fts5 (
    title, text, reference, content = 'observations', content_rowid = 'id', tokenize = 'unicode61 remove_diacritics 2'
);
CREATE TRIGGER forget_words AFTER DELETE ON observations
WHEN old.id <= (SELECT value FROM marks WHERE name = 'searchable')
BEGIN
    INSERT INTO observation_words (observation_words, rowid, title, text, reference)
    VALUES ('delete', old.id, old.title, old.text, old.reference);
END;
