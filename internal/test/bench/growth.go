package bench

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/releasetest"
)

// growth measures what could grow with the data: the disk, and the work for one large subject.
func (r *run) growth(e engine) {
	r.printf("\nGrowth, %s", e.name)
	r.disk(e)
	r.largeSubject(e)
	r.longHistory(e)
}

// manyOf returns n deliveries.
func manyOf(n int, next func() delivery) []delivery {
	deliveries := make([]delivery, n)
	for i := range deliveries {
		deliveries[i] = next()
	}
	return deliveries
}

func newSubscription() delivery { return newPurchase().next(created) }

// send has a server take all of some deliveries.
func (r *run) send(s *server, deliveries []delivery, connections int) sample {
	return r.measure(s, "", r.deliver(deliveries, connections, drainLimit))
}

func (r *run) disk(e engine) {
	deliveries := manyOf(r.Large, newSubscription)
	each := func(s *server) float64 {
		before := r.bytesUsed(e, s.db)
		r.send(s, deliveries, many)
		return (r.bytesUsed(e, s.db) - before) / float64(len(deliveries))
	}
	ours := each(r.startPaidup("Paidup", e.empty(r), ""))
	r.judge("disk for a new subscription, bytes", spread{ours}, target{})
	if program := r.buildCommit(releasetest.First); program != "" {
		r.judge("× the first release", spread{ours / each(r.startRelease(program, "first release", e.empty(r), configuration))}, atMost(0.5))
	}
}

// bytesUsed counts tables and indexes, and no log.
func (r *run) bytesUsed(e engine, db *sql.DB) (used float64) {
	query := `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	if e.isPostgres() {
		query = `SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace`
	}
	r.must(db.QueryRow(query).Scan(&used))
	return used
}

// largeSubject has one customer buy subscription after subscription.
func (r *run) largeSubject(e engine) {
	paidup, first := r.startPaidup("Paidup", e.empty(r), ""), newPurchase()
	var bought []*purchase
	another := func() delivery {
		p := newPurchase()
		// The highest count is the subject's, so all keep to one.
		p.subject, p.customer, p.seats = first.subject, first.customer, first.seats
		bought = append(bought, p)
		return p.next(created)
	}
	r.send(paidup, manyOf(r.Large/5, another), many)
	var ratios spread
	for range r.Rounds {
		small, large := r.send(paidup, manyOf(r.Large/20, newSubscription), 1), r.send(paidup, manyOf(r.Large/20, another), 1)
		ratios = append(ratios, float64(large.cpu+large.postgresCPU)/float64(small.cpu+small.postgresCPU))
	}
	slices.Sort(ratios)
	r.judge("CPU for a large subject's purchase, × a first", ratios, atMost(3))

	r.send(paidup, manyOf(max(1, r.Large-len(bought)), another), many)
	var burst []delivery
	for _, p := range bought[:r.Large/10] {
		burst = append(burst, p.next(updated), another())
	}
	others := sending(manyOf(r.Large/100+1, newSubscription), many, patience)
	others.pace = 10 * time.Millisecond
	failed := make(chan error)
	go func() {
		_, err := sending(burst, many, patience).run(paidup.address)
		failed <- err
	}()
	waited, err := others.run(paidup.address)
	r.must(cmp.Or(<-failed, err, paidup.wantSeats(map[*purchase]int{first: first.seats + 1})))
	r.judge("others' worst wait in its burst, ms", spread{slices.Max(waited.latencies).Seconds() * 1000}, under(250))
}

// longHistory has a new process explain one subscription's many events, four times at once.
func (r *run) longHistory(e engine) {
	database, p := e.empty(r), newPurchase()
	r.send(r.startPaidup("Paidup", database, ""), manyOf(r.Large, func() delivery { return p.next(updated) }), 1)
	paidup := r.startPaidup("Paidup", database, "")
	var asking errgroup.Group
	for range 4 {
		asking.Go(func() error { return paidup.explain(r.Context(), p.subject) })
	}
	r.must(asking.Wait())
	r.judge("peak of four explanations, MB", spread{apptest.Megabytes(paidup.pid, "VmHWM")}, under(150))
}

func (s *server) explain(ctx context.Context, subject string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.address+"/v1/subjects/"+subject+"/explanation", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+apptest.AdminKey)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	var e explain.Explanation
	if err := json.NewDecoder(answer.Body).Decode(&e); err != nil || len(e.Timeline) > 0 {
		return err
	}
	return fmt.Errorf("the explanation was answered %s, with no timeline", answer.Status)
}
