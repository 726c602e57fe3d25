-- Its service asked to be left alone until then.
ALTER TABLE integrations ADD COLUMN resume_at INTEGER;
-- In Unix seconds, the time of the newest signature that has left `seen`. None so old is accepted.
ALTER TABLE integrations ADD COLUMN forgotten_until INTEGER;
-- It is the user's or that of `exec --on-new`, so no other session may move it.
ALTER TABLE consumers ADD COLUMN is_reserved INTEGER NOT NULL DEFAULT 0;
-- Who moved these is not known.
UPDATE consumers SET is_reserved = acknowledged > 0;
