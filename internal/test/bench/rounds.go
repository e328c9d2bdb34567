package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// many is the number of connections in most rows.
const many = 64

// sample is one server's turn in one round.
type sample struct {
	timing
	cpu, postgresCPU time.Duration
}

// series is one server's samples, by round.
type series struct {
	name    string
	samples []sample
}

// turn puts one server under load. Its check, if any, runs after the clock stops.
type turn func(*server) (t timing, check func() error)

// interleave gives the servers a turn each in every round, after a shorter round to
// warm them. Each round starts with the next server.
func (r *run) interleave(title string, newRound func(time.Duration) turn, servers ...*server) []series {
	all := make([]series, len(servers))
	for round := range r.Rounds + 1 {
		duration := r.Duration
		if round == 0 {
			duration /= 2
		}
		take := newRound(duration)
		for i := range servers {
			i = (i + round) % len(servers)
			s := servers[i]
			if round == 0 {
				r.measure(s, "", take)
				continue
			}
			all[i] = series{s.name, append(all[i].samples, r.measure(s, fmt.Sprintf("%s %s %d", title, s.name, round), take))}
		}
	}
	r.printSeries(title, all)
	return all
}

// measure takes a turn, and a profile of it unless that has no name.
func (r *run) measure(s *server, profile string, take turn) sample {
	// The garbage of making the requests must not be collected on the clock.
	runtime.GC()
	stopProfile := r.profile(s, profile)
	backends, cpu := r.backendTimes(s), cpuTime(s.pid, "")
	t, check := take(s)
	result := sample{timing: t, cpu: cpuTime(s.pid, "") - cpu}
	for pid, used := range r.backendTimes(s) {
		result.postgresCPU += max(0, used-backends[pid])
	}
	stopProfile()
	if check == nil {
		return result
	}
	if err := check(); err != nil {
		r.Fatalf("%s acknowledged a request that did not take effect: %v", s.name, err)
	}
	return result
}

func (r *run) apply(l load, s *server) timing {
	t, err := l.run(s.address)
	if err != nil {
		r.Fatalf("%s: %v", s.name, err)
	}
	return t
}

// each returns a figure from every round, in order of size.
func (s series) each(figure func(round int, s sample) float64) spread {
	var figures spread
	for round, sample := range s.samples {
		figures = append(figures, figure(round, sample))
	}
	slices.Sort(figures)
	return figures
}

// over returns each round's ratio of two rates.
func (s series) over(other series) spread {
	return s.each(func(round int, s sample) float64 { return s.rate() / other.samples[round].rate() })
}

// p99 is over all the rounds' requests, in milliseconds.
func (s series) p99() float64 {
	var all []time.Duration
	for _, sample := range s.samples {
		all = append(all, sample.latencies...)
	}
	slices.Sort(all)
	return all[len(all)*99/100].Seconds() * 1000
}

// spread is a sorted list of figures.
type spread []float64

func (s spread) median() float64 { return (s[len(s)/2] + s[(len(s)-1)/2]) / 2 }

// besidePace is that of the requests that are timed beside a load: 100 a second.
const besidePace = 10 * time.Millisecond

// p99Beside times paced requests, each from when it was due, while another load runs.
func (r *run) p99Beside(s *server, paced, beside load) float64 {
	paced.pace = besidePace
	failed := make(chan error)
	go func() {
		_, err := beside.run(s.address)
		failed <- err
	}()
	waited, err := paced.run(s.address)
	r.must(cmp.Or(<-failed, err))
	return series{samples: []sample{{timing: waited}}}.p99()
}

// alternate is interleave for several loads on one server.
func (r *run) alternate(title string, s *server, newTurns func(time.Duration) []turn, names ...string) []series {
	var named []*server
	for _, name := range names {
		twin := *s
		twin.name = name
		named = append(named, &twin)
	}
	return r.interleave(title, func(duration time.Duration) turn {
		turns := newTurns(duration)
		return func(s *server) (timing, func() error) { return turns[slices.Index(named, s)](s) }
	}, named...)
}
