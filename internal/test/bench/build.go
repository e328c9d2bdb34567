package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/paidup-dev/paidup/internal/test/releasetest"
)

// build compiles Paidup and the floor. With profiles, the binary stays beside them.
func (r *run) build() {
	r.binaries = r.Profiles
	if r.Profiles == "" {
		r.binaries = r.TempDir()
	}
	r.must(os.MkdirAll(r.binaries, 0o750))
	args := []string{"build", "-ldflags=-w", "-o", r.binaries}
	if r.Profiles != "" {
		overlay, err := json.Marshal(map[string]map[string]string{"Replace": {"../../../cmd/paidup/profile.go": "testdata/profile.go"}})
		r.must(err)
		args = append(args, "-overlay", r.writeFile("overlay.json", overlay))
	}
	r.execute("go", append(args, "../../../cmd/paidup", "./floor")...)
}

// buildCommit returns an earlier Paidup, or says that the history lacks it and returns "".
func (r *run) buildCommit(commit string) string {
	program := releasetest.Build(r, commit, r.binaries)
	if program == "" {
		r.printf("\nSkipping what needs commit %.7s, which git does not find here; %s", commit, releasetest.Remedy)
	}
	return program
}

func peerIsInstalled() bool {
	_, err := os.Stat("peer/node_modules/@supabase/stripe-sync-engine")
	return err == nil
}

func (r *run) installPeer() {
	if !peerIsInstalled() {
		r.execute("npm", "ci", "--prefix", "peer", "--ignore-scripts", "--no-audit", "--no-fund")
	}
}

func (r *run) execute(program string, args ...string) {
	cmd := r.command([]string{"CGO_ENABLED=0"}, program, args...)
	if output, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// profile starts a CPU profile of a Paidup, if they are wanted.
func (r *run) profile(s *server, name string) (stop func()) {
	if r.Profiles == "" || name == "" || !s.canProfile {
		return func() {}
	}
	path := filepath.Join(r.Profiles, strings.NewReplacer(", ", "-", " ", "-").Replace(strings.ToLower(name))+".pprof")
	r.must(os.RemoveAll(path))
	_, err := fmt.Fprintln(s.stdin, path)
	r.must(err)
	return func() {
		_, err := fmt.Fprintln(s.stdin)
		r.must(err)
		r.await(path, patience, func() bool {
			_, err := os.Stat(path)
			return err == nil
		})
	}
}
