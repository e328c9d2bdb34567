package doctor

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/provider"
)

//go:embed paidup.toml.tmpl
var configText string

var configTemplate = template.Must(template.New("").Funcs(template.FuncMap{"text": tomlText, "comment": comment}).Parse(configText))

// draft is what the template shows.
type draft struct {
	InitOptions
	Folder string
	Sample bool
	// StoreKeys are the emulator's.
	StoreKeys []config.StoreKey
	Plans     []*plan
	// LeftOut are not on sale, and have no successor that is.
	LeftOut []provider.Product
}

type plan struct {
	Name    string
	Counted bool
	Offers  []*offer
	// title is the name that the plan's products share.
	title string
}

// offer holds the product to sell, and then any retired ones.
type offer struct {
	Name     string
	Products []provider.Product
}

var (
	intervalWords = regexp.MustCompile(`\b((billed|paid|per) )?(month(ly)?|year(ly)?|annual(ly)?)\b`)
	punctuation   = regexp.MustCompile(`[^\p{L}\p{N}+]+`)
	notInAName    = regexp.MustCompile(`[^a-z0-9]+`)
)

// addPlans makes one plan of the products whose names differ only in their interval.
func (d *draft) addPlans(products []provider.Product) {
	// Products on sale go first, so that a retired one finds its successor.
	slices.SortStableFunc(products, func(a, b provider.Product) int { return cmp.Compare(a.NotOnSale, b.NotOnSale) })
	names := map[string]bool{"free": true}
	for _, p := range products {
		title := intervalWords.ReplaceAllString(strings.ToLower(p.Name), "")
		title = strings.TrimSpace(punctuation.ReplaceAllString(title, " "))
		name := cmp.Or(p.Interval.Offer(), slug(p.Interval.String()))
		retired := p.NotOnSale != ""
		// A retired product joins an offer, and one on sale needs an offer of its own.
		i := slices.IndexFunc(d.Plans, func(other *plan) bool {
			return other.title == title && other.Counted == p.Counted() && (other.offer(name) != nil) == retired
		})
		switch {
		case retired && i < 0:
			d.LeftOut = append(d.LeftOut, p)
		case retired:
			o := d.Plans[i].offer(name)
			o.Products = append(o.Products, p)
		case i < 0:
			d.Plans = append(d.Plans, &plan{unused(names, slug(title)), p.Counted(), []*offer{{name, []provider.Product{p}}}, title})
		default:
			d.Plans[i].Offers = append(d.Plans[i].Offers, &offer{name, []provider.Product{p}})
		}
	}
}

func (p *plan) offer(name string) *offer {
	for _, o := range p.Offers {
		if o.Name == name {
			return o
		}
	}
	return nil
}

// MayBeFee reports whether an offer is the one-time price of a product that also recurs.
func (p *plan) MayBeFee(o *offer) bool {
	once := o.Products[0]
	return once.Group != "" && once.Interval == provider.Interval{} &&
		slices.ContainsFunc(p.Offers, func(other *offer) bool { return other != o && other.Products[0].Group == once.Group })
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

// comment has each line of a text begin with a #.
func comment(text string) string {
	return strings.ReplaceAll("# "+strings.ReplaceAll(text, "\n", "\n# "), "# \n", "#\n")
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
