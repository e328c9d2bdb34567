package node_test

import (
	"bufio"
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/examples/internal/exampletest"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

func needNode(t *testing.T) {
	t.Helper()
	_, noNode := exec.LookPath("node")
	_, noModules := os.Stat("node_modules")
	// The test cache sees the files that the test opens, and not those that node does.
	_, noScript := os.Stat("server.js")
	_, noLock := os.Stat("package-lock.json")
	if err := cmp.Or(noNode, noModules, noScript, noLock); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("install Node 20, and run npm ci in examples/node: %v", err)
	}
}

// startServer runs server.js until the test ends, and returns its URL.
func startServer(t *testing.T, paidupURL string) string {
	t.Helper()
	node := exec.CommandContext(t.Context(), "node", "server.js")
	node.Env, node.Stderr = append(os.Environ(), "PAIDUP_URL="+paidupURL, "PORT=0"), t.Output()
	stdout, err := node.StdoutPipe()
	if err == nil {
		err = node.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() }) // It is killed, so this is always an error.
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("server.js did not start: %v", err)
	}
	return strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
}

func TestReportsFollowTheSubscriptionAndAnOutageIsNotARefusal(t *testing.T) {
	needNode(t)
	t.Setenv("PAIDUP_KEY", "the-read-key-of-this-example")
	shop := exampletest.Open(t)
	billing := httptest.NewServer(shop.Paidup.Handler())
	defer billing.Close()
	site := startServer(t, billing.URL)
	reportsOf := func(org string) *http.Request { return shop.Request(http.MethodGet, site+"/reports", org) }

	shop.Want(http.StatusUnauthorized, reportsOf(""))
	shop.Want(http.StatusForbidden, reportsOf("org_42"))

	subscription := shop.Buy("org_42", 1)
	shop.Deliver(billing.URL)
	if page := shop.Want(http.StatusOK, reportsOf("org_42")); page != "Reports for org_42\n" {
		t.Errorf("got %q", page)
	}

	shop.Must(shop.Polar.Act(books.Revoke, subscription))
	shop.Deliver(billing.URL)
	shop.Want(http.StatusForbidden, reportsOf("org_42"))

	shop.Must(shop.Paidup.Close())
	shop.Want(http.StatusServiceUnavailable, reportsOf("org_42"))
}
