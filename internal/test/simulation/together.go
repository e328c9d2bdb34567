package simulation

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"sync"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// maxTogether is how many of one buyer's events Paidup lets wait for a commit.
const maxTogether = 4

// company now and then takes the deliveries that are due with one off the agenda. It does
// not on PostgreSQL, where those of a group that failed go again in no fixed order.
func (r *run) company(first *delivery) []*delivery {
	group := []*delivery{first}
	if !r.onSQLite() || !r.up() || r.broken() || slices.ContainsFunc(r.accounts, (*account).lacksKeys) || r.post.luck.Float64() > 0.3 {
		return group
	}
	for len(group) < maxTogether && len(r.agenda) > 0 && r.agenda[0].delivery != nil && !r.agenda[0].at.After(r.clock.Now()) {
		group, r.agenda = append(group, r.agenda[0].delivery), r.agenda[1:]
	}
	return group
}

// deliverTogether has deliveries share a commit. Sometimes the database refuses one of them.
func (r *run) deliverTogether(group []*delivery) {
	r.tracef("  %d deliveries share a commit", len(group))
	var requests []*http.Request
	for _, d := range group {
		requests = append(requests, r.prepare(d))
	}
	refused, mend := r.refuseOne(group)
	answers, undone := r.serveTogether(requests)
	r.Counts["shared commits"]++
	r.countIf(undone, "shared commits that failed")
	for i, d := range group {
		if r.paidup.mend = nil; d == refused {
			r.paidup.mend = mend
		} else if answers[i].Code == http.StatusOK && !r.stored(d.letter).applied() {
			r.failf(Shared, "event #%d got 200 in a shared commit, and is not applied", d.number)
		}
		r.countIf(undone && d != refused, "deliveries beside one that failed")
		r.countIf(slices.ContainsFunc(group[:i], func(e *delivery) bool { return e.letter == d.letter }), "repeats within a shared commit")
		r.answered(d, requests[i], answers[i])
	}
	r.paidup.mend = nil
	mend()
	r.observeShown()
	r.tick()
}

// refuseOne may break the database for one event, at its first row or a later one. With
// two such events, either could be the first to be stored afterwards.
func (r *run) refuseOne(group []*delivery) (refused *delivery, mend func()) {
	mend = func() {}
	r.with(r.post.luck, func() {
		d := pick(r, group...)
		if !r.chance(0.15) || slices.ContainsFunc(group, func(e *delivery) bool { return e != d && e.ID == d.ID }) {
			return
		}
		table, condition := "events", fmt.Sprintf("NEW.provider_id = '%s'", d.ID)
		if r.chance(0.7) {
			table, condition = "history", fmt.Sprintf("NEW.event_id IN (SELECT id FROM events WHERE provider_id = '%s')", d.ID)
		}
		r.tracef("FAULT the database refuses new %s of #%d", table, d.number)
		refused, mend = d, storetest.Break(r.t, r.paidup.config.Database, table, condition)
	})
	return refused, mend
}

// serveTogether holds a commit open until each request waits for it, one after another.
// The store then takes them into that commit, in their order. undone reports that it failed.
func (r *run) serveTogether(requests []*http.Request) (answers []*httptest.ResponseRecorder, undone bool) {
	var all sync.WaitGroup
	var err error
	open, full, runs := make(chan struct{}), make(chan struct{}), 0
	all.Go(func() {
		err = r.paidup.app.DB.Write(r.t.Context(), func(context.Context, *store.Tx) error {
			if runs++; runs == 1 {
				close(open)
			}
			<-full
			return nil
		})
	})
	<-open
	for _, req := range requests {
		answer, name := httptest.NewRecorder(), make(chan []byte)
		answers = append(answers, answer)
		all.Go(func() {
			// As a server does, since a panic here would end the whole batch.
			defer func() {
				if p := recover(); p != nil {
					answer.Code, answer.Body = http.StatusInternalServerError, bytes.NewBufferString(fmt.Sprint("panic: ", p))
				}
			}()
			name <- goroutineName()
			r.paidup.handler.ServeHTTP(answer, req)
		})
		awaitQueue(<-name)
	}
	close(full)
	all.Wait()
	r.must(err)
	return answers, runs > 1
}

// goroutineName returns how the caller's stack begins in a dump of them all.
func goroutineName() []byte {
	stack := make([]byte, 64)
	runtime.Stack(stack, false)
	return stack[:bytes.IndexByte(stack, '[')+1]
}

// awaitQueue returns once a goroutine has ended, or sleeps in the store's queue. The queue
// is a channel, and only a stack shows who waits at one.
func awaitQueue(name []byte) {
	for dump := make([]byte, 64<<10); ; {
		runtime.Gosched()
		n := runtime.Stack(dump, true)
		if n == len(dump) {
			dump = make([]byte, 2*n)
			continue
		}
		_, stack, lives := bytes.Cut(dump[:n], name)
		stack, _, _ = bytes.Cut(stack, []byte("\n\n"))
		if !lives || bytes.HasPrefix(stack, []byte("select")) && bytes.Contains(stack, []byte("store.submit(")) {
			return
		}
	}
}
