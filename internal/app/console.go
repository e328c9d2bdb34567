package app

import (
	"net/http"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/web/api"
	"github.com/paidup-dev/paidup/internal/web/console"
)

func (a *App) sessions() console.Sessions {
	s := console.Sessions{DB: a.DB, Keys: map[string]string{}}
	for name, k := range a.Config.Keys {
		if api.ParseScope(k.Scope) == api.Admin {
			s.Keys[name] = k.Secret
		}
	}
	return s
}

func (a *App) withConsole(rest http.Handler) http.Handler {
	return console.New(console.Options{Operations: a.Operations, Sessions: a.Sessions, Proxies: config.Proxies(a.Config), Log: a.refusals.Logger}, rest)
}
