-- What the log last said of an alert: 'open', 'closed', or nothing since it was raised.
ALTER TABLE alerts ADD COLUMN logged TEXT;
-- What had closed or expired is not news. The time of the last event stands in for the present.
UPDATE alerts SET logged = 'closed' WHERE closed_at IS NOT NULL OR expires_at <= (SELECT received_at FROM events ORDER BY id DESC LIMIT 1);
CREATE INDEX alerts_unlogged ON alerts (id) WHERE logged IS NULL;
CREATE INDEX alerts_ended ON alerts (coalesce(closed_at, expires_at)) WHERE logged = 'open';

-- Where operators are told of alerts. A channel's URL is a secret, and is never stored.
CREATE TABLE channels (
    name       KEY_TEXT PRIMARY KEY,
    -- Set while one process sends, and then for the gap between two messages.
    held_until BIGINT,
    sent_at    BIGINT,
    error      TEXT
);

-- How an alert stands, and how a channel last heard that it stands: 1 is open, and 0 is not.
CREATE TABLE notifications (
    alert_id   BIGINT NOT NULL,
    channel    KEY_TEXT NOT NULL,
    state      BIGINT NOT NULL,
    told       BIGINT NOT NULL,
    -- What the message that is on its way says.
    telling    BIGINT,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (alert_id, channel)
);
CREATE INDEX notifications_due ON notifications (channel, changed_at) WHERE state <> told;

-- Each process writes here at most once a minute, so no request does.
CREATE TABLE key_uses (
    name    KEY_TEXT PRIMARY KEY,
    used_at BIGINT NOT NULL
);
