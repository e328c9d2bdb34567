-- What each target is told beside its pushes. A row holds only ids: the body is made when it is sent.
CREATE TABLE notices (
    id         ROW_ID,
    target     KEY_TEXT NOT NULL,
    type       KEY_TEXT NOT NULL,
    -- Paidup's id for the subscription, the trial's grant or the alert.
    about      KEY_TEXT NOT NULL,
    -- Tells one trial's ends apart, and is 0 for all else. It is NULL once the state no
    -- longer holds, which makes room for the next notice of the type.
    mark       BIGINT,
    -- NULL holds a notice back until its subscription has an owner. An alert's may be empty.
    subject    KEY_TEXT,
    created_at BIGINT NOT NULL,
    due_at     BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    -- Given before the first try. From then on, the row is kept.
    sequence   BIGINT,
    -- NULL once it is sent or dropped.
    next_at    BIGINT,
    sent_at    BIGINT,
    attempts   BIGINT NOT NULL,
    error      TEXT,
    -- This is what makes it one notice for a change.
    UNIQUE (about, type, target, mark)
);
CREATE INDEX notices_due ON notices (target, next_at) WHERE next_at IS NOT NULL AND subject IS NOT NULL;
CREATE INDEX notices_failing ON notices (target, attempts) WHERE next_at IS NOT NULL AND attempts > 0;
CREATE INDEX notices_sequence ON notices (target, sequence) WHERE sequence IS NOT NULL;
CREATE INDEX notices_subject ON notices (subject);
