package store_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/store/storetest"
)

// These would be lost or confused in a list that was joined or quoted carelessly.
var awkwardNames = []string{`a"b`, `a\b`, "a,b", "{a}", "NULL", "null", "7", "07", "7.0", " a ", "<é>\u2028😀", "a'b"}

func save(t *testing.T, db *store.DB, name string, version int64) {
	t.Helper()
	err := db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		return tx.SaveSubject(ctx, store.Subject{Subject: name, Version: version, ResolvedAt: noon, Entitlements: name})
	})
	if err != nil {
		t.Error(err)
	}
}

// Each caller commits in one process and looks at once in another, where it shares
// queries with all the others.
func TestACheckThatSharesItsQuerySeesItsOwnSubjectsLastCommit(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, database string) {
		other := open(t, database)
		var all sync.WaitGroup
		for i := range 48 {
			name := fmt.Sprint(awkwardNames[i%len(awkwardNames)], i)
			all.Go(func() {
				for version := range int64(10) {
					save(t, db, name, version+1)
					if s, _, err := other.Subject(t.Context(), name); err != nil || s.Version != version+1 || s.Entitlements != name {
						t.Errorf("after version %d of %q, a check gave %+v, %v", version+1, name, s, err)
					}
				}
			})
		}
		all.Wait()
	})
}

func TestSubjectsComeInTheOrderAsked(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		versions := map[string]int64{}
		for i, name := range awkwardNames {
			versions[name] = int64(i + 1)
			save(t, db, name, versions[name])
		}
		asked := append([]string{"never seen", awkwardNames[3]}, awkwardNames...)
		found, _, err := db.Subjects(t.Context(), asked)
		must(t, err)
		same(t, len(found), len(asked))
		for i, s := range found {
			same(t, s.Subject, asked[i])
			same(t, s.Version, versions[asked[i]])
		}
	})
}

// mute is a connection that writes nothing once it is told to.
type mute struct {
	net.Conn
	silent *atomic.Bool
}

func (m mute) Write(p []byte) (int, error) {
	if m.silent.Load() {
		return len(p), nil
	}
	return m.Conn.Write(p)
}

// relay returns another address for a PostgreSQL database. After silence, the connections
// made so far get no more answers, as when the server has moved.
func relay(t *testing.T, database string) (via string, silence func()) {
	u, err := url.Parse(database)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	var silent atomic.Pointer[atomic.Bool]
	silent.Store(new(atomic.Bool))
	pipe := func(to io.WriteCloser, from io.Reader) {
		defer to.Close()
		_, _ = io.Copy(to, from)
	}
	go func(host string) {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", host)
			if err != nil {
				return
			}
			go pipe(server, client)
			go pipe(mute{client, silent.Load()}, server)
		}
	}(u.Host)
	u.Host = listener.Addr().String()
	return u.String(), func() { silent.Swap(new(atomic.Bool)).Store(true) }
}

func TestACheckOutlivesAConnectionThatHasGoneSilent(t *testing.T) {
	t.Parallel()
	via, silence := relay(t, storetest.Postgres(t))
	db := open(t, via)
	save(t, db, "a", 1)
	for range 2 {
		s, _, err := db.Subject(t.Context(), "a")
		must(t, err)
		same(t, s.Version, 1)
		silence()
	}
}
