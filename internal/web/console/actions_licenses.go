package console

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
	"github.com/paidup-dev/paidup/internal/usage"
)

// doubleClick is how long a form that is sent again still shows its key. The browser
// displays only the last answer.
const doubleClick = time.Minute

func (c *console) issueKey() action {
	return action{
		section: "subjects", title: "Issue a licence key", button: "Issue", about: []string{"subject"},
		text:   "The key is shown once, and is not mailed. Older keys go on working, and all share the subject's devices.",
		fields: []field{optionalReason},
		look:   c.lookAtLicensee,
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			issued, err := c.issue(ctx, form, actor)
			if err != nil {
				return result{}, err
			}
			k, err := c.Licenses.Get(ctx, issued.ID)
			if err != nil {
				return result{}, err
			}
			if !k.RevokedAt.IsZero() || visiting(ctx).now.Sub(k.CreatedAt) > doubleClick {
				return needless("This form has issued key %s before, and a key is shown only once. Nothing new was issued.", k.ID).then(subjectLink(k.Subject)), nil
			}
			// A failed look at the key must not keep it from being shown.
			idle, _ := c.Licenses.GivesNothing(ctx, issued.Key)
			return result{secret: &page{title: "New licence key", section: "subjects", body: newKeyView(k, issued.Key, idle)}}, nil
		},
	}
}

func (c *console) issue(ctx context.Context, form url.Values, actor string) (usage.IssuedKey, error) {
	key, subject := keyOfForm(ctx, form), form.Get("subject")
	if form.Get("purchase") == "" {
		return c.Licenses.IssueAs(ctx, subject, key, actor, form.Get("reason"))
	}
	p, err := c.Ledger.Purchase(ctx, form.Get("purchase"))
	if err != nil {
		return usage.IssuedKey{}, err
	}
	if p.Subject != subject {
		return usage.IssuedKey{}, fault.New(fault.Conflict, "ask_again", "nothing was issued, since %s is no longer this subject's; search for it to find its owner", p.ID)
	}
	row, _ := ids.Purchase.Parse(p.ID)
	return c.Licenses.IssueFor(ctx, row, key, actor, form.Get("reason"))
}

// keyOfForm gives the same key for the same form, so that sending it twice issues once with no key
// stored. Nobody can work it out without the session's token, which is not stored either.
func keyOfForm(ctx context.Context, form url.Values) usage.Key {
	if form.Get("once") == "" {
		return usage.NewKey()
	}
	mac := hmac.New(sha256.New, []byte(visiting(ctx).Token))
	fmt.Fprint(mac, form.Encode())
	return usage.KeyFrom(base32.StdEncoding.EncodeToString(mac.Sum(nil)))
}

// lookAtLicensee offers the subject's licensed purchases, first the newest that gives access.
func (c *console) lookAtLicensee(ctx context.Context, form url.Values, s *screen) error {
	subject := form.Get("subject")
	if err := ledger.CheckSubject(subject); err != nil {
		return err
	}
	revision, err := c.Ledger.Catalog(ctx)
	if err != nil {
		return err
	}
	owned, err := c.Usage.DB.ObjectsOfSubject(ctx, subject)
	var running, ended []choice
	for _, o := range owned {
		option := choice{ids.Purchase.Format(o.ID), capital(o.String())}
		switch {
		case !ledger.Licensed(&revision.Catalog, &o):
		case o.Access(revision.Connections[o.Connection].Rules, visiting(ctx).now).Granted:
			running = append([]choice{option}, running...)
		default:
			ended = append(ended, choice{option.value, option.label + ", which gives no access"})
		}
	}
	if len(running)+len(ended) > 0 {
		choices := append(append(running, choice{"", "No purchase: it stays with this subject"}), ended...)
		s.fields = append([]field{{name: "purchase", label: "The key follows", choices: choices, optional: true}}, s.fields...)
		if !form.Has("purchase") {
			form.Set("purchase", choices[0].value)
		}
	}
	return err
}

func (c *console) revokeKey() action {
	return action{
		section: "subjects", title: "Revoke this licence key?", button: "Revoke", careful: true, danger: true, about: []string{"key_id"},
		text: "This cannot be undone. The purchase and the subject's other keys stay, and no device is freed. " +
			"A device goes on working offline until its token expires.",
		fields: []field{reasonField},
		look: func(ctx context.Context, form url.Values, s *screen) error {
			k, err := c.Licenses.Get(ctx, form.Get("key_id"))
			if err != nil {
				return err
			}
			s.tell("Key", k.ID)
			s.tell("Subject", k.Subject)
			s.tell("Issued", exactTime(k.CreatedAt)+" by "+k.CreatedBy)
			if !k.RevokedAt.IsZero() {
				s.moot = true
				s.warn("%s", revokedAlready(k))
			}
			return nil
		},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			k, err := c.Licenses.Get(ctx, form.Get("key_id"))
			if err != nil || !k.RevokedAt.IsZero() {
				return needless("%s", revokedAlready(k)), err
			}
			if err := fault.CheckReason(form.Get("reason")); err != nil {
				return result{}, err
			}
			_, err = c.Licenses.Revoke(ctx, k.ID, actor, form.Get("reason"))
			return done("Revoked licence key %s.", k.ID), err
		},
	}
}

func revokedAlready(k usage.LicenseKey) string {
	return fmt.Sprintf("Key %s was revoked already, by %s on %s.", k.ID, k.RevokedBy, exactTime(k.RevokedAt))
}

func (c *console) longToken() action {
	return action{
		section: "subjects", title: "Make an offline token", button: "Make the token", about: []string{"subject"},
		text: "This is for a machine that is never online. It takes one of the subject's places, unless it has one. " +
			"Nothing can take the token back, not even a refund.",
		fields: []field{
			{name: "device", label: "Device", hint: "Your program's id for the machine."},
			{name: "label", label: "Label", hint: "A name for people.", optional: true},
			{name: "until", label: "Last day", hint: "It expires with that day, in UTC, or sooner if the subject's devices are due to end.", kind: "date"},
			reasonField,
		},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			until, err := sheet.ParseUntil(form.Get("until"))
			if err != nil {
				return result{}, fault.New(fault.Invalid, "invalid_request", "the last day %w", err)
			}
			r := usage.OfflineRequest{Device: form.Get("device"), Until: until, Reason: form.Get("reason")}
			if form.Get("label") != "" {
				r.Label = new(form.Get("label"))
			}
			made, err := c.Licenses.LongToken(ctx, form.Get("subject"), r, actor)
			return result{secret: &page{title: "Offline token", section: "subjects", body: tokenView(form.Get("subject"), r.Device, made)}}, err
		},
	}
}
