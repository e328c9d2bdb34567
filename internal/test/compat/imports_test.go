package compat

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// layers are the top folders. A package imports only from its own and from earlier ones.
var layers = []string{
	"webhook", "license", "core", "config", "store", "jobs", "provider", "ledger", "intake", "checkout", "usage", "outbound", "ops", "web", "app",
	"paidup", "sandbox", "paiduptest", "cli", "cmd", "test", "tools", "clients", "examples",
}

// placeOf returns a package's path below the module or "internal", and its top folder.
func placeOf(pkg string) (name, layer string) {
	name = strings.TrimPrefix(strings.TrimPrefix(pkg, module+"/"), "internal/")
	if pkg == module {
		name = "paidup"
	}
	layer, _, _ = strings.Cut(name, "/")
	return name, layer
}

func TestImportsPointDownTheTree(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports}, module+"/...")
	must(t, err)
	for _, pkg := range loaded {
		name, layer := placeOf(pkg.PkgPath)
		if !slices.Contains(layers, layer) {
			t.Errorf("%s is in no layer; move it into one, or list its folder here", name)
		}
		for imported := range pkg.Imports {
			to, toLayer := placeOf(imported)
			switch standard := !strings.Contains(strings.Split(imported, "/")[0], "."); {
			case standard:
			case name == "webhook":
				t.Errorf("webhook imports %s, and must need only the standard library", imported)
			case name == "license" && imported != "github.com/go-jose/go-jose/v4":
				t.Errorf("license imports %s, and must need only go-jose, since it is built into buyers' programs", imported)
			case !strings.HasPrefix(imported, module):
			case slices.Index(layers, toLayer) > slices.Index(layers, layer):
				t.Errorf("%s imports %s, which is above it", name, to)
			case strings.HasPrefix(to, "provider/") && name != "app" && slices.Index(layers, layer) <= slices.Index(layers, "app"):
				t.Errorf("%s imports %s, and so would know one provider from another", name, to)
			}
		}
	}
}
