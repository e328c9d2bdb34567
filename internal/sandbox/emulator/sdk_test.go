package emulator_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sdkFolder = "testdata/sdk"

// runSDK runs a script that uses Polar's own SDK, and returns what it printed.
func runSDK(t *testing.T, script string, input any) string {
	t.Helper()
	_, missing := exec.LookPath("node")
	// The test cache sees the files that the test opens, and not those that node does.
	for _, name := range []string{"node_modules", "package-lock.json", script} {
		_, err := os.Stat(filepath.Join(sdkFolder, name))
		missing = cmp.Or(missing, err)
	}
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skipf("install Node, and run npm ci in internal/sandbox/emulator/%s: %v", sdkFolder, missing)
	}
	node := exec.CommandContext(t.Context(), "node", script)
	node.Dir, node.Stdin, node.Stderr = sdkFolder, bytes.NewReader(must(json.Marshal(input))), t.Output()
	output, err := node.Output()
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return string(output)
}

func TestPolarsOwnSDKSellsThroughTheEmulatorAndVerifiesItsWebhooks(t *testing.T) {
	for name, secret := range map[string]string{"standard key": secret, "whole key": "a secret that the seller chose"} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, secret)
			orderID := strings.TrimSpace(runSDK(t, "sell.js", struct{ URL, Token string }{b.url, token}))
			b.control("orders/"+orderID+"/refund", "")
			b.control("time", `{"advance":"366d"}`)

			webhooks := b.take()
			types := strings.Fields(runSDK(t, "verify.js", struct {
				Secret   string
				Webhooks []webhook
			}{secret, webhooks}))
			same(t, "webhooks verified", len(types), len(webhooks))
			for _, want := range []string{"checkout.created", "subscription.created", "order.paid", "order.refunded", "subscription.revoked"} {
				if !slices.Contains(types, want) {
					t.Errorf("no %s among %v", want, types)
				}
			}
		})
	}
}
