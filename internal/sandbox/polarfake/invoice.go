package polarfake

import (
	"net/http"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// getInvoice finds none until postInvoice has made it.
func getInvoice(c call) reply {
	p, ok := books.ByID(c.Payments, c.PathValue("id"))
	if !ok || !c.invoiced[p.ID] {
		return missingObject
	}
	return reply{http.StatusOK, map[string]string{"url": p.InvoiceURL}}
}

func postInvoice(c call) reply {
	p, ok := books.ByID(c.Payments, c.PathValue("id"))
	switch {
	case !ok:
		return missingObject
	case p.Status != books.Paid:
		return failure(http.StatusConflict, "NotPaidOrder", "The order is not paid.")
	}
	c.invoiced[p.ID] = true
	return reply{http.StatusAccepted, nil}
}
