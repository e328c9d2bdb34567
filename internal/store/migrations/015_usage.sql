-- Who takes a unit of a limit. The order of ids says who is oldest.
CREATE TABLE holders (
    id         ROW_ID,
    subject    KEY_TEXT NOT NULL,
    feature    KEY_TEXT NOT NULL,
    holder     KEY_TEXT NOT NULL,
    label      TEXT,
    created_at BIGINT NOT NULL,
    UNIQUE (subject, feature, holder)
);
-- The condition is always true. It keeps PostgreSQL from looking one holder up by this index, as it
-- would with a plan made while the table was small.
CREATE INDEX holders_order ON holders (subject, feature, id) WHERE id > 0;

-- How many holders there are, so that a new one need not count them.
CREATE TABLE holder_counts (
    subject KEY_TEXT NOT NULL,
    feature KEY_TEXT NOT NULL,
    used    BIGINT NOT NULL,
    PRIMARY KEY (subject, feature)
) -- sqlite: WITHOUT ROWID
;

-- Each recent spending of a meter.
CREATE TABLE spendings (
    id              ROW_ID,
    subject         KEY_TEXT NOT NULL,
    idempotency_key KEY_TEXT NOT NULL,
    feature         KEY_TEXT NOT NULL,
    at              BIGINT NOT NULL,
    amount          BIGINT NOT NULL,
    released        BIGINT,
    -- What counts against a window: the amount, less what packs gave and what came back.
    counted         BIGINT NOT NULL,
    -- The row of spent_days that it will go into.
    day_at          BIGINT NOT NULL,
    -- The first answer, and the parts where a pack gave any.
    remaining       BIGINT,
    resets_at       BIGINT,
    data            TEXT,
    UNIQUE (subject, idempotency_key)
);
-- This condition is there for the same reason.
CREATE INDEX spendings_window ON spendings (subject, feature, at) WHERE id > 0;
CREATE INDEX spendings_age ON spendings (at);

-- Older spendings, summed by day in UTC. A day in which a window began has two rows.
CREATE TABLE spent_days (
    subject KEY_TEXT NOT NULL,
    feature KEY_TEXT NOT NULL,
    at      BIGINT NOT NULL,
    counted BIGINT NOT NULL,
    PRIMARY KEY (subject, feature, at)
);

-- The sum of both tables for the window last spent in, so that a spending need not add them up.
CREATE TABLE windows (
    subject   KEY_TEXT NOT NULL,
    feature   KEY_TEXT NOT NULL,
    starts_at BIGINT,
    ends_at   BIGINT,
    used      BIGINT NOT NULL,
    spent_at  BIGINT NOT NULL,
    PRIMARY KEY (subject, feature)
);

-- What was spent of each pack. It names no subject, so it stays with the pack if the owner changes.
CREATE TABLE packs (
    source  KEY_TEXT NOT NULL,
    feature KEY_TEXT NOT NULL,
    item    KEY_TEXT NOT NULL,
    spent   BIGINT NOT NULL,
    PRIMARY KEY (source, feature, item)
);
