-- Set for the mail of a licence key: its purchase, and which "I lost my key" it answers, if any.
ALTER TABLE receipts ADD COLUMN object_id BIGINT;
ALTER TABLE receipts ADD COLUMN request BIGINT;
CREATE INDEX receipts_object ON receipts (object_id) WHERE object_id IS NOT NULL;

-- Set for a checkout that anybody could have made, which is dropped then unless it was paid.
ALTER TABLE checkouts ADD COLUMN kept_until BIGINT;
CREATE INDEX checkouts_kept ON checkouts (kept_until) WHERE kept_until IS NOT NULL;
