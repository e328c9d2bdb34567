package googleplayfake_test

import (
	"bytes"
	"cmp"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
)

const sdkFolder, script = "../emulator/testdata/sdk", "googleplay.js"

func TestGooglesOwnLibraryCallsTheFakeAndAnotherVerifiesItsPushTokens(t *testing.T) {
	_, missing := exec.LookPath("node")
	// The test cache sees the files that the test opens, and not those that node does.
	for _, name := range []string{"node_modules/@googleapis", "package-lock.json", script} {
		_, err := os.Stat(filepath.Join(sdkFolder, name))
		missing = cmp.Or(missing, err)
	}
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skipf("install Node, and run npm ci in internal/sandbox/emulator/testdata/sdk: %v", missing)
	}

	w := newWorld(t)
	server := httptest.NewServer(w)
	defer server.Close()
	subscription, pack := w.sell(books.One("acme", books.Solo, 1)), w.sell(books.One("acme", books.Lifetime, 4))
	w.do(books.Action{Verb: books.RefundPayment, Purchase: subscription})
	w.do(books.Action{Verb: books.RefundHalf, Purchase: pack})
	w.do(books.Action{Verb: books.Refund, Purchase: pack})
	in := struct {
		googleplayfake.App
		URL, KeysURL, AccessToken, Subscription, Pack, Authorization, Forged string
		Now                                                                  int64
	}{
		w.App, server.URL, server.URL + googleplayfake.KeysPath, w.Setup().Token, w.Tokens(subscription)[0], w.Tokens(pack)[0],
		w.Request(t.Context(), server.URL, w.Take()[0]).Header.Get("Authorization"),
		w.Mint(func(t *googleplayfake.PushToken) { t.Forged = true }), w.now.UnixMilli(),
	}
	node := exec.CommandContext(t.Context(), "node", script)
	node.Dir, node.Stdin, node.Stderr = sdkFolder, bytes.NewReader(books.JSON(in)), t.Output()
	if err := node.Run(); err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	if !w.Acknowledged(in.Subscription) || !w.Acknowledged(in.Pack) {
		t.Error("the library's acknowledgements did not arrive")
	}
}
