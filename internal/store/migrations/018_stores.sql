-- The store tokens that were handed out. One is a keyed hash, so only its row leads back to its subject.
CREATE TABLE store_tokens (
    token   KEY_TEXT PRIMARY KEY,
    subject KEY_TEXT NOT NULL
);

-- An object's store token, while that is none of those.
ALTER TABLE objects ADD COLUMN unknown_token KEY_TEXT;
CREATE INDEX objects_token ON objects (unknown_token) WHERE unknown_token IS NOT NULL;

-- What a provider's API knows an object by, where that is a secret.
CREATE TABLE handles (
    object_id     ROW_KEY,
    secret_handle TEXT NOT NULL
);
