// Package style holds the source to the rules of writing that no linter knows.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// unbracketed gives the place of each && that stands beside an || without brackets.
func unbracketed(t *testing.T, name string, source any) (places []token.Position) {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		or, ok := node.(*ast.BinaryExpr)
		if !ok || or.Op != token.LOR {
			continue
		}
		for _, side := range []ast.Expr{or.X, or.Y} {
			if and, ok := side.(*ast.BinaryExpr); ok && and.Op == token.LAND {
				places = append(places, positions.Position(and.OpPos))
			}
		}
	}
	return places
}

func TestMixedConditionsAreFound(t *testing.T) {
	for condition, want := range map[string]int{
		"a && b || c": 1, "a || b || f(c && d || e && g)": 2, "(a && b) || c": 0, "a && (b || c)": 0, "a || f(b && c)": 0,
	} {
		if got := unbracketed(t, "a.go", "package a\nvar _ = "+condition); len(got) != want {
			t.Errorf("%s: found %v, want %d", condition, got, want)
		}
	}
}

func TestNoConditionMixesAndWithOrWithoutBrackets(t *testing.T) {
	const root = "../../.."
	sawMain := false
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir
		case filepath.Ext(path) == ".go":
			sawMain = sawMain || path == filepath.Join(root, "main.go")
			for _, place := range unbracketed(t, path, nil) {
				t.Errorf("%s: && stands beside || without brackets; name that part, or bracket it", place)
			}
		}
		return nil
	})
	if err != nil || !sawMain {
		t.Fatalf("the source was not read from its root: %v", err)
	}
}
