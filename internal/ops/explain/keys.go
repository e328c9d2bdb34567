package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// maxKeys bounds the keys that are listed, and the devices.
const maxKeys = 50

// KeyAccount is a licence key, in sentences. It never holds the key itself.
type KeyAccount struct {
	usage.LicenseKey
	Works bool   `json:"works" doc:"Whether a program can use it, on a device that has a place."`
	Text  string `json:"text"`
}

// keyring is the newest keys that a subject has at the file's moment, and how many it has in all.
type keyring struct {
	newest []store.LicenseKey
	total  int
}

// gatherKeys tells each key's issue and revocation from its row, since history has no entry for them.
func (f *file) gatherKeys(ctx context.Context, l *latest, standing objects) error {
	until := endOfTime
	if f.past {
		until = f.at
	}
	own, err := f.KeyHistoryOfSubject(ctx, f.subject, until, maxMoments)
	if err != nil {
		return err
	}
	tellKeys(l, own, until)
	f.keys.take(own)
	for _, id := range slices.Sorted(maps.Keys(f.objects.byID)) {
		if !f.objects.byID[id].Keyed {
			continue
		}
		end, gone := until, !f.holds(standing.byID[id])
		if gone {
			end = f.left[id].At
		}
		if end.IsZero() {
			continue
		}
		h, err := f.KeyHistoryOfPurchase(ctx, id, end, maxMoments)
		if err != nil {
			return err
		}
		tellKeys(l, h, end)
		if !gone {
			f.keys.take(h)
		}
	}
	return nil
}

// holds reports whether a purchase's keys are listed. One that the subject got only later is not known at the file's moment.
func (f *file) holds(o *store.Object) bool { return o != nil && o.Known() && !f.another(o.Subject) }

func (r *keyring) take(h store.KeyHistory) {
	r.total, r.newest = r.total+h.Issued, append(r.newest, h.Keys...)
	slices.SortFunc(r.newest, func(a, b store.LicenseKey) int { return cmp.Compare(a.ID, b.ID) })
	r.newest = slices.Delete(r.newest, 0, max(0, len(r.newest)-maxKeys))
}

func tellKeys(l *latest, h store.KeyHistory, until time.Time) {
	l.omitted += h.Issued + h.Revoked
	tell := func(at time.Time, k store.LicenseKey, what string) {
		l.omitted--
		l.add(Moment{At: at, Source: store.FromOperator, Changed: true, Text: fmt.Sprintf("Licence key %s was %s.", ids.LicenseKey.Format(k.ID), what)})
	}
	for _, k := range h.Keys {
		tell(k.CreatedAt, k, "issued "+byWhom(k.CreatedBy, k.Reason))
		if !k.RevokedAt.IsZero() && !k.RevokedAt.After(until) {
			tell(k.RevokedAt, k, "revoked "+byWhom(k.RevokedBy, k.RevokeReason))
		}
	}
}

func byWhom(actor, reason string) string {
	if reason == "" {
		return "by " + actor
	}
	return fmt.Sprintf("by %s, because: %s", actor, strings.TrimSuffix(reason, "."))
}

// accountForKeys lists the newest keys, and the one that was asked for however old it is.
func (x Explainer) accountForKeys(f *file, e *Explanation, standing objects, asked store.LicenseKey) {
	keys := f.keys.newest
	if asked.ID != 0 {
		e.FoundKey = ids.LicenseKey.Format(asked.ID)
		e.Summary += fmt.Sprintf(" The licence key that you gave is %s.", e.FoundKey)
		held := asked.ObjectID == 0 || f.holds(standing.byID[asked.ObjectID])
		if held && len(keys) > 0 && asked.ID < keys[0].ID {
			keys = slices.Insert(keys, 0, asked)
		}
	}
	e.OtherKeys = f.keys.total - len(keys)
	for _, k := range keys {
		if f.later(k.RevokedAt) {
			k.RevokedAt, k.RevokedBy, k.RevokeReason = time.Time{}, "", ""
		}
		text := fmt.Sprintf("It was issued on %s %s.", when(k.CreatedAt), byWhom(k.CreatedBy, k.Reason))
		purchase := standing.byID[k.ObjectID]
		if purchase != nil {
			k.Subject = purchase.Subject
			text += fmt.Sprintf(" It follows %s.", purchase.Ref)
		}
		why := x.whyNothing(f, e, k, purchase)
		if why != "" {
			text = fmt.Sprintf("It gives nothing, since %s. %s", why, text)
		}
		e.Keys = append(e.Keys, KeyAccount{LicenseKey: usage.ShowKey(k), Works: why == "", Text: text})
	}
}

// whyNothing is "" for a key that works. purchase is nil for a subject's own key.
func (x Explainer) whyNothing(f *file, e *Explanation, k store.LicenseKey, purchase *store.Object) string {
	switch {
	case !k.RevokedAt.IsZero():
		return fmt.Sprintf("it was revoked on %s %s", when(k.RevokedAt), byWhom(k.RevokedBy, k.RevokeReason))
	case purchase == nil:
	case purchase.Subject == "":
		return "its purchase has no subject"
	case !usage.TakenBack(purchase):
	case purchase.Access(billing.Rules{}, f.at).Reason == billing.DisputeLost:
		return "its purchase was charged back"
	default:
		return "its purchase was refunded"
	}
	switch {
	case x.Devices == "" && !f.past:
		return "the configuration has no [licenses]"
	case x.Devices != "" && !slices.ContainsFunc(e.Features, func(a FeatureAccount) bool { return a.Feature == x.Devices && a.Granted }):
		return fmt.Sprintf("the subject's limit on %s is 0", x.Devices)
	}
	return ""
}
