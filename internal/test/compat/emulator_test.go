package compat

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
	"testing"
)

func TestTheEmulatorKeepsItsControls(t *testing.T) {
	s := loadSource(t, "/internal/sandbox/emulator")
	named := func(name string) types.Type { return s.Types.Scope().Lookup(name).Type() }
	var lines []string
	for node := range ast.Preorder(s.method(named("Emulator"), "addControls")) {
		call, ok := node.(*ast.CallExpr)
		if !ok || !strings.HasPrefix(types.ExprString(call.Fun), "mux.Handle") {
			continue
		}
		route := constant.StringVal(s.TypesInfo.Types[call.Args[0]].Value)
		lines = append(lines, route)
		for _, answer := range s.written(call.Args[1], map[string]int{"writeJSON": 3}) {
			lines = append(lines, shape(route+" answer ", answer)...)
		}
		if control, ok := call.Args[1].(*ast.CallExpr); ok {
			body := s.TypesInfo.TypeOf(control.Args[0]).(*types.Signature).Params().At(1).Type()
			lines = append(lines, slices.DeleteFunc(shape(route+" request ", body), func(line string) bool { return strings.HasSuffix(line, always) })...)
		}
	}
	// The words that a control takes are those of the tables in which it looks them up.
	for _, table := range s.TypesInfo.InitOrder {
		for node := range ast.Preorder(table.Rhs) {
			if word, ok := node.(ast.Expr); ok {
				for _, kind := range []string{"Action", "Mode"} {
					if v := s.TypesInfo.Types[word]; v.Value != nil && v.Type == named(kind) {
						lines = append(lines, strings.ToLower(kind)+" "+v.Value.String())
					}
				}
			}
		}
	}
	keepsItsLines(t, "emulator.txt", lines)
}
