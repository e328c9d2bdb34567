package emulator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

const (
	token  = "the-token"
	secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
)

// A webhook is one request to the receiver.
type webhook struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// A bench is a served emulator, and a receiver that keeps what it accepts.
type bench struct {
	t   *testing.T
	url string

	down     atomic.Bool
	arrived  chan struct{} // has a value after a webhook was accepted
	mu       sync.Mutex
	received []webhook
}

func newBench(t *testing.T, webhookSecret string) *bench {
	return newBenchAt(t, "polar", webhookSecret)
}

// newBenchAt names the connection after its provider.
func newBenchAt(t *testing.T, provider, webhookSecret string) *bench {
	b := &bench{t: t, arrived: make(chan struct{}, 1)}
	receiver := httptest.NewServer(http.HandlerFunc(b.receive))
	t.Cleanup(receiver.Close)
	listener := must(emulator.Listen("127.0.0.1:0"))
	b.url = "http://" + listener.Addr().String()
	cfg := must(config.Check(config.Config{
		Connections: map[string]config.Connection{
			provider: {Provider: provider, Mode: "sandbox", APIURL: b.url, APIToken: token, WebhookSecrets: []string{webhookSecret, "an-older-one"}},
		},
		Features: map[string]config.Feature{"seats": {Type: "limit"}},
		Plans: map[string]config.Plan{
			"team": {
				Features: map[string]config.Value{"seats": config.Quantity()},
				Products: map[string]config.Offers{provider: {"monthly": {"team-m", "team-old"}, "yearly": {"team-y"}}},
			},
			"solo": {
				Features: map[string]config.Value{"seats": config.Limit(1)},
				Products: map[string]config.Offers{provider: {"once": {"solo-o"}, "student": {"solo-s"}}},
			},
		},
	}))
	e := must(emulator.New(t.Context(), emulator.Options{Config: cfg, Connections: []emulator.Connection{{Name: provider, Listener: listener, WebhookURL: receiver.URL}}}))
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- e.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return b
}

func (b *bench) receive(_ http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/clock" {
		return
	}
	if b.down.Load() {
		panic(http.ErrAbortHandler)
	}
	w := webhook{Headers: map[string]string{}, Body: string(must(io.ReadAll(r.Body)))}
	for name := range r.Header {
		w.Headers[strings.ToLower(name)] = r.Header.Get(name)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.received = append(b.received, w)
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

// take returns the webhooks that were accepted since the last call.
func (b *bench) take() (taken []webhook) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, b.received = b.received, nil
	return taken
}

func (b *bench) takeTypes() (types []string) {
	for _, w := range b.take() {
		types = append(types, decode[struct{ Type string }](w.Body).Type)
	}
	return types
}

type answer struct {
	status         int
	body, location string
}

// do makes a request with the token, and then any header names and values given.
func (b *bench) do(method, path, body string, header ...string) answer {
	r := must(http.NewRequestWithContext(b.t.Context(), method, b.url+strings.TrimPrefix(path, b.url), strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl -d does
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, string(must(io.ReadAll(response.Body))), response.Header.Get("Location")}
}

func (b *bench) want(a answer, status int, phrases ...string) answer {
	b.t.Helper()
	if a.status != status {
		b.t.Fatalf("status %d, want %d: %s", a.status, status, a.body)
	}
	for _, phrase := range phrases {
		if !strings.Contains(a.body, phrase) {
			b.t.Errorf("no %q in:\n%s", phrase, a.body)
		}
	}
	return a
}

func (b *bench) control(path, body string) emulator.Outcome {
	b.t.Helper()
	return decode[emulator.Outcome](b.want(b.do("POST", "/emulator/"+path, body), 200).body)
}

// state leaves out the time, which moves by itself.
func (b *bench) state() emulator.State {
	s := decode[emulator.State](b.do("GET", "/emulator/state", "").body)
	s.Now = time.Time{}
	return s
}

// mint opens a checkout with further fields, each of which starts with a comma.
func (b *bench) mint(product, fields string) struct{ ID, URL string } {
	b.t.Helper()
	return decode[struct{ ID, URL string }](b.want(b.do("POST", "/v1/checkouts/", fmt.Sprintf(`{"products":[%q]%s}`, product, fields)), 201).body)
}

func (b *bench) buy(product, fields string) emulator.Outcome {
	b.t.Helper()
	return b.control("checkouts/"+b.mint(product, fields).ID+"/pay", "")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](text string) (value T) {
	err := json.Unmarshal([]byte(text), &value)
	return must(value, err)
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
