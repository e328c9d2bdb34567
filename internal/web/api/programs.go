package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/paidup-dev/paidup/internal/usage"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

// maxProgramBytes holds a key, two ids and a label, even with every letter escaped.
const maxProgramBytes = 8 << 10

// DeviceCall is what a buyer's program sends. Fields that a later release adds are passed over.
type DeviceCall struct {
	Key     usage.Key `json:"key" doc:"Letter case, spaces and dashes do not matter."`
	Device  string    `json:"device" doc:"The program's own id for this machine."`
	Label   *string   `json:"label,omitempty" doc:"For activate: a name that helps the buyer tell devices apart."`
	Replace string    `json:"replace,omitempty" doc:"For activate: a device whose place this one takes."`
}

// programRoutes are open to the internet, so they do without huma's reflection. They need no API key.
func (s *server) programRoutes() {
	s.handleProgram("activate", "Give a device one of a licence key's places", func(ctx context.Context, a usage.Asked, c DeviceCall) (usage.Verdict, error) {
		return s.Licenses.Activate(ctx, a, c.Label, c.Replace)
	})
	s.handleProgram("validate", "Check a licence key on a device, and get a fresh token", func(ctx context.Context, a usage.Asked, _ DeviceCall) (usage.Verdict, error) {
		return s.Licenses.Validate(ctx, a)
	})
	s.handleProgram("deactivate", "Free a device's place", func(ctx context.Context, a usage.Asked, _ DeviceCall) (usage.Verdict, error) {
		return s.Licenses.Deactivate(ctx, a)
	})

	s.handleRaw(route{
		id: "get-public-keys", method: http.MethodGet, path: "/.well-known/jwks.json", summary: "The public keys of licence tokens",
	}, "application/json", PublicKeys{}, func(w http.ResponseWriter, r *http.Request) {
		allowAnyOrigin(w)
		if err := s.Licenses.Check(); err != nil {
			ProblemFor(r.Context(), s.Log, "get-public-keys", err).Write(w)
			return
		}
		w.Header().Set("Cache-Control", "public, max-age=300")
		writeJSON(w, http.StatusOK, "application/json", s.Licenses.Tokens.Public)
	})
}

// PublicKeys describes a JSON Web Key Set for the document.
type PublicKeys struct {
	Keys []map[string]string `json:"keys" nullable:"false"`
}

func allowAnyOrigin(w http.ResponseWriter) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
}

func (s *server) handleProgram(name, summary string, serve func(context.Context, usage.Asked, DeviceCall) (usage.Verdict, error)) {
	to := route{id: name + "-license", method: http.MethodPost, path: "/licenses/" + name, summary: summary}
	op := s.handleRaw(to, "application/json", usage.Verdict{}, func(w http.ResponseWriter, r *http.Request) {
		allowAnyOrigin(w)
		w.Header().Set("Cache-Control", "no-store")
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		call, asked, refused := s.admitProgram(ctx, w, r, to)
		if refused != nil {
			s.Log.WarnContext(ctx, "request refused", "route", to.id, "step", refused.Code)
			refused.Write(w)
			return
		}
		defer s.slots.programs.Release(0)
		verdict, err := serve(ctx, asked, call)
		if err != nil {
			ProblemFor(ctx, s.Log, to.id, err).Write(w)
			return
		}
		writeJSON(w, http.StatusOK, "application/json", verdict)
	})
	op.RequestBody = &huma.RequestBody{Required: true, Content: s.response("", "application/json", DeviceCall{}).Content}

	s.mux.HandleFunc("OPTIONS "+to.path, func(w http.ResponseWriter, _ *http.Request) {
		allowAnyOrigin(w)
		w.Header().Set("Access-Control-Allow-Methods", http.MethodPost)
		w.Header().Set("Access-Control-Allow-Headers", "*")
		w.Header().Set("Access-Control-Max-Age", "86400")
		w.WriteHeader(http.StatusNoContent)
	})
}

// admitProgram reads a call and looks its key up. Unless it refuses, it has taken a slot.
func (s *server) admitProgram(ctx context.Context, w http.ResponseWriter, r *http.Request, to route) (call DeviceCall, asked usage.Asked, refused *Problem) {
	body, refused := readBody(w, r, maxProgramBytes, "send only key, device, label and replace")
	if refused != nil {
		return call, asked, refused
	}
	// The decoder's own words could hold a part of the key.
	if json.Unmarshal(body, &call) != nil || call.Key == "" {
		return call, asked, problem(http.StatusUnprocessableEntity, "invalid_request", `send JSON such as {"key": "…", "device": "…"}, with text for each value`)
	}
	err := errors.Join(s.Licenses.Check(), usage.CheckDevice(call.Device))
	var wait time.Duration
	if err == nil {
		wait, err = s.Rations.Admit(ctx, guard.ClientOf(r, s.Proxies), func() (_ int64, err error) {
			asked, err = s.Licenses.Look(ctx, call.Key, call.Device)
			return asked.KeyID, err
		})
	}
	switch {
	case err != nil:
		return call, asked, ProblemFor(ctx, s.Log, to.id, err)
	case wait > 0:
		guard.RetryAfter(w, wait)
		return call, asked, problem(http.StatusTooManyRequests, "rate_limited", "too many calls; this says nothing of the key, so keep any token and try again after Retry-After")
	case !s.slots.programs.Take(0):
		return call, asked, overloaded()
	case asked.KeyID != 0:
		guard.Trust(w, r)
	}
	return call, asked, nil
}
