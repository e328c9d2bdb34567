package buyers

import (
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

var refusals = map[usage.Code]string{
	usage.UnknownKey:  "We do not know this key. Check it for a typing mistake.",
	usage.RevokedKey:  "This key was revoked.",
	usage.NotEntitled: "The payment for this key was refunded or taken back.",
}

func (p *Pages) askForKey(http.ResponseWriter, *http.Request) (page, error) {
	return p.keyForm(http.StatusOK, "", ""), nil
}

func (p *Pages) keyForm(status int, typed usage.Key, problem string) page {
	return page{status: status, title: "Your devices", body: keyFormView(string(typed), problem, p.Receipts.HasMail)}
}

// devices lists a key's devices, after freeing the one that the form names, if any. The key is
// never taken from the address, which proxies log.
func (p *Pages) devices(w http.ResponseWriter, r *http.Request) (page, error) {
	ctx, key, device := r.Context(), usage.Key(r.PostForm.Get("key")), r.PostForm.Get("free")
	if key.Plain() == "" {
		return p.keyForm(http.StatusUnprocessableEntity, "", "Enter your licence key."), nil
	}
	if readable := device == "" || usage.CheckDevice(device) == nil; !readable {
		return unreadable(), nil
	}
	var asked usage.Asked
	wait, err := p.Keys.Admit(ctx, guard.ClientOf(r, p.Proxies), func() (_ int64, err error) {
		asked, err = p.Licenses.Look(ctx, key, device)
		return asked.KeyID, err
	})
	if err != nil || wait > 0 {
		return tooMany(wait), err
	}
	refusal, done := asked.Refusal(), ""
	if refusal == "" && device != "" {
		verdict, err := p.Licenses.Deactivate(ctx, asked)
		switch {
		case err != nil:
			return page{}, err
		case verdict.Code != usage.Deactivated:
			refusal = verdict.Code
		case asked.Device.Row == 0:
			done = "That device was free already."
		default:
			done = "The device is freed."
		}
	}
	if refusal != "" {
		return p.keyForm(http.StatusUnprocessableEntity, key, refusals[refusal]), nil
	}
	guard.Trust(w, r)
	held, err := p.Licenses.Usage.Holders(ctx, store.Limit{Subject: asked.Subject.Subject, Feature: p.Licenses.Devices}, "", 0)
	return page{title: "Your devices", body: devicesView(string(key), done, held)}, err
}

func placesOf(h usage.Holders) string {
	switch {
	case h.Limit == nil:
		return "This licence is for any number of devices."
	case *h.Limit == 0:
		return "This licence is not active now, so it works on no device."
	}
	return "This licence is for " + count(*h.Limit, "device") + "."
}

func day(t time.Time) string { return t.UTC().Format("2\u00a0Jan\u00a02006") }
