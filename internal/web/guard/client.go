package guard

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// ClientOf returns the visitor's address. Each proxy appends its own peer to X-Forwarded-For,
// so that is read from the end, and only as far as a trusted proxy wrote it.
func ClientOf(r *http.Request, proxies []netip.Prefix) netip.Addr {
	client := parseHop(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		next := parseHop(hop)
		if !next.IsValid() || !slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(client) }) {
			break
		}
		client = next
	}
	return client
}

// parseHop takes an address with or without a port.
func parseHop(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
