package explain

import (
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// Explanation says why a subject has what it has at one moment. Its sentences are
// for people, and may be reworded in any release.
type Explanation struct {
	Subject string    `json:"subject,omitempty" doc:"Absent where only purchases of no subject were found."`
	At      time.Time `json:"at"`
	Summary string    `json:"summary"`
	Plans   []string  `json:"plans" nullable:"false"`

	Features  []FeatureAccount  `json:"features" nullable:"false"`
	Meters    []MeterAccount    `json:"meters,omitempty" doc:"Each meter of the catalog."`
	Holders   []HoldersAccount  `json:"holders,omitempty" doc:"Each limit that has holders; absent for a past moment."`
	Purchases []PurchaseAccount `json:"purchases" nullable:"false" doc:"The subject's, and those of the same buyer that have no subject."`
	Grants    []GrantAccount    `json:"grants" nullable:"false"`
	Alerts    []alert.Alert     `json:"alerts,omitempty" doc:"The open alerts about the subject, these purchases and their payments; absent for a past moment."`
	Notices   []NoticeAccount   `json:"notices,omitempty" doc:"The latest 50, oldest first; absent for a past moment."`

	Keys      []KeyAccount     `json:"license_keys,omitempty" doc:"The newest 50, oldest first, and the one that was asked for."`
	OtherKeys int              `json:"other_license_keys,omitempty" doc:"How many older keys are left out."`
	FoundKey  string           `json:"found_license_key,omitempty" doc:"The key's id, where the subject was found by a licence key or by that id."`
	Devices   []usage.Holder   `json:"devices,omitempty" doc:"The oldest 50; absent for a past moment."`
	KeyMails  []KeyMailAccount `json:"key_mails,omitempty" doc:"The latest 50 mails of licence keys, oldest first; absent for a past moment."`

	Timeline []Moment `json:"timeline" nullable:"false" doc:"Oldest first; at most the latest 500."`
	Omitted  int      `json:"omitted" doc:"How many earlier moments the timeline leaves out."`
}

// FeatureAccount is a feature's value, and what is behind it.
type FeatureAccount struct {
	Feature string `json:"feature"`
	entitlement.Entitlement
	From []string `json:"from" nullable:"false" doc:"The purchases and grants that give this value; empty for the default plan, or for nothing."`
	Why  string   `json:"why"`
}

// PurchaseAccount is a purchase, in sentences.
type PurchaseAccount struct {
	ledger.Purchase
	Title string `json:"title"`
	Why   string `json:"why" doc:"The rule that gives or denies access."`
	Whose string `json:"whose" doc:"Why it is this subject's."`
	Then  string `json:"then" doc:"What happens next, and when."`

	Payments string `json:"payments,omitempty" doc:"Which of a subscription's payments were refunded or disputed, and whether collection is paused."`
}

// GrantAccount is a grant, in a sentence.
type GrantAccount struct {
	ledger.Grant
	Text string `json:"text"`
}

// Moment is one line of a timeline.
type Moment struct {
	At     time.Time    `json:"at"`
	Source store.Source `json:"source" enum:"event,read,reconciliation,return,change,operator,clock,catalog"`
	// Text says what happened, and Result what that changed, or why it changed nothing.
	Text    string `json:"text"`
	Result  string `json:"result,omitempty"`
	Changed bool   `json:"changed" doc:"Whether it changed a purchase, a grant, a licence key or the entitlements."`

	Event           string `json:"event,omitempty" doc:"Paidup's id for the stored event."`
	EventProviderID string `json:"event_provider_id,omitempty"`
	Version         int64  `json:"version,omitempty" doc:"Set on a change of the entitlements."`
}

// Match is something that a search found.
type Match struct {
	Subject    string `json:"subject,omitempty" doc:"Absent for a purchase that has none."`
	Purchase   string `json:"purchase,omitempty" doc:"Set for a purchase that has no subject."`
	LicenseKey string `json:"license_key,omitempty" doc:"The key's id, where a licence key or that id was searched for."`
	Why        string `json:"why"`
}
