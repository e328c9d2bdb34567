package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

const (
	// The requests in flight. Each kind has its own, so that none starves another.
	maxDeliveries = 512
	maxReads      = 512
	maxOthers     = 256

	// maxHeldBytes bounds the bodies that are arriving, and again those of the
	// deliveries in flight. A kind of API call has maxHeldCallBytes.
	maxHeldBytes     = 32 << 20
	maxHeldCallBytes = 8 << 20

	maxCallBytes = 1 << 20
	// maxCallValues is well above a full batch. Decoded, a megabyte of tiny values
	// would take fifty.
	maxCallValues = 2000
)

// HeldBytes returns how many bytes of bodies may be arriving at once.
func HeldBytes(maxBodyBytes int64) int64 { return max(maxHeldBytes, 2*maxBodyBytes) }

type slots struct {
	deliveries, misdirected, polls, programs *guard.Slots
	byScope                                  map[Scope]*guard.Slots
}

func newSlots(maxBodyBytes int64) slots {
	calls := func(n int64) *guard.Slots { return &guard.Slots{MaxRequests: n, MaxBytes: maxHeldCallBytes} }
	return slots{
		deliveries:  &guard.Slots{MaxRequests: maxDeliveries, MaxBytes: HeldBytes(maxBodyBytes)},
		misdirected: &guard.Slots{MaxRequests: maxMisdirected},
		programs:    calls(maxReads),
		polls:       calls(maxOthers),
		byScope:     map[Scope]*guard.Slots{Read: calls(maxReads), App: calls(maxOthers), Admin: calls(maxOthers)},
	}
}

func (s slots) of(r route) *guard.Slots {
	if r.long && r.scope == Read {
		return s.polls
	}
	return s.byScope[r.scope]
}

func overloaded() *Problem {
	return problem(http.StatusServiceUnavailable, "overloaded", "Paidup has too many requests of this kind in flight; try again after Retry-After")
}

// admit calls serve if a request has a key for the route and is within the limits.
// The slot comes last, so that neither a stranger nor a slow body can hold one.
func (s *server) admit(w http.ResponseWriter, r *http.Request, to route, serve func(Key)) {
	var body []byte
	key, refused := s.keys.check(r, to.scope)
	s.KeyUses.Note(key.Name)
	if refused == nil {
		guard.Trust(w, r)
		body, refused = readCall(w, r, to)
	}
	slots := s.slots.of(to)
	if refused == nil && !slots.Take(len(body)) {
		refused = overloaded()
	}
	if refused != nil {
		s.Log.WarnContext(r.Context(), "request refused", "route", to.id, "step", refused.Code)
		refused.Write(w)
		return
	}
	defer slots.Release(len(body))
	serve(key)
}

// readCall reads the body of an API call, and leaves it in the request to be read again.
func readCall(w http.ResponseWriter, r *http.Request, to route) ([]byte, *Problem) {
	if to.method == http.MethodGet || r.Body == nil {
		return nil, nil
	}
	body, refused := readBody(w, r, maxCallBytes, "send less in one call")
	if refused != nil {
		return nil, refused
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch depth, commas := provider.Measure(body); {
	case depth > provider.MaxDepth:
		return nil, problem(http.StatusBadRequest, "body_too_deep", "the body cannot be read: "+provider.ErrTooDeep.Error())
	case commas >= maxCallValues:
		return nil, problem(http.StatusRequestEntityTooLarge, "body_too_large",
			fmt.Sprintf("the body has more than %d values; send less in one call", maxCallValues))
	}
	return body, nil
}

// readBody returns, with a problem, as much as it had read.
func readBody(w http.ResponseWriter, r *http.Request, maxBytes int64, remedy string) (body []byte, _ *Problem) {
	var err error
	switch size := r.ContentLength; {
	case size > maxBytes:
		err = &http.MaxBytesError{}
	case size > 0 && size <= guard.UsualBodyBytes:
		whole := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = whole.ReadFrom(http.MaxBytesReader(w, r.Body, maxBytes))
		body = whole.Bytes()
	default:
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBytes))
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return body, nil
	case tooLarge:
		return body, problem(http.StatusRequestEntityTooLarge, "body_too_large",
			fmt.Sprintf("the body's size is over the limit of %d bytes; %s", maxBytes, remedy))
	case errors.Is(err, guard.ErrCrowdedOut):
		return body, problem(http.StatusServiceUnavailable, "overloaded", err.Error()+"; try again after Retry-After")
	}
	return body, problem(http.StatusBadRequest, "body_incomplete", "the body did not arrive whole; send it again")
}
