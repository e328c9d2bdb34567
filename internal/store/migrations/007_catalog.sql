-- PostgreSQL refuses a row whose entry in an index is too long, so this one takes only
-- the start of an address. Under "C", lower folds ASCII alone, as it does in SQLite.
DROP INDEX customers_email;
-- postgres: ALTER TABLE customers ALTER COLUMN email TYPE TEXT COLLATE "C";
CREATE INDEX customers_email ON customers (lower(substr(email, 1, 320))) WHERE email IS NOT NULL;

-- The servers and programs that run, as far as the others can tell.
CREATE TABLE processes (
    id       KEY_TEXT PRIMARY KEY,
    -- The first revision that had the catalog of the process's file. Higher is newer.
    revision BIGINT NOT NULL,
    -- Rises while the process lives.
    beats    BIGINT NOT NULL
);

-- One row: about the latest time that the clock has shown, which tells when it is set back.
CREATE TABLE clock (
    id         BIGINT PRIMARY KEY,
    reached_at BIGINT NOT NULL,
    rewound_at BIGINT
);
CREATE INDEX subjects_resolved ON subjects (resolved_at);
