package buyers

import (
	"fmt"
	"net/http"
	"net/netip"
	"time"

	"github.com/paidup-dev/paidup/internal/web/guard"
)

// ration limits what each address of the network can cause, and what all can together.
type ration struct{ each, all *guard.Ration }

// take returns how long a visitor must wait, or zero. One who is past their own ration spends none of everybody's.
func (p *Pages) take(of ration, r *http.Request) time.Duration {
	client, now := guard.ClientOf(r, p.Proxies), p.Now()
	if wait := of.each.Take(client, now); wait > 0 {
		return wait
	}
	wait := of.all.Take(netip.Addr{}, now)
	if wait > 0 {
		of.each.Forgive(client)
	}
	return wait
}

func tooMany(wait time.Duration) page {
	when := "a minute"
	if wait > time.Minute {
		when = fmt.Sprintf("%d minutes", (wait+time.Minute-1)/time.Minute)
	}
	shown := message(http.StatusTooManyRequests, "Too many tries", "Nothing was done. Please try again in "+when+".")
	shown.wait = wait
	return shown
}
