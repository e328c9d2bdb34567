//go:build unix

package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestTwoReplicasAndTheCommandsWorkThroughAPooler(t *testing.T) {
	storetest.EachPooler(t, func(t *testing.T, mode string) {
		database := storetest.Pooled(t, storetest.OwnRole(t), mode)
		onSQLite := newSite(t, storetest.SQLite(t))
		onSQLite.run("alerts")
		onSQLite.run("clone", "--to", database)

		site, shop := newSite(t, database), newShop(t)
		shop.read = true
		site.connect(shop.polar, noRateLimit, "settle_after = '1s'")
		outside := site.sendOut()
		first, second := site.start("serve"), site.start("serve")
		servers := []*server{site.listening(first), site.listening(second)}
		awaitOneRun(servers[0])

		l := shop.load(nil, servers...)
		l.awaitAccepted(servers[0], 5*senders)
		lives := l.stop()
		for _, s := range servers {
			wantAnswers(s, lives, http.StatusOK)
		}
		servers[0].awaitFinished()
		shop.wantNothingLost(servers[1], lives)
		outside.wantAllTold(servers[1], lives)
		site.run("reconcile")
		site.run("export", "--output", filepath.Join(site.folder, "export"))
		for _, s := range servers {
			if strings.Contains(s.stderr.String(), "ERROR") {
				t.Errorf("a server logged an error: %s", s)
			}
		}
	})
}
