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
	// before is the subscription as the old token last showed it.
	before books.Subscription
	at     time.Time
	// resubscribed is true of one bought again in the Play Store, and deferred of a change for the next period.
	resubscribed, deferred bool
}

// laterTokens is counted in the State, so that a restored account goes on with the newest token.
func laterTokens(sub books.Subscription) books.Kind { return books.Kind("tokens after " + sub.ID) }

func (d *dialect) succeed(c books.Occurrence, s books.State, before books.Subscription) {
	sub := *c.Subscription
	d.successions[sub.N] = append(d.successionsOf(s, sub), succession{
		before: before, at: c.At, resubscribed: c.Verb == books.Reinstate, deferred: len(sub.Next) > 0,
	})
	s.Counts[laterTokens(sub)]++
}

// successionsOf returns those that a subscription has had, as a state that may lag shows it.
// Of those from before a Restore only the number is known, and their old tokens have expired.
func (d *dialect) successionsOf(s books.State, sub books.Subscription) []succession {
	all := d.successions[sub.N]
	for len(all) < s.Counts[laterTokens(sub)] {
		ended := sub
		ended.Revision, ended.Status, ended.StatusAt = 0, books.Ended, sub.Created
		all = append(all, succession{before: ended, at: sub.Created})
	}
	if i := slices.IndexFunc(all, func(next succession) bool { return next.before.Revision >= sub.Revision }); i >= 0 {
		return all[:i:i]
	}
	return all
}

func (d *dialect) newestToken(s books.State, sub books.Subscription) string {
	return token(subscription, sub.Record, len(d.successionsOf(s, sub)))
}

// tokenOf returns the token that a payment was made under.
func (d *dialect) tokenOf(s books.State, p books.Payment) string {
	sub, ok := books.Nth(s.Subscriptions, p.Subscription.N)
	if !ok {
		return token(oneTime, p.Record, 0)
	}
	successions := d.successionsOf(s, sub)
	if nth := slices.IndexFunc(successions, func(next succession) bool { return next.before.LastPayment.N >= p.N }); nth >= 0 {
		return token(subscription, sub.Record, nth)
	}
	return d.newestToken(s, sub)
}
