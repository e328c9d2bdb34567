package console

import (
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/ops/overview"
)

// layers are the outcomes as they are stacked, from the bottom.
var layers = []struct {
	class, label string
	of           func(overview.Period) int64
}{
	{"processed", "Processed", func(p overview.Period) int64 { return p.Processed }},
	{"pending", "Pending at first", func(p overview.Period) int64 { return p.Pending }},
	{"duplicate", "Duplicate", func(p overview.Period) int64 { return p.Duplicate }},
	{"ignored", "Ignored", func(p overview.Period) int64 { return p.Ignored }},
	{"unverified", "Bad signature", func(p overview.Period) int64 { return p.Unverified }},
	{"unstored", "Not stored", func(p overview.Period) int64 { return p.Refused + p.Unavailable + p.Misdirected }},
}

// chart is deliveries as stacked bars. It is laid out in percentages, so it fills
// any width while its text keeps its size.
type chart struct {
	hourly bool
	span   string
	bars   []bar
	// top is the value of the highest grid line.
	top, total int64
	totals     []int64
}

type bar struct {
	overview.Period
	label, summary   string
	x, middle, width string
	pieces           []piece
	// marked bars have their label on the axis.
	marked bool
}

type piece struct{ class, y, height string }

// leastHeight keeps one refusal among thousands visible.
const leastHeight = 0.012

func newChart(o overview.Overview, hourly bool) chart {
	c := chart{hourly: hourly, span: "the last 30 days", totals: make([]int64, len(layers))}
	periods, layout, markEvery := o.Days, "2 Jan", 7
	if hourly {
		c.span, periods, layout, markEvery = "the last 48 hours", o.Hours, "Mon 15:04", 12
	}
	for _, p := range periods {
		c.top, c.total = max(c.top, p.Total()), c.total+p.Total()
	}
	c.top = roundUp(c.top)

	step := 1 / float64(len(periods))
	for i, p := range periods {
		left := float64(i) * step
		b := bar{
			Period: p, label: p.Start.Format(layout), marked: i%markEvery == markEvery/2,
			x: percent(left + step*0.16), middle: percent(left + step/2), width: percent(step * 0.68),
		}
		y, parts := 1.0, []string{count(p.Total(), "delivery")}
		for j, layer := range layers {
			if n := layer.of(p); n > 0 {
				height := max(float64(n)/float64(c.top), leastHeight)
				y -= height
				b.pieces = append(b.pieces, piece{layer.class, percent(y), percent(height)})
				parts, c.totals[j] = append(parts, layer.label+": "+number(n)), c.totals[j]+n
			}
		}
		b.summary = b.label + ", " + strings.Join(parts, "\n")
		c.bars = append(c.bars, b)
	}
	return c
}

// roundUp returns a round number, at least n, whose half is whole too.
func roundUp(n int64) int64 {
	for scale := int64(1); ; scale *= 10 {
		for _, m := range []int64{4, 6, 8, 10, 16, 20, 30} {
			if m*scale >= n {
				return m * scale
			}
		}
	}
}

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }

func share(part, whole int64) string { return percent(min(1, float64(part)/float64(max(whole, 1)))) }
