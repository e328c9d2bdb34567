package guard_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidup-dev/paidup/internal/web/guard"
)

// lines is a log's output, one write at a time.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func (l lines) want(t *testing.T, count int, last string) {
	t.Helper()
	synctest.Wait()
	got, line := len(l), ""
	for range got {
		line = <-l
	}
	if got != count || !strings.Contains(line, last) {
		t.Errorf("%d lines, ending in %q; want %d, ending in %q", got, line, count, last)
	}
}

func TestAFloodIsCountedAndHidesNoOtherKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := make(lines, 1000)
		log := guard.NewLog(slog.New(slog.NewTextHandler(out, nil)))
		flood := func() {
			for i := range 100 {
				log.Warn("refused", "connection", "polar", "step", "no_match", "attempt", i)
			}
		}
		flood()
		out.want(t, 10, "attempt=9")

		log.Warn("refused", "connection", "polar", "step", "too_old")
		log.Warn("refused", "connection", "stripe", "step", "no_match")
		log.Error("failed")
		out.want(t, 3, "failed")

		<-time.After(time.Minute)
		out.want(t, 1, "level=WARN msg=refused connection=polar step=no_match left_out=90")

		flood()
		log.Flush()
		out.want(t, 11, "left_out=90")

		for range 100 {
			log.Info("signed in")
		}
		out.want(t, 100, "signed in")
	})
}
