package appstore

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestUnknownChainsAreCheckedOneAtATimeAndFewWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, release, checked := newLine(), make(chan struct{}), 0
		errForged := errors.New("forged")
		check := func() error { checked++; <-release; return errForged }
		for range lineBytes / placeBytes {
			go func() { _ = l.take(context.Background(), 1, check) }()
		}
		synctest.Wait()
		if err := l.take(t.Context(), 1, check); !errors.Is(err, errBusy) || checked != 1 {
			t.Errorf("with a full line, %d are being checked, and one more gets %v", checked, err)
		}
		close(release)
		synctest.Wait()
		// Even a body that is larger than the line has its turn.
		if err := l.take(t.Context(), 2*lineBytes, check); !errors.Is(err, errForged) || checked != lineBytes/placeBytes+1 {
			t.Errorf("%d were checked in all, and the last gets %v", checked, err)
		}
	})
}
