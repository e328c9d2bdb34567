package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// sellAndRestore sells through a checkout of Paidup's, whose row is then lost, as it is
// in a restore from the moment before. Only the checkout's reference names the subject.
func (r *mixedRun) sellAndRestore() bool {
	a, subject, offer := pick(r.run, r.accounts...), pick(r.run, r.subjects...), pick(r.run, "monthly", "once")
	payer, sells := a.Account.(books.Payer)
	if !sells || !r.up() || r.broken() || r.holds(a, subject) {
		return false
	}
	r.nextSecond()
	answer, calming := httptest.NewRecorder(), r.calming
	r.calming = true
	r.paidup.handler.ServeHTTP(answer, adminRequest(http.MethodPost, "/v1/checkouts",
		fmt.Sprintf(`{"subject":%q,"plan":"team","connection":%q,"offer":%q,"quantity":%d,"allow_multiple":true}`, subject, a.setup.Provider, offer, r.seats())))
	r.calming = calming
	var checkout struct{ ID string }
	// An API that is failing makes none.
	if json.Unmarshal(answer.Body.Bytes(), &checkout) != nil || checkout.ID == "" {
		return false
	}
	storetest.Exec(r.t, r.paidup.config.Database, `DELETE FROM checkouts`)
	id, err := payer.Pay(checkout.ID)
	if err == nil {
		r.purchases = append(r.purchases, &purchase{at: a, id: id, subject: subject, oneTime: offer == "once", minted: true, states: []state{{}}})
	}
	return r.did(err, "a checkout at %s that Paidup then forgets: %s is %s's", a.setup.Provider, id, subject)
}

// misdate tells of a subscription's state, present or past, once more and in the year 2999.
func (r *mixedRun) misdate() bool {
	return slices.ContainsFunc(shuffled(r.run, r.purchases), func(p *purchase) bool {
		for _, l := range slices.Backward(pick(r.run, p.states...).letters) {
			if !strings.Contains(l.Type, "subscription") || strings.Contains(l.Type, "payment") || p.oneTime {
				continue
			}
			if l.misdated {
				return false
			}
			l.misdated = true
			e := l.Event
			if strings.HasPrefix(e.ID, bodyKey) {
				e.ID = ""
			}
			p.at.misdated = append(p.at.misdated, fakes.Misdate(l.from, e, r.chance(0.5)))
			r.tracef("FAULT #%d is sent again, dated 2999", l.number)
			return true
		}
		return false
	})
}
