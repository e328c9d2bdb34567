-- How far the emulator has moved time on. It never falls.
ALTER TABLE clock ADD COLUMN ahead_ms BIGINT;

-- The emulator's own state, which is here so that it lasts just as long as the purchases
-- that came of it. Paidup never reads it, and its name has an export mask it.
CREATE TABLE emulated (
    connection   KEY_TEXT PRIMARY KEY,
    secret_state BYTES NOT NULL
);
