-- A body is stored as an S2 block, and this is its own length. It is null where
-- the first release stored the body as it came.
ALTER TABLE payloads ADD COLUMN size BIGINT;
-- postgres: ALTER TABLE payloads ALTER COLUMN payload SET STORAGE EXTERNAL;
-- Events are numbered as they arrive, so pruning can go by the primary key.
DROP INDEX payloads_received;

-- All that a subject holds, added up. Null has it counted at its next change.
ALTER TABLE subjects ADD COLUMN totals TEXT;
-- One index serves both the sweep, and the search for times from a wrong clock.
DROP INDEX subjects_revision;
DROP INDEX subjects_resolved;
CREATE INDEX subjects_revision ON subjects (revision, resolved_at);
