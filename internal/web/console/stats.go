package console

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/overview"
)

func (c *console) subjects(ctx context.Context, query url.Values) (page, error) {
	f := overview.SubjectFilter{Plan: query.Get("plan"), Status: query.Get("status"), Cursor: query.Get("cursor")}
	subjects, errList := c.Overseer.Subjects(ctx, f)
	revision, errCatalog := c.Ledger.Catalog(ctx)
	if err := cmp.Or(errList, errCatalog); err != nil {
		return page{}, err
	}
	return page{title: "Subjects", section: "subjects", body: subjectsView(subjects, f, names(revision.Plans))}, nil
}

func (c *console) stats(ctx context.Context, query url.Values) (page, error) {
	days := 30
	if query.Get("of") == "year" {
		days = 365
	}
	s, err := c.Overseer.Stats(ctx, days)
	return page{title: "Stats", section: "stats", body: statsView(s, trends(s, days), days > 30)}, err
}

func statusLabel[S ~string](status S) string {
	return capital(strings.NewReplacer("one_time", "one-time", "_", " ").Replace(string(status)))
}

// trend is one figure by day, as bars.
type trend struct {
	title string
	// grid labels the lines, from the top.
	grid []string
	// A bar with no pieces is a day that was not recorded.
	bars []bar
}

// trends returns the chart of paying subjects, and one for each currency.
func trends(s overview.Stats, days int) []trend {
	var currencies []string
	for _, d := range s.History {
		for _, a := range d.MRR {
			currencies = append(currencies, a.Currency)
		}
	}
	slices.Sort(currencies)
	all := []trend{newTrend(s, days, "Paying customers", func(d overview.Day) int64 { return d.Paying }, number[int64])}
	for _, currency := range slices.Compact(currencies) {
		amount := func(d overview.Day) int64 {
			if i := slices.IndexFunc(d.MRR, func(a overview.Amount) bool { return a.Currency == currency }); i >= 0 {
				return d.MRR[i].Amount
			}
			return 0
		}
		text := func(n int64) string {
			return strings.TrimSuffix(overview.Amount{Currency: currency, Amount: n}.String(), ".00")
		}
		all = append(all, newTrend(s, days, "Monthly recurring revenue in "+strings.ToUpper(currency), amount, text))
	}
	return all
}

// mostCharted keeps roundUp from overflowing.
const mostCharted = 1 << 59

func newTrend(s overview.Stats, days int, title string, of func(overview.Day) int64, text func(int64) string) trend {
	var top int64
	values := map[string]int64{}
	for _, d := range s.History {
		values[d.Date], top = of(d), max(top, of(d))
	}
	top = roundUp(min(top, mostCharted))
	t := trend{title: title, grid: []string{text(top), text(top / 2), text(0)}}
	step, markEvery := 1/float64(days), days/4
	for i := range days {
		date, left := s.CountedAt.UTC().AddDate(0, 0, i+1-days), float64(i)*step
		b := bar{label: date.Format("2 Jan"), marked: i%markEvery == markEvery/2, x: percent(left), middle: percent(left + step/2), width: percent(step)}
		b.summary = b.label + ", not recorded"
		if n, recorded := values[date.Format(time.DateOnly)]; recorded {
			// A zero gets a sliver too, which sets it apart from a day that is unknown.
			height := min(max(float64(n)/float64(top), leastHeight), 1)
			b.summary, b.pieces = b.label+", "+text(n), []piece{{"processed", percent(1 - height), percent(height)}}
			if days <= 30 {
				b.x, b.width = percent(left+step*0.16), percent(step*0.68)
			}
		}
		t.bars = append(t.bars, b)
	}
	return t
}

// longDate rewrites a date of the stats for people.
func longDate(date string) string {
	t, _ := time.Parse(time.DateOnly, date) // The stats wrote it in this form.
	return t.Format("2 Jan 2006")
}
