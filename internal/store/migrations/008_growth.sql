-- The fence. On PostgreSQL, the first release may still be running, and from here on its writes
-- would be wrong. Later releases say in paidup.schema which migration is their newest. The test
-- is in the function, since a trigger's WHEN is parsed at every statement and costs six times as much.
-- postgres: CREATE FUNCTION paidup_fence() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
-- postgres:     IF coalesce(nullif(current_setting('paidup.schema', true), ''), '0')::int >= 8 THEN RETURN NEW; END IF;
-- postgres:     IF TG_LEVEL = 'ROW' THEN IF NEW.state = 'failed' THEN RETURN NEW; END IF; END IF;
-- postgres:     RAISE 'a newer release of Paidup has upgraded this database; stop this process, and run the newer release in its place';
-- postgres: END $$;
-- It would leave a subject's totals stale, and drop the fields of an object or a run that it does not know.
-- postgres: CREATE TRIGGER fence BEFORE INSERT OR UPDATE ON subjects EXECUTE FUNCTION paidup_fence();
-- postgres: CREATE TRIGGER fence BEFORE INSERT OR UPDATE ON objects EXECUTE FUNCTION paidup_fence();
-- postgres: CREATE TRIGGER fence BEFORE INSERT OR UPDATE ON reconciliations EXECUTE FUNCTION paidup_fence();
-- It may still store a delivery as failed, for a newer release to apply. It may not finish an event by
-- its own rules, or retry one, whose payload may be compressed.
-- postgres: CREATE TRIGGER fence_finished BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION paidup_fence();
-- postgres: CREATE TRIGGER fence BEFORE UPDATE ON events EXECUTE FUNCTION paidup_fence();
-- It would send a licence key's mail as a receipt, reopen an alert unannounced, and count no revenue.
-- postgres: CREATE TRIGGER fence BEFORE UPDATE ON receipts EXECUTE FUNCTION paidup_fence();
-- postgres: CREATE TRIGGER fence BEFORE UPDATE ON alerts EXECUTE FUNCTION paidup_fence();
-- postgres: CREATE TRIGGER fence BEFORE INSERT ON census EXECUTE FUNCTION paidup_fence();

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
