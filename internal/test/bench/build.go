package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// firstRelease is the commit that deliveries are compared with.
const firstRelease = "e38bac3a87fc25ebe35c37166b1a522d7465c589"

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

// buildCommit compiles an earlier Paidup from the repository's history, unless that has
// been done. It returns the program, or "" if the history lacks the commit.
func (r *run) buildCommit(commit string) string {
	program := filepath.Join(r.binaries, commit)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	if r.command(nil, "git", "cat-file", "-e", commit).Run() != nil {
		r.printf("\nSkipping the comparison with commit %.7s, which git does not find here; use a full clone, or run git fetch --unshallow", commit)
		return ""
	}
	source := r.TempDir()
	archive := filepath.Join(source, "source.tar")
	r.execute("git", "-C", "../../..", "archive", "--output", archive, commit)
	r.execute("tar", "-xf", archive, "-C", source)
	r.execute("go", "build", "-C", source, "-buildvcs=false", "-ldflags=-w", "-o", program, "./cmd/paidup")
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
