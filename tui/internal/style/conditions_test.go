// Package style holds the source to the rules of writing that no linter knows.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

var positions = token.NewFileSet()

func parse(t *testing.T, name, source string) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// sources gives every Go file of the project, by its path.
func sources(t *testing.T) map[string]*ast.File {
	t.Helper()
	root, files := os.DirFS("../../.."), map[string]*ast.File{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		source, err := fs.ReadFile(root, name)
		files[name] = parse(t, name, string(source))
		return err
	})
	if err != nil || files["main.go"] == nil {
		t.Fatalf("the source was not read from its root: %v", err)
	}
	return files
}

// unbracketed gives the place of each && that stands beside an || without brackets.
func unbracketed(file *ast.File) (places []token.Position) {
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
		if got := unbracketed(parse(t, "a.go", "package a\nvar _ = "+condition)); len(got) != want {
			t.Errorf("%s: found %v, want %d", condition, got, want)
		}
	}
}

func TestNoConditionMixesAndWithOrWithoutBrackets(t *testing.T) {
	for _, file := range sources(t) {
		for _, place := range unbracketed(file) {
			t.Errorf("%s: && stands beside || without brackets; name that part, or bracket it", place)
		}
	}
}
