-- Answered deliveries, counted by the hour. Each process adds its own counts every
-- few seconds, so no delivery writes here.
CREATE TABLE deliveries (
    connection KEY_TEXT NOT NULL,
    hour_at    BIGINT NOT NULL,
    outcome    KEY_TEXT NOT NULL,
    count      BIGINT NOT NULL,
    last_at    BIGINT NOT NULL,
    PRIMARY KEY (connection, hour_at, outcome)
);

-- One row: the subjects by plan, where there are too many to count at each look.
CREATE TABLE census (
    id         BIGINT PRIMARY KEY,
    change_id  BIGINT NOT NULL,
    counted_at BIGINT NOT NULL,
    data       TEXT NOT NULL
);

-- Who is signed in to the console. The digest is of a random token under the key's
-- secret, so a row opens nothing, and matches nothing once the secret changes.
CREATE TABLE sessions (
    digest     KEY_TEXT PRIMARY KEY,
    key_name   KEY_TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
