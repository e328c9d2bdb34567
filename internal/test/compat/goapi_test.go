package compat

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	// The test cache sees imports, and not what a test loads.
	_ "github.com/paidup-dev/paidup/license"
	_ "github.com/paidup-dev/paidup/paiduptest"
)

const module = "github.com/paidup-dev/paidup"

// surface lists all that a program can name or reach, a line for each. A type behind
// an alias goes by that alias, so that it may move.
type surface struct {
	t     *testing.T
	lines []string
	names map[types.Type]string
	seen  map[*types.Named]bool
}

func TestTheGoAPIKeepsWhatItPromised(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, module, module+"/paiduptest", module+"/webhook", module+"/license")
	must(t, err)
	s := surface{t: t, names: map[types.Type]string{}, seen: map[*types.Named]bool{}}
	exported := map[string]types.Object{}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			t.Fatal(pkg.Errors)
		}
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				exported[pkg.Types.Name()+"."+name] = object
			}
		}
	}
	for name, object := range exported {
		if _, isType := object.(*types.TypeName); isType {
			s.names[types.Unalias(object.Type())] = name
		}
	}
	for name, object := range exported {
		s.object(name, object)
	}
	keepsItsLines(t, "go.txt", s.lines)
}

func (s *surface) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *surface) object(name string, object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		s.add("const %s %s = %s", name, s.spell(o.Type()), o.Val())
	case *types.TypeName:
		s.add("type %s", s.spell(o.Type()))
	default:
		s.add("%s %s", name, s.spell(o.Type()))
	}
}

// spell writes a type without the names of parameters, and lists those of ours in it.
func (s *surface) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return s.named(t)
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Map:
		return "map[" + s.spell(t.Key()) + "]" + s.spell(t.Elem())
	case *types.Signature:
		return fmt.Sprintf("func(%s%s) (%s)", s.spell(t.Params()), map[bool]string{true: "..."}[t.Variadic()], s.spell(t.Results()))
	case *types.Tuple:
		var all []string
		for v := range t.Variables() {
			all = append(all, s.spell(v.Type()))
		}
		return strings.Join(all, ", ")
	default:
		return t.String()
	}
}

func (s *surface) named(t *types.Named) string {
	name := cmp.Or(s.names[t], types.TypeString(t, (*types.Package).Name))
	if pkg := t.Obj().Pkg(); pkg == nil || !strings.HasPrefix(pkg.Path(), module) || s.seen[t] {
		return name
	}
	s.seen[t] = true
	if s.names[t] == "" {
		s.t.Errorf("a program can reach %s and cannot name it; export an alias, or hide it", name)
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for i := range fields.NumFields() {
			if f := fields.Field(i); f.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
				s.add("field %s.%s %s %q", name, f.Name(), s.spell(f.Type()), key)
			}
		}
	} else {
		s.add("type %s is %s", name, s.spell(t.Underlying()))
	}
	if types.Comparable(t) {
		s.add("type %s is comparable", name)
	}
	for _, receiver := range []types.Type{t, types.NewPointer(t)} {
		for m := range types.NewMethodSet(receiver).Methods() {
			if m.Obj().Exported() {
				s.add("method (%s) %s %s", s.spell(receiver), m.Obj().Name(), s.spell(m.Type()))
			}
		}
	}
	return name
}
