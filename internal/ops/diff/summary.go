package diff

import (
	"cmp"
	"slices"
	"time"
)

// Summary counts what a comparison found.
type Summary struct {
	At time.Time `json:"at"`
	// Subjects were compared, and Differing of them differ, each with one effect.
	Subjects  int            `json:"subjects"`
	Differing int            `json:"differing"`
	Effects   map[Effect]int `json:"effects"`
	// Plans and Features count subjects by what differs.
	Plans    map[Effect]int            `json:"plans"`
	Features map[string]map[Effect]int `json:"features"`
	// Unowned counts the purchases that would give access if they had a subject.
	Unowned int `json:"unowned"`

	Catalog *CatalogSummary `json:"catalog,omitempty"`
	Table   *TableSummary   `json:"file,omitempty"`
}

// CatalogSummary is what an edit does, beyond the subjects' features now.
type CatalogSummary struct {
	// EveryoneElse is what differs for a subject that was never seen.
	EveryoneElse []Item    `json:"everyone_else"`
	Mappings     []Mapping `json:"mappings"`
	// Types are the features that get another type, or that reset at other times.
	Types []Item `json:"types,omitempty"`
	// InactiveHolders counts those who are active now, and would not be.
	InactiveHolders int64 `json:"inactive_holders,omitempty"`
	// Moved counts the running purchases that an edit of license gives another subject, or none.
	Moved int `json:"moved,omitempty"`
	// VoidGrants counts the running grants of a plan or feature that is dropped.
	VoidGrants int `json:"void_grants"`
	// EndSooner and EndLater count the purchases that give access either way, but
	// that the clock would end at another time.
	EndSooner int `json:"end_sooner"`
	EndLater  int `json:"end_later"`
}

// Mapping counts the running purchases of a product whose plan differs. An empty
// plan means that none names it.
type Mapping struct {
	Connection string `json:"connection"`
	Product    string `json:"product"`
	Before     string `json:"before"`
	After      string `json:"after"`
	Purchases  int    `json:"purchases"`
}

// TableSummary says how the application's table was read.
type TableSummary struct {
	// Limits have a column. Ignored are the columns that were not compared.
	Limits  []string `json:"limits"`
	Ignored []string `json:"ignored"`
	// UnknownPlans has the first few names that the catalog lacks.
	UnknownPlans []string `json:"unknown_plans"`
	// These count the differing subjects that one side does not know.
	OnlyInFile   int `json:"only_in_file"`
	OnlyInPaidup int `json:"only_in_paidup"`
}

func newSummary(c *Comparison, now time.Time) Summary {
	s := Summary{At: now, Effects: map[Effect]int{}, Plans: map[Effect]int{}, Features: map[string]map[Effect]int{}}
	if c.Edited != nil {
		s.Catalog = &CatalogSummary{EveryoneElse: []Item{}, Mappings: []Mapping{}, Types: retyped(c.Current, c.Edited)}
	}
	if c.Table != nil {
		s.Table = new(c.Table.summary)
	}
	return s
}

// Differs reports whether the two sides differ. Against a table only subjects
// count, since the edit may be just what makes them agree.
func (s Summary) Differs() bool {
	return s.Differing > 0 || s.Table == nil && s.Catalog != nil && len(s.Catalog.EveryoneElse)+len(s.Catalog.Mappings)+len(s.Catalog.Types)+s.Catalog.Moved+s.Catalog.VoidGrants > 0
}

func (s *Summary) count(d Difference) {
	s.Differing++
	s.Effects[d.Effect]++
	for _, item := range d.Items {
		switch {
		case item.Feature == "":
			s.Plans[item.Effect]++
		case s.Features[item.Name()] == nil:
			s.Features[item.Name()] = map[Effect]int{item.Effect: 1}
		default:
			s.Features[item.Name()][item.Effect]++
		}
	}
}

func (s *CatalogSummary) countMapping(m Mapping) {
	i := slices.IndexFunc(s.Mappings, func(counted Mapping) bool {
		counted.Purchases = 0
		return counted == m
	})
	if i < 0 {
		i, s.Mappings = len(s.Mappings), append(s.Mappings, m)
	}
	s.Mappings[i].Purchases++
}

func (s *Summary) sort() {
	if s.Catalog != nil {
		slices.SortStableFunc(s.Catalog.Mappings, func(a, b Mapping) int {
			return cmp.Or(cmp.Compare(a.Connection, b.Connection), cmp.Compare(a.Product, b.Product))
		})
	}
}
