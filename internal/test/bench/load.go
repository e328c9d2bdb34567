package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long an answer, a start or a queue may take before the run fails.
const patience = time.Minute

// load is a number of connections, each of which sends a request as soon as it has
// the answer to its last. They take the requests in order, from 0.
type load struct {
	connections int
	// It ends at whichever of these comes first. With a pace, every request is sent.
	requests int
	duration time.Duration
	// pace, if set, is the time between requests. A latency then counts from when its
	// request was due, so a stall shows in all the requests that it held back.
	pace time.Duration

	// refusal is a status that counts as a success too.
	refusal int

	request func(i int) []byte
	// inspect, if set, may refuse the body of an answer.
	inspect func(i int, body []byte) error
}

// timing is what a load saw. The first len(latencies) requests each succeeded.
type timing struct {
	elapsed   time.Duration
	latencies []time.Duration
}

func (t timing) rate() float64 { return float64(len(t.latencies)) / t.elapsed.Seconds() }

// run fails on any answer but a 200 or a 201.
func (l load) run(address string) (timing, error) {
	conns := make([]net.Conn, l.connections)
	for i := range conns {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return timing{}, err
		}
		defer conn.Close()
		conns[i] = conn
	}
	var (
		next      atomic.Int64
		running   sync.WaitGroup
		latencies = make([][]time.Duration, len(conns))
		errs      = make([]error, len(conns))
	)
	start := time.Now()
	for i, conn := range conns {
		running.Go(func() { latencies[i], errs[i] = l.drive(conn, &next, start) })
	}
	running.Wait()
	elapsed := time.Since(start)
	return timing{elapsed, slices.Concat(latencies...)}, cmp.Or(errs...)
}

func (l load) drive(conn net.Conn, next *atomic.Int64, start time.Time) (latencies []time.Duration, err error) {
	end := start.Add(l.duration)
	if err := conn.SetDeadline(end.Add(patience)); err != nil {
		return nil, err
	}
	answers := bufio.NewReader(conn)
	var body []byte
	// Each connection sends once, however late it starts.
	for sent := time.Now(); l.pace > 0 || latencies == nil || sent.Before(end); {
		i := int(next.Add(1) - 1)
		if i >= l.requests {
			break
		}
		if l.pace > 0 {
			sent = start.Add(time.Duration(i) * l.pace)
			time.Sleep(time.Until(sent))
		}
		if _, err = conn.Write(l.request(i)); err == nil {
			body, err = readAnswer(answers, body, l.refusal)
		}
		if err == nil && l.inspect != nil {
			err = l.inspect(i, body)
		}
		if err != nil {
			return nil, err
		}
		now := time.Now()
		latencies, sent = append(latencies, now.Sub(sent)), now
	}
	return latencies, nil
}

// readAnswer returns the body of a success, in the buffer. The client of net/http would cost
// more than the empty handler does, and so flatter every ratio to it.
func readAnswer(r *bufio.Reader, buffer []byte, refusal int) ([]byte, error) {
	status, length := 0, -1
	for {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			break
		}
		// What is not a number is refused below.
		if rest, ok := bytes.CutPrefix(line, []byte("HTTP/1.1 ")); ok {
			status, _ = strconv.Atoi(string(rest[:min(3, len(rest))]))
		} else if rest, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			length, _ = strconv.Atoi(string(rest))
		}
	}
	if length < 0 {
		return nil, errors.New("an answer has no Content-Length")
	}
	body := slices.Grow(buffer[:0], length)[:length]
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	if status != http.StatusOK && status != http.StatusCreated && status != refusal {
		return nil, fmt.Errorf("answered %d: %s", status, body)
	}
	return body, nil
}
