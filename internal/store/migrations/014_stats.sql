-- How a subject pays. The status is null until this release has resolved the subject.
ALTER TABLE subjects ADD COLUMN status TEXT;
ALTER TABLE subjects ADD COLUMN plans TEXT;
ALTER TABLE subjects ADD COLUMN charges TEXT;
ALTER TABLE subjects ADD COLUMN first_paying_at BIGINT;
ALTER TABLE subjects ADD COLUMN churned_at BIGINT;

-- The last count of each day in UTC. A day on which no server ran has no row.
CREATE TABLE days (
    starts_at BIGINT PRIMARY KEY,
    data      TEXT NOT NULL
);
DELETE FROM census;

-- The same catalog once more, so that the sweep fills in the new columns.
INSERT INTO revisions (id, created_at, catalog)
SELECT id + 1, created_at, catalog FROM revisions WHERE id = (SELECT max(id) FROM revisions);
