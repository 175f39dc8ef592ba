package style

import (
	"go/ast"
	"go/types"
	"maps"
	"path"
	"strings"
	"testing"
)

// countMethods gives how many are declared on each type, as folder.Type.
func countMethods(files map[string]*ast.File) map[string]int {
	counts := map[string]int{}
	for name, file := range files {
		for _, declared := range file.Decls {
			if method, ok := declared.(*ast.FuncDecl); ok && method.Recv != nil {
				receiver, _, _ := strings.Cut(types.ExprString(method.Recv.List[0].Type), "[")
				counts[path.Dir(name)+"."+strings.TrimPrefix(receiver, "*")]++
			}
		}
	}
	return counts
}

func TestMethodsAreCountedAcrossFiles(t *testing.T) {
	got := countMethods(map[string]*ast.File{
		"a/one.go": parse(t, "one.go", "package a\nfunc (T) A() {}\nfunc (g *G[K]) A() {}\nfunc F() {}"),
		"a/two.go": parse(t, "two.go", "package a\nfunc (t *T) B() {}"),
	})
	if want := map[string]int{"a.T": 2, "a.G": 1}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoTypeHasMoreThan60Methods(t *testing.T) {
	for name, count := range countMethods(sources(t)) {
		if count > 60 {
			t.Errorf("%s has %d methods; give one of its jobs to a type of its own", name, count)
		}
	}
}
