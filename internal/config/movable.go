package config

import (
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

// CheckMovable refuses to let a connection move time, unless it is an emulator's and
// no connection of the checked Config is live.
func CheckMovable(c Config, connection string) error {
	for _, name := range slices.Sorted(maps.Keys(c.Connections)) {
		if c.Connections[name].Mode != "sandbox" {
			return NotMovable("connection %q is live; give the emulator a sandbox configuration and a database of its own", name)
		}
	}
	u, err := url.Parse(c.Connections[connection].APIURL)
	if err != nil || u.Scheme != "http" || !strings.EqualFold(u.Hostname(), "localhost") && !net.ParseIP(u.Hostname()).IsLoopback() {
		return NotMovable(`connection %q is not an emulator's; its api_url must be http on loopback, like "http://127.0.0.1:9000"`, connection)
	}
	return nil
}

// NotMovable is the refusal to move time, given its cause and remedy, which name a connection.
func NotMovable(format, connection string) error {
	return fault.New(fault.Conflict, "clock_not_movable", "time cannot be moved, since "+format, connection)
}
