package instruct

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// document is one file of instructions.
type document struct {
	file, text string
	usersOwn   bool
	paths      []string // if any, it holds only once a file that matches one is read
	base       string   // where those start
}

var (
	frontMatter = text.NewPattern(`(?s)\A---[ \t]*\n(.*?\n)?---[ \t]*(\n|\z)`)
	// bareGlob is a value that YAML would take for an alias or a map.
	bareGlob = text.NewPattern(`(?m)^(\s*(?:-|paths:)[ \t]+)([*{].*?)\s*$`)
	// listedGlob is an item of a list with commas, which may hold more of them in braces.
	listedGlob = text.NewPattern(`(?:\{[^}]*\}|[^,])+`)
	comment    = text.NewPattern(`(?s)<!--.*?-->`)
	reference  = text.NewPattern(`(?:^|[\s*])@((?:\\ |[^\s#*])+)`)
)

// parse takes the front matter and the comments out of the text, and gives the
// files that it imports. Nothing in code is an import.
func (d *document) parse() (imports []string) {
	if match := frontMatter().FindStringSubmatch(d.text); match != nil {
		d.text = d.text[len(match[0]):]
		d.paths = scopeOf(match[1])
	}
	content := []byte(d.text)
	prose := slices.Clone(content)
	blank := func(part source.Segment) { copy(prose[part.Start:part.Stop], strings.Repeat(" ", part.Len())) }
	var comments []string
	root := goldmark.DefaultParser().Parse(source.NewReader(content))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			for _, line := range node.Lines().Sliced(0, node.Lines().Len()) {
				line.Padding = 0
				blank(line)
			}
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				blank(source.NewSegment(node.Segment.Start, node.Segment.Stop))
			}
		case *ast.HTMLBlock:
			if node.HTMLBlockType == ast.HTMLBlockType2 && node.Lines().Len() > 0 {
				comments = append(comments, comment().FindString(d.text[node.Lines().At(0).Start:]))
			}
		}
		return ast.WalkContinue, nil
	})
	for _, each := range comments {
		d.text = strings.Replace(d.text, each, "", 1)
	}
	for _, match := range reference().FindAllSubmatch(comment().ReplaceAll(prose, nil), -1) {
		imports = append(imports, strings.ReplaceAll(string(match[1]), `\ `, " "))
	}
	return imports
}

// scopeOf reads the paths of front matter: a list, or one string with commas. With
// none, or with one that matches all, the file always holds.
func scopeOf(header string) (paths []string) {
	var fields struct{ Paths yaml.Node }
	_ = yaml.Unmarshal([]byte(bareGlob().ReplaceAllString(header, `$1"$2"`)), &fields) // broken, it names no path
	for _, value := range append(fields.Paths.Content, &fields.Paths) {
		for _, glob := range listedGlob().FindAllString(value.Value, -1) {
			paths = append(paths, strings.TrimSpace(glob))
		}
	}
	if slices.Contains(paths, "**") {
		return nil
	}
	return paths
}

// covers reads the document's paths as .gitignore does.
func (d document) covers(file string) bool {
	relative, inside := disk.Within(d.base, file)
	return inside && slices.ContainsFunc(d.paths, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		return matchesAny([]string{glob, glob + "/**"}, relative)
	})
}

func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := doublestar.Match(glob, filepath.ToSlash(path))
		return matched
	})
}
