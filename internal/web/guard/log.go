package guard

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Of each kind of warning, logBurst are written in a logWindow.
const (
	logBurst  = 10
	logWindow = time.Minute
)

// Log is a logger for the warnings and errors that a client can cause at will. The
// first few of a kind are written at once, and the rest of that minute's are only
// counted. A kind is a message with its "connection" and "step", so none of the
// three may hold a client's text.
type Log struct {
	*slog.Logger
	out *slog.Logger

	mu      sync.Mutex
	windows map[kind]*window
}

type kind struct{ message, connection, step string }

type window struct {
	seen  int
	level slog.Level
	timer *time.Timer
}

// NewLog returns a Log that writes to out.
func NewLog(out *slog.Logger) *Log {
	l := &Log{out: out, windows: map[kind]*window{}}
	l.Logger = slog.New(rationed{Handler: out.Handler(), log: l})
	return l
}

// Flush writes the counts that are still due.
func (l *Log) Flush() {
	l.mu.Lock()
	windows := l.windows
	l.windows = map[kind]*window{}
	l.mu.Unlock()
	for k, w := range windows {
		w.timer.Stop()
		l.report(k, w)
	}
}

func (l *Log) admit(k kind, level slog.Level) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.windows[k]
	if w == nil {
		w = &window{level: level, timer: time.AfterFunc(logWindow, func() { l.end(k) })}
		l.windows[k] = w
	}
	w.seen++
	return w.seen <= logBurst
}

func (l *Log) end(k kind) {
	l.mu.Lock()
	w := l.windows[k]
	delete(l.windows, k)
	l.mu.Unlock()
	if w != nil {
		l.report(k, w)
	}
}

func (l *Log) report(k kind, w *window) {
	if w.seen <= logBurst {
		return
	}
	var attrs []slog.Attr
	if k.connection != "" {
		attrs = append(attrs, slog.String("connection", k.connection))
	}
	if k.step != "" {
		attrs = append(attrs, slog.String("step", k.step))
	}
	l.out.LogAttrs(context.Background(), w.level, k.message, append(attrs, slog.Int("left_out", w.seen-logBurst))...)
}

type rationed struct {
	slog.Handler
	log *Log
}

func (h rationed) Handle(ctx context.Context, r slog.Record) error {
	k := kind{message: r.Message}
	for a := range r.Attrs {
		switch a.Key {
		case "connection":
			k.connection = a.Value.String()
		case "step":
			k.step = a.Value.String()
		}
	}
	if r.Level >= slog.LevelWarn && !h.log.admit(k, r.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

func (h rationed) WithAttrs(attrs []slog.Attr) slog.Handler {
	return rationed{Handler: h.Handler.WithAttrs(attrs), log: h.log}
}

func (h rationed) WithGroup(name string) slog.Handler {
	return rationed{Handler: h.Handler.WithGroup(name), log: h.log}
}
