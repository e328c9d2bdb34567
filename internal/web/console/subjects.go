package console

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/ledger"
)

var subjectField = field{name: "subject", label: "Subject", hint: "Your application's own id for the user, team or licence."}

// doubtSubject warns of a buyer's email in place of a subject: what it is given reaches nobody.
func (c *console) doubtSubject(ctx context.Context, form url.Values, s *screen) error {
	subject := form.Get("subject")
	doubtful, err := c.Ledger.NamesBuyer(ctx, subject)
	if doubtful {
		s.shown = append(s.shown, "meant", subject)
		s.warn("%s looks like a buyer, and is no subject that Paidup knows. Go on only if your application asks for exactly this id.", subject)
	}
	return err
}

// checkMeant lets such a subject pass once doubtSubject has warned of it.
func (c *console) checkMeant(ctx context.Context, form url.Values) error {
	doubtful, err := c.Ledger.NamesBuyer(ctx, form.Get("subject"))
	if err == nil && doubtful && form.Get("meant") != form.Get("subject") {
		return errAskAgain
	}
	return err
}

// bought names a purchase by its plans, or by its products where no plan names them.
func bought(p ledger.Purchase) string {
	var items []string
	for _, item := range p.Items {
		text := "product " + item.Product
		if item.Plan != "" {
			text = fmt.Sprintf("%s (%s)", item.Plan, item.Offer)
		}
		if item.Quantity != 1 {
			text += " × " + number(item.Quantity)
		}
		items = append(items, text)
	}
	return fmt.Sprintf("%s for %s", p.Kind, cmp.Or(strings.Join(items, ", "), "unknown items"))
}

func buyerText(b ledger.Buyer, customer string) string {
	switch known := strings.Trim(b.Name+", "+b.Email, ", "); {
	case known != "" || customer == "":
		return known
	case b.Erased:
		return "Customer " + customer + ", erased"
	}
	return "Customer " + customer
}
