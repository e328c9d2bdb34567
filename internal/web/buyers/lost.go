package buyers

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

const lostTitle = "I lost my key"

func noMail() page {
	return message(http.StatusNotFound, lostTitle, "This shop cannot mail keys. Ask the seller for a new one.")
}

func (p *Pages) askForAddress(http.ResponseWriter, *http.Request) (page, error) {
	if !p.Receipts.HasMail {
		return noMail(), nil
	}
	return page{title: lostTitle, body: lostView("", "")}, nil
}

// lostKey answers before it looks, so that not even the time it takes tells who has bought.
func (p *Pages) lostKey(_ http.ResponseWriter, r *http.Request) (page, error) {
	typed := r.PostForm.Get("email")
	email := billing.EmailIn(typed)
	switch {
	case !p.Receipts.HasMail:
		return noMail(), nil
	case email == "":
		return page{status: http.StatusUnprocessableEntity, title: lostTitle, body: lostView(typed, "That is not an email address.")}, nil
	}
	if wait := p.take(p.lostKeys, r); wait > 0 {
		return tooMany(wait), nil
	}
	if !p.searches.Take(0) {
		return unavailable(), nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), pageTimeout)
	p.searching.RLock()
	go func() {
		defer p.searching.RUnlock()
		defer p.searches.Release(0)
		defer cancel()
		if err := p.Receipts.QueueLostKeys(ctx, p.Ledger, email); err != nil {
			p.Log.WarnContext(ctx, "a buyer's page failed", "route", Path+"lost", "error", err)
		}
	}()
	return page{title: "Look in your mail", body: askedView()}, nil
}

// Wait returns when the work that earlier requests left behind is done.
func (p *Pages) Wait() {
	p.searching.Lock()
	defer p.searching.Unlock()
}
