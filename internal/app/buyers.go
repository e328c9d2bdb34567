package app

import (
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/web/buyers"
)

// wireBuyers makes the pages and the mails of those who buy a licence.
func (a *App) wireBuyers(now func() time.Time) {
	var pages string
	if a.Config.PublicURL != "" {
		pages = a.Config.PublicURL + buyers.Path
	}
	a.buyers = buyers.New(buyers.Options{
		Operations: a.Operations, Seller: a.Config.Licenses.Seller, URL: pages,
		Keys: a.rations, Proxies: config.Proxies(a.Config), Now: now, Log: a.refusals.Logger,
	})
	if a.mail != nil {
		a.mail.Keys = receipt.Keys{Seller: a.Config.Licenses.Seller, PageURL: pages, Ledger: a.Ledger}
	}
}
