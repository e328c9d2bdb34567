package bench

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"
)

var flags options

func init() {
	flag.IntVar(&flags.Rounds, "rounds", 5, "how many turns each server has")
	flag.DurationVar(&flags.Duration, "duration", 3*time.Second, "the length of a turn")
	flag.IntVar(&flags.PeerPool, "peer-pool", 20, "the peer's connections to PostgreSQL")
	flag.StringVar(&flags.Profiles, "profiles", "", "a `folder` for a CPU profile of each of Paidup's turns")
}

func BenchmarkSpeed(b *testing.B) {
	r := newRun(b, flags, os.Stdout)
	for _, row := range rows {
		b.Run(row.name, func(b *testing.B) {
			for _, e := range []engine{sqlite, postgres} {
				b.Run(strings.ToLower(e.name), func(b *testing.B) {
					for b.Loop() {
						row.measure(r.within(b), e)
					}
				})
			}
		})
	}
}
