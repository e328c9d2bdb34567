package setup

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/paidup-dev/paidup/internal/provider"
)

//go:embed paidup.toml.tmpl
var configText string

var configTemplate = template.Must(template.New("").Funcs(template.FuncMap{"text": tomlText}).Parse(configText))

// draft is what the template shows.
type draft struct {
	Options
	Folder string
	Sample bool
	Plans  []*plan
}

type plan struct {
	Name    string
	Counted bool
	Offers  []offer
	// title is the name that the plan's products share.
	title string
}

type offer struct{ Name, ID, Title, NotOnSale string }

var (
	intervalWords = regexp.MustCompile(`\b((billed|paid|per) )?(month(ly)?|year(ly)?|annual(ly)?)\b`)
	punctuation   = regexp.MustCompile(`[^\p{L}\p{N}+]+`)
	notInAName    = regexp.MustCompile(`[^a-z0-9]+`)
)

// draftPlans makes one plan of the products whose names differ only in their
// interval. Those no longer on sale are included, since their buyers still pay.
func draftPlans(products []provider.Product) []*plan {
	// Products on sale choose first, so that the plain names are theirs.
	slices.SortStableFunc(products, func(a, b provider.Product) int { return cmp.Compare(a.NotOnSale, b.NotOnSale) })
	var plans []*plan
	names := map[string]bool{"free": true}
	for _, p := range products {
		title := intervalWords.ReplaceAllString(strings.ToLower(p.Name), "")
		title = strings.TrimSpace(punctuation.ReplaceAllString(title, " "))
		o := offer{cmp.Or(p.Interval.Offer(), slug(p.Interval.String())), p.ID, p.Name, p.NotOnSale}
		i := slices.IndexFunc(plans, func(other *plan) bool {
			return other.title == title && other.Counted == p.Counted() &&
				!slices.ContainsFunc(other.Offers, func(taken offer) bool { return taken.Name == o.Name })
		})
		if i < 0 {
			i, plans = len(plans), append(plans, &plan{Name: unused(names, slug(title)), Counted: p.Counted(), title: title})
		}
		plans[i].Offers = append(plans[i].Offers, o)
	}
	return plans
}

// slug returns a valid name for a plan or an offer, with room for a number after it.
func slug(title string) string {
	name := notInAName.ReplaceAllString(strings.ReplaceAll(title, "+", " plus "), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 48)], "-"), "plan")
}

func unused(taken map[string]bool, base string) string {
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	taken[name] = true
	return name
}

// tomlText quotes s so that it is one harmless line, as a value or in a comment.
func tomlText(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsGraphic(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\U%08X`, r)
		}
	}
	return `"` + b.String() + `"`
}
