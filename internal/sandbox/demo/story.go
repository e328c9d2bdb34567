package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

type step struct {
	title string
	tell  func(context.Context, *story)
}

// story is what the steps act on. After the first failure its methods send and
// print nothing, so that a step reads as a story and not as error handling.
type story struct {
	api
	out        io.Writer
	client     *http.Client
	configPath string
	clock      *clock
	polar      *polarfake.Fake
	store      *books.Account
	outside    *outside
	err        error
}

const (
	webhookPath      = "/webhooks/polar"
	storeWebhookPath = "/webhooks/ios"
)

func (s *story) webhookURL() string { return s.url + webhookPath }

func (s *story) tell(ctx context.Context, steps []step) error {
	s.printf("%s\n", introduction)
	for i, step := range steps {
		s.printf("\n%d. %s\n", i+1, step.title)
		if step.tell(ctx, s); ctx.Err() != nil {
			return errors.New("the demo was stopped before its end")
		}
		if s.err != nil {
			return fmt.Errorf("demo step %d (%s): %w", i+1, step.title, s.err)
		}
	}
	s.printf("\nEvery answer above came from the running server, and was checked.\n")
	return s.err
}

func (s *story) printf(format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, format, args...)
	}
}

// must ends the story at an error, and reports whether it goes on.
func (s *story) must(err error) bool {
	s.err = cmp.Or(s.err, err)
	return s.err == nil
}

// check ends the story unless a claim that it makes is true.
func (s *story) check(holds bool, claim string) bool {
	if !holds {
		return s.must(fmt.Errorf("the story says that %s, and it is not so; this is a bug in Paidup, please report it", claim))
	}
	return s.err == nil
}

func (s *story) subscribe(subject, product string, seats int) books.Subscription {
	created, err := s.polar.Sell(books.Sale{Items: books.Product{Key: product}.Times(int64(seats)), ExternalID: subject})
	s.must(err)
	return s.polar.Subscription(created)
}

// holdBack takes the first event of a type out of the others.
func (s *story) holdBack(events []books.Event, eventType string) (held books.Event, rest []books.Event) {
	i := slices.IndexFunc(events, func(e books.Event) bool { return e.Type == eventType })
	if !s.check(i >= 0, "Polar sends "+eventType) {
		return held, events
	}
	return events[i], slices.Concat(events[:i], events[i+1:])
}

// deliver sends Polar's events, which must all be accepted. It prints none, to keep the story short.
func (s *story) deliver(ctx context.Context, events ...books.Event) {
	for _, event := range events {
		s.check(s.do(s.polar.Request(ctx, s.webhookURL(), event), nil) == http.StatusOK, event.Type+" is accepted")
	}
}

// show is deliver for the events that the story is about.
func (s *story) show(ctx context.Context, events ...books.Event) {
	for _, event := range events {
		answer := s.post(s.polar.Request(ctx, s.webhookURL(), event), event.Type)
		s.check(answer == "200 processed" || answer == "200 pending", event.Type+" is accepted")
	}
}

// post sends one delivery, and prints and returns its status with its outcome or code.
func (s *story) post(request *http.Request, what string) string {
	var body struct{ Outcome, Code string }
	status := s.do(request, &body)
	return s.printAnswer(what, status, cmp.Or(body.Outcome, body.Code))
}

func (s *story) printAnswer(what string, status int, detail string) string {
	answer := strings.TrimSpace(fmt.Sprintf("%d %s", status, detail))
	s.printf("   > %-27s %s\n", what, answer)
	return answer
}

// answered prints an answer, which must be the one that the story wants.
func (s *story) answered(what string, status int, detail, want string) {
	s.check(s.printAnswer(what, status, detail) == want, fmt.Sprintf("%q is answered with %q", what, want))
}

// do sends a request, and reads the answer into body unless that is nil.
func (s *story) do(request *http.Request, body any) (status int) {
	if s.err != nil {
		return 0
	}
	response, err := s.client.Do(request)
	if !s.must(err) {
		return 0
	}
	defer response.Body.Close()
	if body == nil {
		body = new(json.RawMessage)
	}
	s.must(json.NewDecoder(response.Body).Decode(body))
	return response.StatusCode
}

func (s *story) call(ctx context.Context, c call, body any) (status int) {
	return s.do(s.request(ctx, c), body)
}

func (s *story) get(ctx context.Context, path string, body any) {
	s.check(s.call(ctx, call{http.MethodGet, path, nil}, body) == http.StatusOK, "GET "+path+" is answered")
}

func (s *story) entitlements(ctx context.Context, subject string) (e entitlement.Entitlements) {
	s.get(ctx, subjectPath(subject)+"/entitlements", &e)
	return e
}

// expect prints a subject's plans and some of its features. They must be as given, such as "seats 5".
func (s *story) expect(ctx context.Context, subject, plans string, features ...string) {
	e := s.entitlements(ctx, subject)
	var values []string
	for _, feature := range features {
		name, _, _ := strings.Cut(feature, " ")
		values = append(values, name+" "+explain.Value(e.Features[name]))
	}
	sentence := func(plans string, values []string) string {
		return fmt.Sprintf("%s has plan %s: %s", subject, plans, strings.Join(values, ", "))
	}
	got, want := sentence(strings.Join(e.Plans, " and "), values), sentence(plans, features)
	s.printf("   = %s\n", got)
	s.check(got == want, want)
}

// await waits for the server's background work to bring something about.
func (s *story) await(ctx context.Context, claim string, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for s.err == nil && ctx.Err() == nil && !holds() {
		time.Sleep(10 * time.Millisecond)
	}
	s.check(holds(), claim)
}
