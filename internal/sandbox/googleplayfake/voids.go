package googleplayfake

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const (
	voidsKept    = 30 * day
	voidsPerPage = 1000

	byDeveloper, byGoogle = 1, 2
	chargeback            = 7
)

type void struct {
	// of is the refund or the dispute.
	of books.Adjustment
	at time.Time
	// quantity is zero for all that was left.
	quantity       int64
	source, reason int
}

// voidsOf returns a payment's, oldest first. A refund of less than one unit voids nothing.
func voidsOf(p books.Payment) (voids []void) {
	var refunded, units int64
	for i, r := range p.Refunds {
		refunded += r.Amount
		bought := p.Items[0].Quantity
		// Each refund may have lost a cent to rounding.
		covered := min((refunded+int64(i)+1)*bought/p.Total, bought-1)
		if refunded == p.Total {
			voids = append(voids, void{of: r, at: r.Created, source: byDeveloper})
		} else if p.Cause == books.Buy && covered > units {
			voids, units = append(voids, void{of: r, at: r.Created, quantity: covered - units, source: byDeveloper}), covered
		}
	}
	for _, dispute := range p.Disputes {
		if dispute.Status == books.Lost {
			voids = append(voids, void{of: dispute, at: dispute.Updated, source: byGoogle, reason: chargeback})
		}
	}
	return voids
}

type voidRow struct {
	Kind          string `json:"kind"`
	PurchaseToken string `json:"purchaseToken"`
	OrderID       string `json:"orderId"`
	PurchaseTime  int64  `json:"purchaseTimeMillis,string"`
	VoidedTime    int64  `json:"voidedTimeMillis,string"`
	Quantity      int64  `json:"voidedQuantity,omitempty"`
	Source        int    `json:"voidedSource"`
	Reason        int    `json:"voidedReason"`
}

type voidPage struct {
	Pagination struct {
		Next string `json:"nextPageToken"`
	} `json:"tokenPagination,omitzero"`
	Rows []voidRow `json:"voidedPurchases,omitempty"`
}

// window is the part of the listing that a request asks for. A page token holds one.
type window struct{ start, end, skip int64 }

const pageToken = "page_%d_%d_%d"

func windowOf(query url.Values, now time.Time) (w window, ok bool) {
	if query.Has("token") {
		_, err := fmt.Sscanf(query.Get("token"), pageToken, &w.start, &w.end, &w.skip)
		return w, err == nil && w.skip >= 0
	}
	oldest, newest := now.Add(-voidsKept).UnixMilli(), now.UnixMilli()
	start, okStart := number(query, "startTime", oldest)
	end, okEnd := number(query, "endTime", newest)
	return window{start: start, end: end}, okStart && okEnd && start >= oldest && end <= newest
}

func number(query url.Values, name string, fallback int64) (int64, bool) {
	if !query.Has(name) {
		return fallback, true
	}
	n, err := strconv.ParseInt(query.Get(name), 10, 64)
	return n, err == nil && n >= 0
}

func (d *dialect) listVoids(w http.ResponseWriter, query url.Values, s books.State) {
	asked, okWindow := windowOf(query, s.Now)
	size, okSize := number(query, "maxResults", voidsPerPage)
	if !okWindow || !okSize {
		refuse(w, http.StatusBadRequest, "invalid", "The times must lie within the last 30 days, and the page token and size must be valid.")
		return
	}
	subscriptions, parts := query.Get("type") == "1", query.Get("includeQuantityBasedPartialRefund") == "true"
	var rows []voidRow
	for _, p := range s.Payments {
		for _, v := range voidsOf(p) {
			if at := v.at.UnixMilli(); at >= asked.start && at <= asked.end && (subscriptions || p.Cause == books.Buy) && (parts || v.quantity == 0) {
				rows = append(rows, voidRow{"androidpublisher#voidedPurchase", d.tokenOf(s, p), orderID(p), p.PaidAt.UnixMilli(), at, v.quantity, v.source, v.reason})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b voidRow) int { return cmp.Compare(a.VoidedTime, b.VoidedTime) })
	page := voidPage{Rows: rows[min(asked.skip, int64(len(rows))):]}
	if size = min(cmp.Or(size, voidsPerPage), cmp.Or(d.pageSize, voidsPerPage)); int64(len(page.Rows)) > size {
		page.Rows, page.Pagination.Next = page.Rows[:size], fmt.Sprintf(pageToken, asked.start, asked.end, asked.skip+size)
	}
	books.Answer(w, http.StatusOK, page)
}
