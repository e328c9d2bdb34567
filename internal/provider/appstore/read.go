package appstore

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

func (*client) Readable() []billing.Kind { return []billing.Kind{billing.Subscription, billing.Order} }

// own returns the environment of the connection's mode.
func (r *receiver) own() string {
	if r.live {
		return production
	}
	return sandbox
}

func (c *client) Read(ctx context.Context, ref billing.Ref) (s billing.Observation, err error) {
	environment := c.own()
	id, test := strings.CutPrefix(ref.ID, testPrefix)
	if test {
		environment = sandbox
	}
	request, pick := provider.Request{Resource: "transactions", Path: "/inApps/v1/transactions/"}, onlyPurchase
	if ref.Kind == billing.Subscription {
		request, pick = provider.Request{Resource: "subscriptions", Path: "/inApps/v1/subscriptions/"}, amongStatuses
	}
	request.Path += url.PathEscape(id)
	var found snapshot
	err = c.apis[environment].Do(ctx, request, func(body []byte) error {
		p, err := pick(body, id)
		if err != nil || p.SignedTransaction == "" {
			return err
		}
		if found, err = c.verified(p, environment); err == nil {
			s, err = found.observe(ref)
		}
		return err
	})
	switch {
	case err != nil:
	case len(s.Copies) == 0:
		err = &provider.CallError{Cause: provider.Missing, Message: "GET " + request.Path + ": the answer does not list the purchase yet"}
	case found.Type == nonConsumable && found.Revoked != 0:
		if found, err = c.standing(ctx, found); err == nil {
			return found.observe(ref)
		}
	}
	return s, err
}

func onlyPurchase(body []byte, _ string) (p purchase, err error) {
	if err = provider.Decode(body, &p); err == nil && p.SignedTransaction == "" {
		err = errors.New(`it lacks "signedTransactionInfo"`)
	}
	return p, err
}

// amongStatuses finds a subscription among all that its buyer has, which come in no order.
func amongStatuses(body []byte, id string) (purchase, error) {
	var answer struct {
		Groups []struct {
			Last []struct {
				purchase
				OriginalID string `json:"originalTransactionId"`
			} `json:"lastTransactions"`
		} `json:"data"`
	}
	err := provider.Decode(body, &answer)
	for _, group := range answer.Groups {
		for _, last := range group.Last {
			if last.OriginalID == id {
				return last.purchase, err
			}
		}
	}
	return purchase{}, err
}

func (c *client) verified(p purchase, environment string) (snapshot, error) {
	if err := c.verifyPurchase(p, environment, c.now()); err != nil {
		return snapshot{}, err
	}
	return c.snapshot(p, time.Time{})
}

// observe returns what a snapshot shows of the object that was asked for.
func (s snapshot) observe(ref billing.Ref) (billing.Observation, error) {
	copies := []billing.Copy{s.shown()}
	if s.Type == autoRenewable && ref.Kind == billing.Order {
		copies = s.payment()
	}
	if copies[0].Ref != ref {
		return billing.Observation{}, provider.ErrOtherObject
	}
	return provider.Observe(copies...)
}

// confirmWait is how long a buyer waits for a read that their proof can do without.
const confirmWait = 3 * time.Second

// Submit takes no bare id: anybody can guess one, while only the buyer's device has the signed transaction.
func (c *client) Submit(ctx context.Context, in provider.Submission) (provider.Submitted, error) {
	if in.SignedTransaction == "" || in.PurchaseToken != "" {
		return provider.Submitted{}, provider.InvalidProof("the App Store's proof is signed_transaction alone; pass the transaction's jwsRepresentation")
	}
	s, err := c.prove(strings.TrimSpace(in.SignedTransaction))
	if err != nil {
		return provider.Submitted{}, provider.InvalidProof("signed_transaction: %v; pass the jwsRepresentation of a purchase in this app, and not one made with Xcode's StoreKit testing", err)
	}
	if !c.live && s.Environment == production {
		return provider.Submitted{}, provider.ErrRealPurchase
	}
	// It has no status, and is good until its own expiry. One that was upgraded ended with that.
	s.status = active
	if s.Upgraded {
		s.status = expired
	}
	submitted := provider.Submitted{Proof: s.shown()}
	if _, err := provider.Observe(submitted.Proof); err != nil {
		return provider.Submitted{}, provider.InvalidProof("signed_transaction: %v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, confirmWait)
	defer cancel()
	// After a failure, the ledger has it read later.
	if seen, err := c.Read(ctx, submitted.Proof.Ref); err == nil {
		submitted.Read = seen
	}
	return submitted, nil
}

func (c *client) prove(compact string) (snapshot, error) {
	var signed claims
	if err := c.open(compact, c.now(), &signed); err != nil {
		return snapshot{}, err
	}
	if err := c.checkApp(signed.origin); err != nil {
		return snapshot{}, err
	}
	return c.snapshot(purchase{SignedTransaction: compact}, time.Time{})
}
