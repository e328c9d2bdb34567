package billing

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// MaxSubjectBytes is the longest subject id.
const MaxSubjectBytes = 255

// ErrInvalidSubject reports a subject id outside the rule that it states.
var ErrInvalidSubject = errors.New(`a subject id is 1 to 255 bytes of UTF-8 with no control characters, and is not "." or ".."`)

// CheckSubject reports whether s can name a subject. "." and ".." cannot,
// because HTTP clients and proxies rewrite them in a path.
func CheckSubject(s string) error {
	if s == "" || len(s) > MaxSubjectBytes || s == "." || s == ".." ||
		!utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) {
		return ErrInvalidSubject
	}
	return nil
}

// Evidence says that a subject owns something, as of a version.
type Evidence struct {
	Subject string    `json:"subject"`
	Version time.Time `json:"version,omitzero"`
}

// NewEvidence takes a subject from a payload. An id outside the rule is no evidence.
func NewEvidence(subject string, version time.Time) Evidence {
	if CheckSubject(subject) != nil {
		return Evidence{}
	}
	return Evidence{Subject: subject, Version: version}
}

// Merge returns the newer evidence.
func (e Evidence) Merge(f Evidence) Evidence {
	if cmp.Or(f.Version.Compare(e.Version), cmp.Compare(f.Subject, e.Subject)) > 0 {
		return f
	}
	return e
}

// Attribution names the evidence that makes a purchase a subject's.
type Attribution string

// The kinds of evidence, best first.
const (
	ByAssignment  Attribution = "assignment"
	ByCheckout    Attribution = "checkout"
	ByStoreToken  Attribution = "store_token"
	BySubmission  Attribution = "submission"
	ByMetadata    Attribution = "metadata"
	ByExternalID  Attribution = "external_id"
	ByImport      Attribution = "import"
	ByPredecessor Attribution = "predecessor"
	// ByLicense is no evidence: the purchase has a subject of its own.
	ByLicense Attribution = "license"
)

// Owner returns the subject that the best evidence names, or "" for none.
func (o *Object) Owner(customer Customer) (string, Attribution) {
	switch {
	case o.Assigned != "":
		return o.Assigned, ByAssignment
	case o.Minted != "" && o.Facts.Store:
		return o.Minted, ByStoreToken
	case o.Minted != "":
		return o.Minted, ByCheckout
	case o.Submitted != "":
		return o.Submitted, BySubmission
	case o.Facts.Metadata.Subject != "":
		return o.Facts.Metadata.Subject, ByMetadata
	case o.Facts.MetadataInvalid:
		// The seller meant somebody, and the customer may well be somebody else.
	case customer.ExternalID.Subject != "":
		return customer.ExternalID.Subject, ByExternalID
	case o.Inherited != "" && o.Facts.Store:
		return o.Inherited, ByPredecessor
	case o.Inherited != "":
		return o.Inherited, ByImport
	}
	return "", ""
}

// Attribute sets the evidence that copies do not hold, so that Owner answers as it once did.
func (o *Object) Attribute(subject string, by Attribution) {
	o.Assigned, o.Minted, o.Submitted, o.Inherited = "", "", "", ""
	switch by {
	case ByAssignment:
		o.Assigned = subject
	case ByCheckout, ByStoreToken:
		o.Minted = subject
	case BySubmission:
		o.Submitted = subject
	case ByImport, ByPredecessor:
		o.Inherited = subject
	default:
	}
}

// Licensee is Owner for a purchase whose buyer is handed a key. What a buyer can steer counts for
// nothing, since it could lead to a stranger's subject.
func (o *Object) Licensee(connection string) (string, Attribution) {
	trusted := Object{Assigned: o.Assigned, Minted: o.Minted, Inherited: o.Inherited}
	if subject, by := trusted.Owner(Customer{}); subject != "" {
		return subject, by
	}
	return LicenseSubject(connection + " " + o.String()), ByLicense
}

const licensePrefix = "license_"

// LicenseSubject returns a subject for a buyer who has no account. It is the same for the same
// seed, and does not give the seed away.
func LicenseSubject(seed string) string {
	return fmt.Sprintf("%s%.12x", licensePrefix, sha256.Sum256([]byte(seed)))
}

// IsLicenseSubject reports whether a subject has the form that LicenseSubject gives.
func IsLicenseSubject(subject string) bool {
	return strings.HasPrefix(subject, licensePrefix) && len(subject) == len(LicenseSubject(""))
}

// UnknownReference reports whether a purchase claims to come from one of Paidup's
// checkouts, or has a store token, and neither that nor an operator has said whose it is.
func (o *Object) UnknownReference() bool {
	return (o.Facts.Reference != "" || o.Facts.StoreToken.Value != "") && o.Minted == "" && o.Assigned == ""
}
