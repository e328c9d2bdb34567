-- PostgreSQL refuses a row whose entry in an index is too long, so this one takes only
-- the start of an address. Under "C", lower folds ASCII alone, as it does in SQLite.
DROP INDEX customers_email;
-- postgres: ALTER TABLE customers ALTER COLUMN email TYPE TEXT COLLATE "C";
CREATE INDEX customers_email ON customers (lower(substr(email, 1, 320))) WHERE email IS NOT NULL;
