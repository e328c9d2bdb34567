-- A key is a subject's or a purchase's. A purchase's has no subject of its own, so it follows
-- the purchase to a new owner with no write.
CREATE TABLE license_keys (
    id            ROW_ID,
    secret_hash   BYTES NOT NULL UNIQUE,
    subject       KEY_TEXT,
    object_id     BIGINT,
    created_at    BIGINT NOT NULL,
    created_by    TEXT NOT NULL,
    reason        TEXT,
    revoked_at    BIGINT,
    revoked_by    TEXT,
    revoke_reason TEXT
);
CREATE INDEX license_keys_subject ON license_keys (subject) WHERE subject IS NOT NULL;
CREATE INDEX license_keys_object ON license_keys (object_id) WHERE object_id IS NOT NULL;

-- For a device: the purchase whose key activated it, and when it last asked, to within a day.
ALTER TABLE holders ADD COLUMN object_id BIGINT;
ALTER TABLE holders ADD COLUMN seen_at BIGINT;
CREATE INDEX holders_object ON holders (object_id) WHERE object_id IS NOT NULL;

-- Each device that an import has brought, so that a repeat does not bring back one that was freed.
CREATE TABLE imported_devices (
    key_id BIGINT NOT NULL,
    device KEY_TEXT NOT NULL,
    PRIMARY KEY (key_id, device)
);
