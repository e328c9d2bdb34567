package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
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
	out        io.Writer
	client     *http.Client
	url, key   string
	configPath string
	clock      *clock
	polar      *polarfake.Fake
	outside    *outside
	err        error

	// These are what later steps use of earlier ones.
	subscription  books.Subscription
	paid, updated books.Event
}

const webhookPath = "/webhooks/polar"

func (s *story) webhookURL() string { return s.url + webhookPath }

// checkoutCreated is a type that Paidup stores and ignores.
const checkoutCreated = "checkout.created"

// take returns the events that Polar has queued, but for those that would only lengthen the story.
func (s *story) take() []books.Event {
	return slices.DeleteFunc(s.polar.Take(), func(e books.Event) bool { return e.Type == checkoutCreated })
}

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

// say prints narration.
func (s *story) say(format string, args ...any) {
	s.printf("   %s\n", strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n   "))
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

// deliver signs and sends events, which must all be accepted.
func (s *story) deliver(ctx context.Context, events ...books.Event) {
	for _, event := range events {
		answer := s.post(s.polar.Request(ctx, s.webhookURL(), event), event.Type)
		s.check(answer == "200 processed" || answer == "200 pending", event.Type+" is accepted")
	}
}

// post sends one delivery, and prints and returns its status with its outcome or code.
func (s *story) post(request *http.Request, eventType string) string {
	var body struct{ Outcome, Code string }
	status := s.do(request, &body)
	answer := fmt.Sprintf("%d %s", status, cmp.Or(body.Outcome, body.Code))
	s.printf("     > %-22s %s\n", eventType, answer)
	return answer
}

func (s *story) do(request *http.Request, body any) (status int) {
	if s.err != nil {
		return 0
	}
	response, err := s.client.Do(request)
	if !s.must(err) {
		return 0
	}
	defer response.Body.Close()
	s.must(json.NewDecoder(response.Body).Decode(body))
	return response.StatusCode
}

// get asks as an application would.
func (s *story) get(ctx context.Context, path string, body any) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if s.must(err) {
		request.Header.Set("Authorization", "Bearer "+s.key)
		s.check(s.do(request, body) == http.StatusOK, "GET "+path+" is answered")
	}
}

func (s *story) subject(ctx context.Context, subject string) (found ledger.Subject) {
	s.get(ctx, "/v1/subjects/"+url.PathEscape(subject), &found)
	return found
}

func (s *story) entitlements(ctx context.Context, subject string) (e entitlement.Entitlements) {
	s.get(ctx, "/v1/subjects/"+url.PathEscape(subject)+"/entitlements", &e)
	return e
}

// expect prints a subject's entitlements, which must be one plan with so many seats.
func (s *story) expect(ctx context.Context, subject, plan string, seats int64) entitlement.Entitlements {
	e := s.entitlements(ctx, subject)
	s.printf("     = %s has plan %s: pro %s, projects %s, seats %s\n", subject, strings.Join(e.Plans, " and "),
		explain.Value(e.Features["pro"]), explain.Value(e.Features["projects"]), explain.Value(e.Features["seats"]))
	s.check(slices.Equal(e.Plans, []string{plan}) && e.Allows("seats", seats) && !e.Allows("seats", seats+1) && e.Has("pro") == (plan != "free"),
		fmt.Sprintf("%s has plan %s with %d seats", subject, plan, seats))
	return e
}
