-- One schema for SQLite and PostgreSQL. The types ROW_ID, ROW_KEY, KEY_TEXT and BYTES
-- are replaced for each database, and a comment that starts with "postgres:" runs
-- there alone. Times are Unix microseconds; JSON is stored as text.

-- The catalog and access settings. The newest revision resolves every subject.
CREATE TABLE revisions (
    id         BIGINT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    catalog    TEXT NOT NULL
);

-- The inbox. The unique key alone decides what is a duplicate, so rows are never deleted.
CREATE TABLE events (
    id           ROW_ID,
    connection   KEY_TEXT NOT NULL,
    provider_id  KEY_TEXT NOT NULL,
    type         TEXT NOT NULL,
    state        TEXT NOT NULL,
    customer_id  KEY_TEXT,
    received_at  BIGINT NOT NULL,
    processed_at BIGINT,
    abandoned_at BIGINT,
    attempts     BIGINT NOT NULL,
    note         TEXT,
    error        TEXT,
    -- The object whose read will finish the event, and when repair next looks at it.
    awaits       KEY_TEXT,
    retry_at     BIGINT,
    -- The deliveries that came after it was finished, and the last of them.
    repeats      BIGINT,
    repeated_at  BIGINT,
    UNIQUE (connection, provider_id),
    -- A note finishes an event; an error leaves it repairable.
    CHECK (note IS NULL OR processed_at IS NOT NULL),
    CHECK (error IS NULL OR processed_at IS NULL),
    CHECK ((processed_at IS NULL) = (state <> 'processed' AND state <> 'ignored'))
);
CREATE INDEX events_unfinished ON events (id) WHERE processed_at IS NULL;
CREATE INDEX events_awaits ON events (connection, awaits) WHERE awaits IS NOT NULL;
CREATE INDEX events_retry ON events (retry_at) WHERE retry_at IS NOT NULL;
CREATE INDEX events_customer ON events (customer_id) WHERE customer_id IS NOT NULL;
-- Serves every filter of the list of events. "id + 0" keeps a planner from walking
-- the primary key instead, which reads the whole table for a rare kind.
CREATE INDEX events_kind ON events (type, connection, state, (id + 0));

-- The events' bodies, until they are pruned or erased. In the events' own rows they would
-- be written again with each change of state, and SQLite could not reuse all their room.
CREATE TABLE payloads (
    event_id    ROW_KEY,
    received_at BIGINT NOT NULL,
    payload     BYTES NOT NULL
);
CREATE INDEX payloads_received ON payloads (received_at);
-- Compressed, the usual body then stays in its row, which saves a second table and index.
-- postgres: ALTER TABLE payloads SET (toast_tuple_target = 4080);

CREATE TABLE customers (
    connection          KEY_TEXT NOT NULL,
    provider_id         KEY_TEXT NOT NULL,
    external_id         KEY_TEXT,
    external_id_version BIGINT,
    version             BIGINT,
    name                TEXT,
    email               TEXT,
    erased_at           BIGINT,
    PRIMARY KEY (connection, provider_id)
);
CREATE INDEX customers_email ON customers (lower(email)) WHERE email IS NOT NULL;
CREATE INDEX customers_external_id ON customers (external_id) WHERE external_id IS NOT NULL;

-- Subscriptions, orders, charges, refunds and disputes: the merge of all their copies.
CREATE TABLE objects (
    id          ROW_ID,
    connection  KEY_TEXT NOT NULL,
    kind        KEY_TEXT NOT NULL,
    provider_id KEY_TEXT NOT NULL,
    customer_id KEY_TEXT,
    subject     KEY_TEXT,
    attribution TEXT,
    -- The revision that last judged this object; null where none can matter.
    revision    BIGINT,
    read_at     BIGINT,
    data        TEXT NOT NULL,
    -- Another provider's id for the subscription that this one continues.
    imported_from KEY_TEXT,
    -- The provider's id for the checkout that made a purchase.
    checkout_id KEY_TEXT,
    UNIQUE (provider_id, connection, kind)
);
CREATE INDEX objects_imported ON objects (imported_from) WHERE imported_from IS NOT NULL;
CREATE INDEX objects_checkout ON objects (checkout_id) WHERE checkout_id IS NOT NULL;
CREATE INDEX objects_subject ON objects (subject) WHERE subject IS NOT NULL;
CREATE INDEX objects_customer ON objects (customer_id) WHERE customer_id IS NOT NULL;
CREATE INDEX objects_revision ON objects (revision) WHERE revision IS NOT NULL;
CREATE INDEX objects_read ON objects (connection, read_at) WHERE read_at IS NOT NULL;

-- Every copy and operator action, without personal details. Never pruned.
CREATE TABLE history (
    id        ROW_ID,
    at        BIGINT NOT NULL,
    object_id BIGINT,
    event_id  BIGINT,
    -- Set where objects.subject would not lead here: the subject of an action that
    -- is about no object, or the one whom a purchase was taken from.
    subject   KEY_TEXT,
    data      TEXT NOT NULL
);
CREATE INDEX history_subject ON history (subject) WHERE subject IS NOT NULL;
CREATE INDEX history_event ON history (event_id) WHERE event_id IS NOT NULL;
CREATE INDEX history_object ON history (object_id) WHERE object_id IS NOT NULL;

-- Each subject's last change, and when the clock will next overtake it.
CREATE TABLE subjects (
    subject      KEY_TEXT PRIMARY KEY,
    version      BIGINT NOT NULL,
    revision     BIGINT NOT NULL,
    resolved_at  BIGINT NOT NULL,
    expires_at   BIGINT,
    entitlements TEXT NOT NULL,
    -- A digest of the subject's open alert, so that resolving need not look it up.
    alert        TEXT,
    erased_at    BIGINT,
    -- Set at a subject's first grant, so that resolving the others need not look.
    granted_at   BIGINT
);
CREATE INDEX subjects_revision ON subjects (revision);
CREATE INDEX subjects_expiry ON subjects (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE changes (
    id           ROW_ID,
    subject      KEY_TEXT NOT NULL,
    version      BIGINT NOT NULL,
    revision     BIGINT NOT NULL,
    at           BIGINT NOT NULL,
    source       TEXT NOT NULL,
    event_id     BIGINT,
    entitlements TEXT NOT NULL,
    -- A change gets its place in the feed only after it has committed. Ids will not
    -- do: on PostgreSQL, a transaction with a lower one can commit later.
    position     BIGINT,
    UNIQUE (subject, version)
);
CREATE UNIQUE INDEX changes_position ON changes (position) WHERE position IS NOT NULL;
CREATE INDEX changes_unplaced ON changes (id) WHERE position IS NULL;

-- Each connection's allowance of provider calls, shared by all processes.
CREATE TABLE budgets (
    connection    KEY_TEXT PRIMARY KEY,
    full_at       BIGINT,
    blocked_until BIGINT
);
