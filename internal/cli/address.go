package cli

import (
	"net"
	"net/url"

	"github.com/paidup-dev/paidup/internal/config"
)

func webhookPath(connection string) string { return "/webhooks/" + connection }

// serverURL returns where a path is on the server at "listen". The flag is the
// one that overrides it.
func serverURL(cfg config.Config, path, flag string) (*url.URL, error) {
	host, port, err := net.SplitHostPort(cfg.Listen)
	switch {
	case err != nil:
		return nil, err
	case port == "0":
		return nil, usagef(`"listen" has port 0, so only the server's log knows its address; pass that with %s`, flag)
	case host == "" || net.ParseIP(host).IsUnspecified():
		host = "127.0.0.1"
	}
	return &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: path}, nil
}
