package paidup

import (
	"context"
	"time"
)

// LicenseKey is what is known of a licence key, which is never the key itself. Its JSON is that of the HTTP API.
type LicenseKey struct {
	_ [0]func()

	ID      string `json:"id"`
	Subject string `json:"subject"`
	// Purchase is set for a key that came with a purchase, and follows it to a new owner.
	Purchase string `json:"purchase,omitempty"`
	// State is "active" or "revoked".
	State        string    `json:"state"`
	CreatedAt    time.Time `json:"created_at"`
	CreatedBy    string    `json:"created_by"`
	Reason       string    `json:"reason,omitempty"`
	RevokedAt    time.Time `json:"revoked_at,omitzero"`
	RevokedBy    string    `json:"revoked_by,omitempty"`
	RevokeReason string    `json:"revoke_reason,omitempty"`
}

// IssuedLicenseKey is a new licence key.
type IssuedLicenseKey struct {
	ID string `json:"id"`
	// Key is for the buyer, and never for a log. Paidup stores only its hash, so it cannot be shown again.
	Key string `json:"key"`
}

// LicenseKeyPage is one page of a subject's licence keys, oldest first.
type LicenseKeyPage struct {
	Items []LicenseKey `json:"items"`
	// NextCursor continues the list, and is nil on the last page.
	NextCursor *string `json:"next_cursor"`
}

// IssueLicenseKey makes another key for a subject. The reason is for operators, and may be
// empty. Without Config.Licenses, [ErrorCode] gives "no_licenses".
func (p *Paidup) IssueLicenseKey(ctx context.Context, subject, reason string) (IssuedLicenseKey, error) {
	return publicOf[IssuedLicenseKey](p.app.Licenses.Issue(ctx, subject, "library", reason))
}

// LicenseKeys returns a page of a subject's keys, revoked ones included.
func (p *Paidup) LicenseKeys(ctx context.Context, subject string, page Page) (LicenseKeyPage, error) {
	return publicOf[LicenseKeyPage](p.app.Licenses.List(ctx, subject, page.Cursor, page.Limit))
}

// RevokeLicenseKey ends a key for good, by its ID, and frees no device. A repeat changes
// nothing. Where there is no such key, [ErrorCode] gives "unknown_license_key".
func (p *Paidup) RevokeLicenseKey(ctx context.Context, id, reason string) error {
	_, err := p.app.Licenses.Revoke(ctx, id, "library", reason)
	return err
}
