package googleplayfake

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// The types of product.
const (
	subscription = "subscription"
	oneTime      = "one_time"
)

// PurchaseID returns the id that Paidup knows a purchase token by.
func PurchaseID(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// token returns a purchase's first token or, for a subscription, its nth after that.
func token(productType string, r books.Record, nth int) string {
	return fmt.Sprintf("%s.%s.%d.%d.AO-J1O%s", productType, r.Serial, r.N, nth, books.LinkSecret)
}

// numbersIn returns the N and the nth that a token was made of, if it is one.
func numbersIn(token string) (n, nth int) {
	if parts := strings.Split(token, "."); len(parts) == 5 {
		n, _ = strconv.Atoi(parts[2])
		nth, _ = strconv.Atoi(parts[3])
	}
	return n, nth
}

// orderID gains a suffix with each later payment of a subscription.
func orderID(p books.Payment) string {
	sum := sha256.Sum256([]byte(p.Subscription.ID))
	if p.Cause == books.Buy {
		sum = sha256.Sum256([]byte(p.Serial))
	}
	n := binary.BigEndian.Uint64(sum[:])
	id := fmt.Sprintf("GPA.33%02d-%04d-%04d-%05d", n/1e13%100, n/1e9%1e4, n/1e5%1e4, n%1e5)
	if p.Checkout.N == 0 {
		id += ".." + strconv.Itoa(p.N)
	}
	return id
}

// succession is a subscription's move to a new token.
type succession struct {
	// Before is the subscription as the old token last showed it.
	Before books.Subscription
	At     time.Time
	// Resubscribed is true of one bought again in the Play Store, and Deferred of a change for the next period.
	Resubscribed, Deferred bool
}

// successionsOf returns those that a subscription has had, as of its revision, which may lag.
func (d *dialect) successionsOf(sub books.Subscription) []succession {
	all := d.Successions[sub.N]
	if i := slices.IndexFunc(all, func(next succession) bool { return next.Before.Revision >= sub.Revision }); i >= 0 {
		return all[:i:i]
	}
	return all
}

func (d *dialect) newestToken(sub books.Subscription) string {
	return token(subscription, sub.Record, len(d.successionsOf(sub)))
}

// tokenOf returns the token that a payment was made under.
func (d *dialect) tokenOf(s books.State, p books.Payment) string {
	sub, ok := books.Nth(s.Subscriptions, p.Subscription.N)
	if !ok {
		return token(oneTime, p.Record, 0)
	}
	successions := d.successionsOf(sub)
	if nth := slices.IndexFunc(successions, func(next succession) bool { return next.Before.LastPayment.N >= p.N }); nth >= 0 {
		return token(subscription, sub.Record, nth)
	}
	return d.newestToken(sub)
}

func (d *dialect) Succession(s books.State, purchase string) (ids []string, acknowledged bool) {
	for _, purchaseToken := range d.tokens(s, purchase) {
		ids = append(ids, PurchaseID(purchaseToken))
		_, acknowledged = d.Acknowledged[purchaseToken]
	}
	return ids, acknowledged
}

func (d *dialect) tokens(s books.State, purchase string) (tokens []string) {
	if sub, ok := books.ByID(s.Subscriptions, purchase); ok {
		for nth := range 1 + len(d.successionsOf(sub)) {
			tokens = append(tokens, token(subscription, sub.Record, nth))
		}
	} else if proof, ok := d.Proof(s, purchase); ok {
		tokens = []string{proof.PurchaseToken}
	}
	return tokens
}
