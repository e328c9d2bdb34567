package compat

import (
	"cmp"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// source is a package whose JSON is read from its types. A sample would lack the fields that it left empty.
type source struct {
	*packages.Package
	bodies map[types.Object]*ast.FuncDecl
}

func loadSource(t *testing.T, path string) source {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo}, module+path)
	if must(t, err); len(loaded[0].Errors) > 0 {
		t.Fatal(loaded[0].Errors)
	}
	s := source{loaded[0], map[types.Object]*ast.FuncDecl{}}
	for _, file := range s.Syntax {
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok {
				s.bodies[s.TypesInfo.Defs[f.Name]] = f
			}
		}
	}
	return s
}

// method returns the declaration of a type's method, or nil.
func (s source) method(of types.Type, name string) *ast.FuncDecl {
	found, _, _ := types.LookupFieldOrMethod(of, true, s.Types, name)
	return s.bodies[found]
}

// written returns the types that some code, or what it uses in the package, gives to a writer of
// JSON. writers holds the place of that argument, by the function's name.
func (s source) written(code ast.Node, writers map[string]int) (all []types.Type) {
	for todo, i := []ast.Node{code}, 0; i < len(todo); i++ {
		for node := range ast.Preorder(todo[i]) {
			switch n := node.(type) {
			case *ast.CallExpr:
				called := types.ExprString(n.Fun)
				if place, ok := writers[called[strings.LastIndex(called, ".")+1:]]; ok {
					all = append(all, s.TypesInfo.TypeOf(n.Args[place]))
				}
			case *ast.Ident:
				_, isWriter := writers[n.Name]
				if f, ok := s.TypesInfo.Uses[n].(*types.Func); ok && !isWriter {
					if body := s.bodies[f.Origin()]; body != nil && !slices.Contains(todo, ast.Node(body)) {
						todo = append(todo, body)
					}
				}
			}
		}
	}
	return slices.DeleteFunc(all, types.IsInterface)
}

// shape lists the JSON of a type, a line for each fact. Fields may be added, and so may "always".
func shape(at string, t types.Type, within ...types.Type) []string {
	has := func(method string) bool {
		found, _, _ := types.LookupFieldOrMethod(t, true, nil, method)
		return found != nil
	}
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return shape(at, p.Elem(), within...)
	}
	switch {
	case t.String() == "time.Time":
		return []string{at + " is a time"}
	case has("MarshalJSON") || types.IsInterface(t) || slices.Contains(within, t):
		return []string{at}
	case has("MarshalText"):
		return []string{at + " is a string"}
	}
	within = append(slices.Clip(within), t)
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return fields(at, u, within)
	case *types.Slice:
		return shape(at+"[]", u.Elem(), within...)
	case *types.Map:
		return shape(at+".*", u.Elem(), within...)
	case *types.Basic:
		kinds := map[types.BasicInfo]string{types.IsBoolean: "a boolean", types.IsInteger: "an integer", types.IsFloat: "a number", types.IsString: "a string"}
		return []string{at + " is " + kinds[u.Info()&^types.IsUnsigned]}
	default:
		return []string{at}
	}
}

func fields(at string, s *types.Struct, within []types.Type) (lines []string) {
	for i := range s.NumFields() {
		f := s.Field(i)
		key, options, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
		switch _, nullable := f.Type().(*types.Pointer); {
		case f.Embedded() && key == "":
			lines = append(lines, shape(at, f.Type(), within...)...)
		case f.Exported() && key != "-":
			place := at + "." + cmp.Or(key, f.Name())
			lines = append(lines, shape(place, f.Type(), within...)...)
			if !nullable && !strings.Contains(options, "omit") {
				lines = append(lines, place+always)
			}
		}
	}
	return lines
}

const always = " is always there"
