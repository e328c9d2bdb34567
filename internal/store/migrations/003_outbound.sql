-- What each target has yet to be told: one row for a subject, however many changes.
CREATE TABLE pushes (
    target       KEY_TEXT NOT NULL,
    subject      KEY_TEXT NOT NULL,
    from_version BIGINT NOT NULL,
    version      BIGINT NOT NULL,
    -- Set when an operator pushes again, which needs a new message id.
    asked_at     BIGINT,
    queued_at    BIGINT NOT NULL,
    next_at      BIGINT NOT NULL,
    attempts     BIGINT NOT NULL,
    error        TEXT,
    PRIMARY KEY (target, subject)
);
CREATE INDEX pushes_due ON pushes (target, next_at);
CREATE INDEX pushes_failing ON pushes (target, attempts) WHERE attempts > 0;

-- How each target, and the mail service, has been answering.
CREATE TABLE circuits (
    name         KEY_TEXT PRIMARY KEY,
    failures     BIGINT NOT NULL,
    paused_until BIGINT
);

-- The unique key is what makes it one receipt for a payment.
CREATE TABLE receipts (
    id           ROW_ID,
    connection   KEY_TEXT NOT NULL,
    payment_id   KEY_TEXT NOT NULL,
    customer_id  KEY_TEXT,
    state        TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    sent_at      BIGINT,
    next_at      BIGINT,
    -- The first try that may have sent it.
    uncertain_at BIGINT,
    -- The first try that was told "later".
    deferred_at  BIGINT,
    attempts     BIGINT NOT NULL,
    error        TEXT,
    data         TEXT NOT NULL,
    message      TEXT,
    UNIQUE (connection, payment_id)
);
CREATE INDEX receipts_due ON receipts (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX receipts_unsent ON receipts (state, (id + 0)) WHERE next_at IS NULL AND state <> 'sent';
CREATE INDEX receipts_customer ON receipts (customer_id);

CREATE TABLE grants (
    id            ROW_ID,
    subject       KEY_TEXT NOT NULL,
    data          TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    created_by    TEXT NOT NULL,
    reason        TEXT NOT NULL,
    revoked_at    BIGINT,
    revoked_by    TEXT,
    revoke_reason TEXT,
    -- Makes a repeated request or import add nothing.
    request_key   KEY_TEXT UNIQUE
);
CREATE INDEX grants_subject ON grants (subject);
