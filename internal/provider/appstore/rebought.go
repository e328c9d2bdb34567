package appstore

import (
	"context"
	"errors"
	"net/url"

	"github.com/paidup-dev/paidup/internal/provider"
)

// historyPages bounds the history of one buyer and one product, at twenty transactions a page.
const historyPages = 25

// standing returns the transaction that decides a purchase for life whose first one was refunded. Its buyer
// may have paid again under the same id. Restores have ids and dates of their own too, so a transaction
// is a new payment only if it was made after every refund.
func (c *client) standing(ctx context.Context, refunded snapshot) (snapshot, error) {
	all, err := c.history(ctx, refunded)
	newest, lastRefund := refunded, refunded.Revoked
	for _, s := range all {
		lastRefund = max(lastRefund, s.Revoked)
		if s.Bought > newest.Bought {
			newest = s
		}
	}
	if newest.Revoked == 0 && newest.Bought <= lastRefund {
		return refunded, err
	}
	return newest, err
}

// history returns the transactions of a purchase.
func (c *client) history(ctx context.Context, of snapshot) (all []snapshot, err error) {
	request := provider.Request{
		Resource: "transactions", Path: "/inApps/v2/history/" + url.PathEscape(of.OriginalID),
		Query: url.Values{"productId": {of.Product}}, Continues: true,
	}
	for pages, more := 1, true; more && err == nil; pages++ {
		err = c.apis[of.Environment].Do(ctx, request, func(body []byte) error {
			var page struct {
				Signed   []string `json:"signedTransactions"`
				Revision string   `json:"revision"`
				More     bool     `json:"hasMore"`
			}
			if err := provider.Decode(body, &page); err != nil {
				return err
			}
			if more = page.More; more && pages == historyPages {
				return errors.New("the history does not end")
			}
			request.Query.Set("revision", page.Revision)
			for _, signed := range page.Signed {
				s, err := c.verified(purchase{SignedTransaction: signed}, of.Environment)
				if err != nil {
					return err
				}
				if s.OriginalID == of.OriginalID {
					all = append(all, s)
				}
			}
			return nil
		})
	}
	return all, err
}
