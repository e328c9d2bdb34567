-- Keys that never change. An export masks every column whose name starts with "secret_".
CREATE TABLE secrets (
    name         KEY_TEXT PRIMARY KEY,
    secret_value TEXT NOT NULL
);
-- It seals the references of checkouts. Made now, it is in every backup from before a sale.
INSERT INTO secrets (name, secret_value) VALUES ('reference', 'RANDOM_SECRET');

-- The rows of a run that would take access away. They wait until it has read all others.
CREATE TABLE reconciliation_losses (
    id                ROW_ID,
    reconciliation_id BIGINT NOT NULL,
    data              TEXT NOT NULL
);

-- The rules of access have changed. Under a new number, the same catalog judges everything again.
INSERT INTO revisions (id, created_at, catalog)
SELECT id + 1, created_at, catalog FROM revisions WHERE id = (SELECT max(id) FROM revisions);
