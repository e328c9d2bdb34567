package provider

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

const (
	// ReferenceKey is the metadata key for Paidup's own reference to a checkout.
	ReferenceKey = "paidup_reference"
	// TestSubjectKey names the subject of a made-up order, for a provider whose
	// customers have no external id.
	TestSubjectKey = "paidup_test_subject"
)

// Metadata is the seller's own keys on a provider's object.
type Metadata map[string]json.RawMessage

// UnmarshalJSON takes anything but an object as none. Buyers can set it on some
// providers, and must not be able to fail an event with it.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*map[string]json.RawMessage)(m)) != nil {
		*m = nil
	}
	return nil
}

// Exact is a string that may be a subject. A decoder would turn broken text into U+FFFD,
// and so merge different ids into one. Here it stays invalid UTF-8, which is no subject.
type Exact string

// UnmarshalJSON decodes a string or null.
func (e *Exact) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*string)(e))
	if err == nil && !jsontext.Value(data).IsValid() {
		*e += "\xff"
	}
	return err
}

// Text returns a value that is a string or a number, digit for digit, and anything
// else as "".
func (m Metadata) Text(key string) string {
	if key == "" || m[key] == nil {
		return ""
	}
	var text Exact
	if json.Unmarshal(m[key], &text) == nil {
		return string(text)
	}
	var number json.Number
	if json.Unmarshal(m[key], &number) == nil {
		return number.String()
	}
	return ""
}

// referenceFormat allows the longest value that metadata takes at every provider.
var referenceFormat = regexp.MustCompile(`^[!-~]{1,500}$`)

// Reference returns Paidup's reference to a checkout, or "".
func (m Metadata) Reference() string { return referenceFormat.FindString(m.Text(ReferenceKey)) }

// Subject returns whom the seller's key names, and whether that is no valid subject.
func (m Metadata) Subject(key string, version time.Time) (e billing.Evidence, invalid bool) {
	subject := m.Text(key)
	e = billing.NewEvidence(subject, version)
	return e, subject != "" && e.Subject == ""
}

// TestSubject returns the external id of a made-up customer. No real one has it,
// so a buyer gains nothing by setting the key.
func (m Metadata) TestSubject(customerID string, version time.Time) billing.Evidence {
	if !billing.MadeUp(customerID) {
		return billing.Evidence{}
	}
	return billing.NewEvidence(m.Text(TestSubjectKey), version)
}

// TestMetadata returns the metadata that TestSubject reads.
func TestMetadata(subject string) Metadata {
	// A string always encodes.
	text, _ := json.Marshal(subject)
	return Metadata{TestSubjectKey: text}
}
