-- The checkouts that Paidup made. They say whose a purchase is, so they are kept.
CREATE TABLE checkouts (
    id           ROW_ID,
    connection   KEY_TEXT NOT NULL,
    provider_id  KEY_TEXT NOT NULL,
    -- Sent in the checkout's metadata. It is random, so it names nobody.
    reference    KEY_TEXT NOT NULL UNIQUE,
    subject      KEY_TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT,
    -- These three are kept only to replay the answer to an Idempotency-Key.
    request_key  KEY_TEXT UNIQUE,
    request_hash TEXT,
    secret_url   TEXT,
    UNIQUE (connection, provider_id)
);
CREATE INDEX checkouts_subject ON checkouts (subject);
