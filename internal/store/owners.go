package store

import "context"

// OwnersAreEmails reports whether any of the latest purchases belongs to a subject that
// looks like an email address.
func (q Queries) OwnersAreEmails(ctx context.Context) (bool, error) {
	return one(ctx, q, value[bool], `
		SELECT EXISTS (SELECT 1 FROM (SELECT subject FROM objects WHERE subject IS NOT NULL ORDER BY id DESC LIMIT 100) AS latest
			WHERE subject LIKE '%_@_%')`)
}
