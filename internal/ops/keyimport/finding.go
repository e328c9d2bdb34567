package keyimport

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// Finding is what the operator should know of one of a provider's keys.
type Finding struct {
	Code Code `json:"code"`
	// ProviderID is the provider's id for the key.
	ProviderID string `json:"provider_id"`
	Purchase   string `json:"purchase,omitempty"`
	Detail     string `json:"detail"`
}

// Code is a kind of finding.
type Code string

// The codes.
const (
	Unusable           Code = "unusable"
	NoPurchase         Code = "no_purchase"
	NoPlan             Code = "no_plan"
	NoSubject          Code = "no_subject"
	OnlyMetadata       Code = "only_metadata"
	OtherSubject       Code = "other_subject"
	NotLicensed        Code = "not_licensed"
	TrustedMetadata    Code = "trusted_metadata"
	StaysRevoked       Code = "stays_revoked"
	MissingActivations Code = "missing_activations"
	LimitDiffers       Code = "limit_differs"
	ExpiryDiffers      Code = "expiry_differs"
)

var leftOut = map[Code]string{
	Unusable:   "These cannot be taken as the provider shows them. Issue their buyers new keys.",
	NoPurchase: "Paidup knows no purchase for their orders. Run paidup reconcile, put each lifetime product in an offer named once, and import again.",
	NoPlan:     "No plan has their products. If they are keys to this program, add the products to a plan, and import again.",
	NoSubject:  "Their purchases have no subject. Set license = true on the plan, or assign the purchases (see paidup owners), and import again.",
	OnlyMetadata: "Only metadata names their subjects, and a buyer can put a stranger's there. Set license = true on the plan, " +
		"or assign the purchases, or check the subjects and add --trust-metadata.",
	OtherSubject: "These are stored for a subject that does not own their purchase, and get no more devices. If that is wrong, revoke them and issue new keys.",
}

var taken = map[Code]string{
	NotLicensed:        "Their plans lack license = true, so each is its subject's key, and stays there if the purchase gets another owner.",
	TrustedMetadata:    "Each goes to a subject that only a buyer's metadata named, and stays there. Revoke any that you doubt.",
	StaysRevoked:       "These are not disabled at the provider, but were revoked here, which is for good. Issue a new key to a buyer who should have one.",
	MissingActivations: "The provider counts more activations than it listed, as when some change during the import. Import again.",
	LimitDiffers:       "Their limit on devices comes from the catalog, and differs from their own. To keep a higher one, change the plan or add a grant.",
	ExpiryDiffers:      "They last as long as their purchase, which differs from their own expiry. Change the plan, add a grant, or revoke the key.",
}

// LeftOut reports whether a key with this code is not imported.
func (c Code) LeftOut() bool { return leftOut[c] != "" }

// Advice gives the cause and the remedy, for all the keys that have this code.
func (c Code) Advice() string { return leftOut[c] + taken[c] }

func (r *run) note(k *listedKey, o store.Object, code Code, detail string) {
	f := Finding{Code: code, ProviderID: k.ID, Detail: detail}
	if ledger.MayBePurchase(&o.Object) {
		f.Purchase = ids.Purchase.Format(o.ID)
	}
	if code.LeftOut() {
		r.result.LeftOut++
	}
	r.result.Findings = append(r.result.Findings, f)
}

// compare notes where a key's own limit and expiry are not what its subject has.
func (r *run) compare(ctx context.Context, k *listedKey, old usage.OldKey, o store.Object) error {
	rights, err := r.Ledger.Rights(ctx, old.Subject)
	if err != nil {
		return err
	}
	subject, newest, err := r.DB.Subject(ctx, old.Subject)
	if err != nil {
		return err
	}
	ends, err := r.Ledger.Ends(ctx, subject, newest, rights.At.AddDate(100, 0, 0))
	if err != nil {
		return err
	}
	allowed, end := rights.Catalog.EntitleTo(rights.Totals, r.Licenses.Devices), ends[r.Licenses.Devices]
	here := allowed.Granted && (!old.Follows || !usage.TakenBack(&o))
	there := !k.Expired && (k.ExpiresAt.IsZero() || k.ExpiresAt.After(rights.At))
	switch {
	case here && !there:
		r.note(k, o, ExpiryDiffers, "expired there, "+until(end)+" here")
	case !here && there:
		r.note(k, o, ExpiryDiffers, until(k.ExpiresAt)+" there, no devices here")
	case here && !sameEnd(k.ExpiresAt, end, &o):
		r.note(k, o, ExpiryDiffers, until(k.ExpiresAt)+" there, "+until(end)+" here")
	}
	if own, given := limit(k.Limit), limit(allowed.Limit); here && own != given {
		r.note(k, o, LimitDiffers, fmt.Sprintf("%s there, %s here", own, given))
	}
	return nil
}

// sameEnd allows a day, since the two count from different moments. A subscription's key ends with
// the subscription at the provider too, so there no date, or that of the renewal, is no difference.
func sameEnd(own, given time.Time, o *store.Object) bool {
	near := func(t time.Time) bool { return own.Sub(t).Abs() <= 24*time.Hour }
	return near(given) || o.Kind == billing.Subscription && (own.IsZero() || near(o.State.PeriodEnd))
}

func until(end time.Time) string {
	if end.IsZero() {
		return "no end"
	}
	return "until " + end.UTC().Format(time.DateOnly)
}

func limit(n *int64) string {
	if n == nil {
		return "unlimited"
	}
	return strconv.FormatInt(*n, 10)
}
