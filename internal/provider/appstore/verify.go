package appstore

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// origin says whom a payload is for. One chain signs for every developer, so only this makes it ours.
type origin struct {
	BundleID    string `json:"bundleId"`
	AppID       int64  `json:"appAppleId"`
	Environment string `json:"environment"`
}

// dated is any signed payload.
type dated interface{ signedAt() time.Time }

type signing struct {
	SignedDate int64 `json:"signedDate"`
}

func (s signing) signedAt() time.Time { return provider.Millis(s.SignedDate) }

// claims are as much of a transaction or of renewal info as is checked. The rest is left
// to the translation, whose failure an upgrade can repair.
type claims struct {
	signing
	origin
	OriginalID string `json:"originalTransactionId"`
}

// open checks a JWS, and reads its payload.
func (r *receiver) open(compact string, now time.Time, into dated) error {
	signed, err := split(compact)
	if err == nil {
		err = decodePart(signed.payload, into)
	}
	if err != nil {
		return unverified("malformed", "what should be signed cannot be read: "+err.Error())
	}
	return r.verify(signed, cmp.Or(into.signedAt(), now))
}

// Verify sets no limit on a notification's age: a retry keeps its date, and the newest wins anyway.
func (r *receiver) Verify(ctx context.Context, d provider.Delivery, now time.Time) error {
	if d.Body == nil && strings.Contains(d.Header.Get("Content-Type"), "json") {
		// Nothing but the body can tell a notification.
		return webhook.ErrNoMatch
	}
	var body envelope
	if provider.TooDeep(d.Body) || provider.Decode(d.Body, &body) != nil || body.SignedPayload == "" {
		return unverified("malformed", "the body has no signedPayload; choose Version 2 for the notifications in App Store Connect")
	}
	check := func() error { return r.verifyNotification(body.SignedPayload, now) }
	header, _, _ := strings.Cut(body.SignedPayload, ".")
	if _, known := r.find(header); !known {
		return r.line.take(ctx, len(d.Body), check)
	}
	return check()
}

func (r *receiver) verifyNotification(signedPayload string, now time.Time) error {
	var n notification
	if err := r.open(signedPayload, now, &n); err != nil {
		return err
	}
	from := n.origin()
	if err := r.checkApp(from); err != nil {
		return err
	}
	if from.Environment == production && r.appID != 0 && from.AppID != r.appID {
		return &provider.Unverified{Step: "app_id", Cause: "it is for another app than app_id names", Genuine: true}
	}
	return r.verifyPurchase(n.Data.purchase, from.Environment, now)
}

func (r *receiver) checkApp(o origin) error {
	switch {
	case o.BundleID != r.bundleID:
		return &provider.Unverified{Step: "bundle", Cause: "it is for another app than bundle_id names", Genuine: true}
	case o.Environment != production && o.Environment != sandbox:
		return unverified("environment", "its environment is neither Production nor Sandbox")
	}
	return nil
}

// verifyPurchase checks those parts that are there, and that they belong together.
func (r *receiver) verifyPurchase(p purchase, environment string, now time.Time) error {
	var transaction, renewal claims
	if p.SignedTransaction != "" {
		if err := r.open(p.SignedTransaction, now, &transaction); err != nil {
			return err
		}
		if err := r.checkApp(transaction.origin); err != nil {
			return err
		}
	}
	if p.SignedRenewal != "" {
		if err := r.open(p.SignedRenewal, now, &renewal); err != nil {
			return err
		}
	}
	switch {
	case p.SignedTransaction != "" && transaction.Environment != environment, p.SignedRenewal != "" && renewal.Environment != environment:
		return unverified("environment", "its parts are of different environments")
	case p.SignedTransaction != "" && p.SignedRenewal != "" && transaction.OriginalID != renewal.OriginalID:
		return unverified("parts", "its transaction and its renewal info are of different purchases")
	}
	return nil
}
