package guard

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// UsualBodyBytes is what a body counts for until more has arrived, and so the most
// that a handler may set aside on the word of Content-Length.
const UsualBodyBytes = 32 << 10

// ErrCrowdedOut is the error of a body that had to make way for newer ones.
var ErrCrowdedOut = errors.New("too many bodies are arriving at once, and this one was the slowest")

// Bodies bounds the bytes of all the bodies that next is in the middle of reading.
// They count as they arrive, so to push out an honest body a flood must really
// send maxBytes in the time which that body takes.
func Bodies(maxBytes int64, next http.Handler) http.Handler {
	arriving := &room{capacity: maxBytes}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Body == nil || r.Body == http.NoBody {
			next.ServeHTTP(w, r)
			return
		}
		b := &body{ReadCloser: r.Body, w: w, room: arriving}
		defer b.leave()
		metered := *r
		metered.Body = b
		next.ServeHTTP(w, &metered)
	})
}

type body struct {
	io.ReadCloser
	w        http.ResponseWriter
	room     *room
	occupant *occupant
	read     int64
	// end is the error that ended the reading, io.EOF included.
	end error
}

func (b *body) Read(p []byte) (n int, err error) {
	if b.end != nil {
		return 0, b.end
	}
	if b.occupant == nil {
		b.occupant = b.room.enter(UsualBodyBytes, b.interrupt)
	}
	n, b.end = b.ReadCloser.Read(p)
	b.read += int64(n)
	if (b.end != nil || !b.room.grow(b.occupant, b.read)) && !b.leave() {
		// The deadline has spoiled the connection for another request.
		b.w.Header().Set("Connection", "close")
		n, b.end = 0, ErrCrowdedOut
	}
	return n, b.end
}

// interrupt wakes a Read that waits. Under a server with no deadlines, the Read
// fails only when more bytes come.
func (b *body) interrupt() { _ = http.NewResponseController(b.w).SetReadDeadline(time.Unix(1, 0)) }

func (b *body) leave() (held bool) { return b.occupant == nil || b.room.leave(b.occupant) }
