-- When an order was paid, or 0 where it took no money. It is null for any other object,
-- and for an order from an earlier release until a worker has filled it in.
ALTER TABLE objects ADD COLUMN paid_at BIGINT;
-- The provider's id for the subscription whose payment this is. A payment has no subject of
-- its own, so it follows its subscription to a new owner with no write.
ALTER TABLE objects ADD COLUMN paid_for KEY_TEXT;
CREATE INDEX objects_payments ON objects (paid_for, connection, paid_at, id) WHERE paid_for IS NOT NULL;
CREATE INDEX objects_undated ON objects (id) WHERE kind = 'order' AND paid_at IS NULL;
DROP INDEX objects_subject;
CREATE INDEX objects_subject ON objects (subject, paid_at, id) WHERE subject IS NOT NULL;

-- What each connection's provider last said of the catalog's products.
CREATE TABLE price_lists (
    connection     KEY_TEXT PRIMARY KEY,
    -- The revision and the reconciliation that the last try was for.
    revision       BIGINT NOT NULL,
    reconciliation BIGINT NOT NULL,
    listed_at      BIGINT,
    -- These are set while tries fail.
    failures       BIGINT NOT NULL,
    error          TEXT,
    retry_at       BIGINT,
    data           TEXT NOT NULL
);
