// Command licensing is a licensing server that knows nothing of billing. Paidup
// pushes it each licence's seats, and it lets that many devices in.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/paidup-dev/paidup/webhook"
)

func main() {
	handler, err := routes(os.Getenv("PAIDUP_PUSH_SECRET"))
	if err != nil {
		log.Fatalf("set PAIDUP_PUSH_SECRET to the secret under [pushes.licensing]: %v", err)
	}
	server := &http.Server{Addr: "127.0.0.1:3000", Handler: handler, ReadTimeout: 10 * time.Second}
	log.Println("listening on", server.Addr)
	log.Fatal(server.ListenAndServe())
}

// routes takes a licence's key for the subject. Whoever knows the key can use
// the licence, so real ones must be unguessable.
func routes(pushSecret string) (http.Handler, error) {
	verifier, err := webhook.NewVerifier(webhook.Standard(), pushSecret)
	if err != nil {
		return nil, err
	}
	all := &licences{byKey: map[string]*licence{}}
	mux := http.NewServeMux()
	mux.Handle("POST /paidup", verifier.Middleware(receive(all), webhook.MiddlewareOptions{}))

	// A device calls this at each start, and runs only on a 204.
	mux.HandleFunc("PUT /licences/{key}/devices/{device}", func(w http.ResponseWriter, r *http.Request) {
		if !all.activate(r.PathValue("key"), r.PathValue("device")) {
			http.Error(w, "this licence has no free seat; release a device, or buy more seats", http.StatusForbidden)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
	mux.HandleFunc("DELETE /licences/{key}/devices/{device}", func(w http.ResponseWriter, r *http.Request) {
		all.release(r.PathValue("key"), r.PathValue("device"))
		w.WriteHeader(http.StatusNoContent)
	})
	return mux, nil
}

// push is as much of Paidup's message as this server needs.
type push struct {
	Type string `json:"type"`
	Data struct {
		Subject  string `json:"subject"`
		Version  int64  `json:"version"`
		Features struct {
			Seats seats `json:"seats"`
		} `json:"features"`
	} `json:"data"`
}

// receive answers 204 to stale pushes and to unknown types too: any answer but
// a 2xx would only bring them again.
func receive(all *licences) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var p push
		if err := json.NewDecoder(r.Body).Decode(&p); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if p.Type == "entitlements.changed" {
			all.update(p.Data.Subject, p.Data.Version, p.Data.Features.Seats)
		}
		w.WriteHeader(http.StatusNoContent)
	}
}
