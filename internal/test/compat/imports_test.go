package compat

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// layers returns the packages in the order of the architecture page's table.
func layers(t *testing.T) (names []string) {
	rows := regexp.MustCompile("(?m)^\\| (`[^|]*)\\|").FindAllSubmatch(read(t, "../../../docs/architecture.md"), -1)
	for _, row := range rows {
		for _, name := range regexp.MustCompile("`(?:internal/)?([^`]+)`").FindAllSubmatch(row[1], -1) {
			names = append(names, string(name[1]))
		}
	}
	return names
}

func TestImportsPointDownTheArchitecturesTable(t *testing.T) {
	table := layers(t)
	short := func(pkg string) string {
		if pkg == module {
			return "paidup"
		}
		return strings.TrimPrefix(strings.TrimPrefix(pkg, module+"/"), "internal/")
	}
	// A package that the table does not name has its parent's place.
	place := func(name string) int {
		for ; name != "."; name = path.Dir(name) {
			if i := slices.Index(table, name); i >= 0 {
				return i
			}
		}
		return -1
	}
	adapter := regexp.MustCompile(`^provider/[a-z]+$`)

	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports}, module+"/...")
	must(t, err)
	for _, pkg := range loaded {
		name := short(pkg.PkgPath)
		if place(name) < 0 {
			t.Errorf("docs/architecture.md does not list %s", name)
		}
		for imported := range pkg.Imports {
			to := short(imported)
			switch standard := !strings.Contains(strings.Split(imported, "/")[0], "."); {
			case standard:
			case name == "webhook":
				t.Errorf("webhook imports %s, and must need only the standard library", imported)
			case !strings.HasPrefix(imported, module):
			case place(to) < place(name):
				t.Errorf("%s imports %s, which is above it", name, to)
			case adapter.MatchString(to) && place(name) > slices.Index(table, "app") && place(name) != place(to):
				t.Errorf("%s imports %s, and so would know one provider from another", name, to)
			}
		}
	}
}
