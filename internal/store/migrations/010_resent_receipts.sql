-- When an operator first had a receipt sent again that may have gone out already.
ALTER TABLE receipts ADD COLUMN resent_at BIGINT;

-- A refusal says nothing of an earlier try that got no clear answer.
UPDATE receipts SET state = 'unknown' WHERE next_at IS NULL AND state = 'refused' AND uncertain_at IS NOT NULL;
