-- One row for each cause. It is opened again when its cause returns.
CREATE TABLE alerts (
    id           ROW_ID,
    connection   KEY_TEXT NOT NULL,
    code         KEY_TEXT NOT NULL,
    about        KEY_TEXT NOT NULL,
    subject      KEY_TEXT,
    object_id    BIGINT,
    message      TEXT NOT NULL,
    -- A dismissal holds until the cause is seen with a higher mark.
    mark         BIGINT NOT NULL,
    opened_at    BIGINT NOT NULL,
    expires_at   BIGINT,
    closed_at    BIGINT,
    dismissed_by TEXT,
    reason       TEXT,
    UNIQUE (connection, code, about)
);
CREATE INDEX alerts_open ON alerts (id) WHERE closed_at IS NULL;
CREATE INDEX alerts_of_connections ON alerts (connection) WHERE object_id IS NULL AND subject IS NULL;

CREATE TABLE reconciliations (
    id          ROW_ID,
    connection  KEY_TEXT NOT NULL,
    -- Empty in a run over the whole account.
    subject     KEY_TEXT NOT NULL,
    dry_run     BIGINT NOT NULL,
    state       TEXT NOT NULL,
    started_at  BIGINT NOT NULL,
    finished_at BIGINT,
    -- Counts the steps taken, so that two processes never both record one.
    step        BIGINT NOT NULL,
    next_at     BIGINT,
    held_until  BIGINT,
    data        TEXT NOT NULL
);
CREATE UNIQUE INDEX reconciliations_running ON reconciliations (connection, subject, dry_run) WHERE finished_at IS NULL;
CREATE INDEX reconciliations_scope ON reconciliations (connection, subject, dry_run, id);

-- The ids seen in the listing that a run is walking. They are here and not in
-- memory so that counting distinct rows survives a crash and any account's size.
CREATE TABLE reconciliation_rows (
    reconciliation_id BIGINT NOT NULL,
    provider_id       KEY_TEXT NOT NULL,
    PRIMARY KEY (reconciliation_id, provider_id)
);
