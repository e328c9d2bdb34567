package buyers

import (
	"context"
	"errors"
	"net/http"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/usage"
)

// thanks is the page after payment. It shows the same key every time, and only to the browser
// that began the checkout.
func (p *Pages) thanks(_ http.ResponseWriter, r *http.Request) (page, error) {
	ctx, id := r.Context(), r.Form.Get("checkout")
	mine, ok := secretOf(r, id)
	if !ok {
		return p.notHere(), nil
	}
	switch asked, err := p.Licenses.Look(ctx, mine.key(), ""); {
	case err != nil:
		return page{}, err
	case asked.Refusal() == "":
		return p.showKey(mine.key()), nil
	case asked.KeyID != 0:
		return message(http.StatusOK, "This key no longer works", refusals[asked.Refusal()]), nil
	}
	result, err := p.Shop.ReturnAnonymous(ctx, checkout.ReturnRequest{Subject: mine.subject(), CheckoutID: id},
		func() bool { return p.take(p.returns, r) == 0 })
	if err == nil && !result.Purchase.Access {
		return message(http.StatusOK, "This purchase has no key", "It was refunded, or has ended."), nil
	}
	if err == nil {
		purchase, _ := ids.Purchase.Parse(result.Purchase.ID)
		_, err = p.Licenses.IssueFor(ctx, purchase, mine.key(), "checkout", "bought, on the page after payment")
	}
	if err != nil {
		return p.withoutKey(ctx, err), nil
	}
	return p.showKey(mine.key()), nil
}

func (p *Pages) showKey(key usage.Key) page {
	return page{title: "Your licence key", body: keyView(string(key), p.Receipts.HasMail)}
}

// withoutKey goes on waiting through any outage, since the buyer may well have paid.
func (p *Pages) withoutKey(ctx context.Context, err error) page {
	refused, isFault := errors.AsType[*fault.Error](err)
	switch {
	case errors.Is(err, checkout.ErrNotPaid):
	case !isFault:
		p.Log.WarnContext(ctx, "a buyer's page failed", "route", Path+"thanks", "error", err)
	case refused.Class == fault.Gone:
		return message(http.StatusGone, "Nothing was paid", "This checkout has closed. To buy, begin again from the shop.")
	case refused.Class != fault.Busy && refused.Class != fault.Timeout && refused.Class != fault.BadGateway:
		return p.notHere()
	}
	return page{status: http.StatusAccepted, title: "Waiting for your payment", body: waitingView(p.Receipts.HasMail), reloads: true}
}

// notHere is the same whatever became of the checkout, whose id anybody may hold.
func (p *Pages) notHere() page {
	if !p.Receipts.HasMail {
		return message(http.StatusOK, "Your key cannot be shown here", onlyThere+" If you have paid, ask the seller for your key.")
	}
	return page{title: "Your key is in the mail", body: inTheMailView()}
}

const onlyThere = "A key is shown only in the browser where the purchase began, and only for a day."
