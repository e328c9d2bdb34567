package googleplayfake

import (
	"cmp"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// acknowledgeWithin is how long Google waits before it refunds a purchase.
const acknowledgeWithin = 3 * day

// Play is an account, with the controls that only Google Play has.
type Play struct {
	*books.Account
	App
	d *dialect
	// made counts the events that a test has made.
	made int
}

// New is App.New for the default App.
func New(opts books.Options) *Play { return App{}.New(opts) }

func (p *Play) locked(do func()) { p.Locked(func(*books.Desk) { do() }) }

// SetReal has every purchase read as a real one or, with false, as a licence tester's.
func (p *Play) SetReal(realMoney bool) { p.locked(func() { p.d.realMoney = realMoney }) }

// SetPageSize shortens the pages of voided purchases.
func (p *Play) SetPageSize(size int64) { p.locked(func() { p.d.pageSize = size }) }

// SetAnswer has any token, of either type, read as some JSON. With none it gets the usual error for
// the status, and a status of zero takes the answer back. Acknowledging the token changes its acknowledgementState.
func (p *Play) SetAnswer(purchaseToken string, status int, body []byte) {
	p.locked(func() {
		p.d.answers[purchaseToken] = answer{status, body}
		if status == 0 {
			delete(p.d.answers, purchaseToken)
		}
	})
}

// Tokens returns those of a purchase, oldest first, given the id that Sell returned.
func (p *Play) Tokens(purchase string) (tokens []string) {
	p.Locked(func(desk *books.Desk) { tokens = p.d.tokens(desk.State, purchase) })
	return tokens
}

// Acknowledged reports whether a token has been.
func (p *Play) Acknowledged(purchaseToken string) (done bool) {
	p.locked(func() { _, done = p.d.Acknowledged[purchaseToken] })
	return done
}

// Forfeited returns the PurchaseID of each token that went three days from its payment without
// being acknowledged. Google would have refunded those; the books leave them as they are.
func (p *Play) Forfeited() (ids []string) {
	p.Locked(func(desk *books.Desk) {
		check := func(purchaseToken string, paid time.Time) {
			if cmp.Or(p.d.Acknowledged[purchaseToken].At, desk.Now).Sub(paid) > acknowledgeWithin {
				ids = append(ids, PurchaseID(purchaseToken))
			}
		}
		for _, sub := range desk.Subscriptions {
			check(token(subscription, sub.Record, 0), sub.Created)
			for i, next := range p.d.successionsOf(sub) {
				check(token(subscription, sub.Record, i+1), next.At)
			}
		}
		for _, payment := range desk.Payments {
			if payment.Cause == books.Buy && payment.Status == books.Paid {
				check(token(oneTime, payment.Record, 0), payment.PaidAt)
			}
		}
	})
	return ids
}

// Mint returns a fresh push token, signed after a function has changed it.
func (p *Play) Mint(change func(*PushToken)) (signed string) {
	p.Locked(func(desk *books.Desk) {
		t := p.d.pushToken(desk.RealNow())
		change(&t)
		signed = p.d.push.sign(t)
	})
	return signed
}

// RotateKeys signs with the other of two keys from now on, and publishes that one alone.
func (p *Play) RotateKeys() {
	p.locked(func() { p.d.push.rotations, p.d.push.token = p.d.push.rotations+1, "" })
}

// KeyFetches returns how often the keys have been asked for.
func (p *Play) KeyFetches() (n int) {
	p.locked(func() { n = p.d.push.fetches })
	return n
}

// FailKeys answers each request for the keys with a status, until it is called with zero.
func (p *Play) FailKeys(status int) { p.locked(func() { p.d.push.keysStatus = status }) }
