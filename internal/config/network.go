package config

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

func (r *report) listen(at keyPath, address string) string {
	if isPort(address) {
		return ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || !isPort(port) || strings.ContainsAny(host, "/@ ") {
		r.addf(at, `%s is not a host and port; write it like %q, or ":8080" for every interface`, shown(address), defaultListen)
	}
	return address
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func (r *report) publicURL(at keyPath, raw string) string {
	raw = strings.TrimSpace(raw)
	if raw == "" {
		return ""
	}
	u, err := url.Parse(raw)
	if err != nil || !isHTTP(u) || u.User != nil || strings.ContainsAny(raw, "?#") {
		r.addf(at, `is not an http or https URL with no password or query; write it like "https://billing.example.com"`)
		return raw
	}
	return strings.TrimRight(u.String(), "/")
}

// trustedProxies returns each entry as a network.
func (r *report) trustedProxies(at keyPath, written []string) (networks []string) {
	for i, entry := range written {
		entry = strings.TrimSpace(entry)
		network, _ := netip.ParsePrefix(entry)
		if address, err := netip.ParseAddr(entry); err == nil {
			network = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		}
		switch {
		case !network.IsValid():
			r.addf(at, `%s%s is not an address or a network; write it like "127.0.0.1" or "10.0.0.0/8"`, entryOf(i, len(written)), shown(entry))
		case network.Bits() == 0:
			r.addf(at, "%q would let every visitor choose an address; name only your proxies' network", entry)
		default:
			networks = append(networks, network.Masked().String())
		}
	}
	return networks
}

// Proxies returns the trusted proxies of a checked Config.
func Proxies(c Config) (networks []netip.Prefix) {
	for _, network := range c.TrustedProxies {
		networks = append(networks, netip.MustParsePrefix(network))
	}
	return networks
}
