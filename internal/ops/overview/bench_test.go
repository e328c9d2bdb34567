package overview_test

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/test/largetest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// BenchmarkStats has 100,000 subjects, with few events, since no figure reads one.
func BenchmarkStats(b *testing.B) {
	for name, open := range map[string]storetest.Kind{"SQLite": storetest.SQLite, "PostgreSQL": storetest.Postgres} {
		b.Run(name, func(b *testing.B) {
			d := largetest.Live(b, open(b), 40)
			d.Trim(1)
			d.Multiply(2500)
			ctx, o := b.Context(), d.App.Overseer
			measure := func(name string, call func() error) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						d.In(b).Must(call())
					}
				})
			}
			list := func(f overview.SubjectFilter) func() error {
				return func() error {
					_, err := o.Subjects(ctx, f)
					return err
				}
			}
			measure("background count", func() error { return o.PlanCounts.Step(ctx) })
			measure("whether it is due", func() error {
				_, err := o.PlanCounts.Due(ctx)
				return err
			})
			measure("stats", func() error {
				_, err := o.Stats(ctx, 0)
				return err
			})
			measure("paying", list(overview.SubjectFilter{Status: "paying", Plan: "team"}))
			measure("no match", list(overview.SubjectFilter{Status: "granted", Plan: "solo"}))
		})
	}
}
