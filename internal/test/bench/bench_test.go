package bench

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var flags options

func init() {
	flag.IntVar(&flags.Rounds, "rounds", 5, "how many turns each server has")
	flag.DurationVar(&flags.Duration, "duration", 3*time.Second, "the length of a turn")
	flag.DurationVar(&flags.Soak, "soak", 10*time.Minute, "the length of the memory row's load")
	flag.IntVar(&flags.Purchases, "purchases", 1_000_000, "the purchases in the large database, the earlier spendings in the row usage, and the keys in the row licenses")
	flag.IntVar(&flags.Events, "events", 0, "the most events that it keeps for each, or 0 for all: about ten")
	flag.IntVar(&flags.Subjects, "subjects", 100_000, "the subjects in the rows inspect, billing, licenses and reconcile, and the holders in the row usage")
	flag.IntVar(&flags.Large, "large", 10_000, "the purchases of a large subject, and the events of a long history, in the row growth; the subscribers in the row usage")
	flag.StringVar(&flags.Keep, "keep", "", "a `folder` in which to keep the large databases between runs")
	flag.IntVar(&flags.PeerPool, "peer-pool", 20, "the peer's connections to PostgreSQL")
	flag.StringVar(&flags.Profiles, "profiles", "", "a `folder` for a CPU profile of each of Paidup's turns")
}

func BenchmarkSpeed(b *testing.B) {
	if flags.Rounds < 1 || flags.Duration <= 0 || flags.Soak <= 0 || min(flags.Purchases, flags.Subjects) < 10 || flags.Large < 20 || flags.PeerPool < 1 {
		b.Fatal("-rounds, -duration, -soak and -peer-pool must be above 0, -purchases and -subjects at least 10, and -large at least 20")
	}
	for _, folder := range []string{flags.Keep, flags.Profiles} {
		if folder != "" && !filepath.IsAbs(folder) {
			b.Fatalf("give %s as an absolute path, since a benchmark runs in its package's folder", folder)
		}
	}
	r := newRun(b, flags, os.Stdout)
	for _, row := range rows {
		b.Run(row.name, func(b *testing.B) {
			for _, e := range engines {
				b.Run(strings.ToLower(e.name), func(b *testing.B) {
					for b.Loop() {
						row.measure(r.within(b), e)
					}
				})
			}
		})
	}
}
