package code

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// Definition is where a name is defined, from its own line to the end of its body.
type Definition struct {
	Line, End int
	Owner     string
}

var (
	// A name is defined after a keyword, or as a method or function with a body, or by an assignment or as a field.
	afterKeyword  = text.NewPattern(`\b(?:function\*?|func|fn|fun|def|defp|defmodule|sub|class|struct|enum|union|trait|interface|protocol|record|object|type|typealias|typedef|module|mod|namespace|const|let|var|val|static|define|macro_rules!|message|service|rpc|model|(?i:table|view|function|index|if not exists))\s+(?:mut\s+|self\.|\([^)]*\)\s*|\w+\.)?["$]?$`)
	afterType     = text.NewPattern(`^\s*(?:[\w<>\[\],.?*&:@]+\s+)*[*&#]?(?:\w+::)?$`)
	statement     = text.NewPattern(`\b(?:return|await|new|throw|else|yield|if|while|for|in|case|import|from|use|assert|raise|go|defer)\b`)
	signature     = text.NewPattern(`^\s*(?:<.*>)?\(.*(?:\{\s*\}?|\) *=>.*|\) *(?:const|throws .*))\s*$|^\s*\{ *get\b`)
	openSignature = text.NewPattern(`^\s*(?:<.*>)?\(`)
	assigned      = text.NewPattern(`^\s*(?:\??:[^:]|=[^=]|:=)`)
)

// Definitions finds where a name is declared, or else where it is assigned.
func (f *Source) Definitions(name string) []Definition {
	if len(f.Uses(name)) == 0 {
		return nil
	}
	if path.Ext(f.Path) == ".go" && f.size <= maxParsed {
		if f.goNames == nil {
			f.goNames = goDefinitions(strings.Join(f.Lines, "\n"))
		}
		if len(f.goNames) > 0 {
			return f.goNames[name]
		}
	}
	var declared, set []Definition
	for _, n := range f.Uses(name) {
		line := f.Lines[n-1]
		if len(line) > MaxLine || IsComment(f.Text(n)) {
			continue
		}
		i := WordAt(line, name)
		before, after := line[:i], line[i+len(name):]
		switch {
		case declares(before, after):
			declared = append(declared, Definition{Line: n, End: f.BlockEnd(n)})
		case leads(before) && assigned().MatchString(after):
			set = append(set, Definition{Line: n, End: f.BlockEnd(n)})
		}
	}
	if len(declared) > 0 {
		return declared
	}
	return set
}

// declares reports whether a name is declared between these two parts of its line.
func declares(before, after string) bool {
	start := strings.TrimSpace(before)
	if afterKeyword().MatchString(before) && !strings.HasPrefix(start+" ", "import ") {
		return true
	}
	typedFunction := start != "" && openSignature().MatchString(after)
	return (typedFunction || signature().MatchString(after)) && leads(before)
}

// leads reports whether only modifiers and a type stand before a name.
func leads(before string) bool {
	return afterType().MatchString(before) && !statement().MatchString(before)
}

// maxParsed bounds the Go files that are parsed, since their tree takes 25 times their size. Larger ones
// are read by patterns.
const maxParsed = 1 << 20

// MaxLine passes over minified code.
const MaxLine = 1000

// BlockEnd finds, by indentation, the last line of what a line opens.
func (f *Source) BlockEnd(start int) int {
	indent := func(n int) int { return len(f.Lines[n-1]) - len(strings.TrimLeft(f.Lines[n-1], " \t")) }
	end := f.stringEnd(start)
	for n := end + 1; n <= len(f.Lines); n++ {
		line := f.Text(n)
		if line == "" || (indent(n) == 0 && IsComment(line)) {
			continue
		}
		belongs := strings.ContainsAny(line[:1], "{})]>") || line == "end" || line == "where"
		if indent(n) < indent(start) || (indent(n) == indent(start) && !belongs) {
			break
		}
		n = f.stringEnd(n)
		end = n
	}
	return end
}

// opensString finds, as its group, the quotes of a string that a line leaves open.
var opensString = text.NewPattern("[=(,] ?\\w*(\"\"\"|`)[^\"`]*$")

// opensHereDocument finds, after <<, the word that ends one.
var opensHereDocument = text.NewPattern(`^[-~]? ?['"]?([A-Z]\w*)`)

// stringEnd is the line that closes a string which a line leaves open, or else that line.
func (f *Source) stringEnd(line int) int {
	_, afterArrows, _ := strings.Cut(f.Text(line), "<<")
	if word := opensHereDocument().FindStringSubmatch(afterArrows); word != nil {
		return line + 1 + slices.IndexFunc(f.Lines[line:], func(later string) bool { return strings.TrimSpace(later) == word[1] })
	}
	if !strings.ContainsAny(f.Text(line), "\"`") {
		return line
	}
	opened := opensString().FindStringSubmatch(f.Text(line))
	if opened == nil || strings.Count(f.Text(line), opened[1])%2 == 0 {
		return line
	}
	return line + 1 + slices.IndexFunc(f.Lines[line:], func(later string) bool { return strings.Contains(later, opened[1]) })
}

// goDefinitions indexes the functions, methods, types, fields, constants and variables of Go source.
func goDefinitions(source string) map[string][]Definition {
	positions, names := token.NewFileSet(), map[string][]Definition{}
	// A file with a syntax error still yields the declarations around it.
	parsed, _ := parser.ParseFile(positions, "", source, parser.SkipObjectResolution)
	add := func(whole ast.Node, owner string, idents ...*ast.Ident) {
		for _, ident := range idents {
			line := func(p token.Pos) int { return positions.PositionFor(p, false).Line }
			names[ident.Name] = append(names[ident.Name],
				Definition{line(ident.Pos()), max(line(ident.Pos()), line(whole.End())), owner})
		}
	}
	ast.Inspect(parsed, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			add(n, receiver(n), n.Name)
			return false
		case *ast.ValueSpec:
			add(n, "", n.Names...)
			return false
		case *ast.TypeSpec:
			add(n, "", n.Name)
			for member := range ast.Preorder(n.Type) {
				if field, ok := member.(*ast.Field); ok {
					add(field, n.Name.Name, field.Names...)
				}
			}
			return false
		}
		return true
	})
	return names
}

func receiver(fn *ast.FuncDecl) string {
	if fn.Recv != nil && len(fn.Recv.List) > 0 {
		for n := range ast.Preorder(fn.Recv.List[0].Type) {
			if ident, ok := n.(*ast.Ident); ok {
				return ident.Name
			}
		}
	}
	return ""
}

// Span is a range of lines, counted from 1.
type Span struct{ First, Last int }

// Defining gives the lines of each definition of a name, with the comment above it.
func (f *Source) Defining(name string) (spans []Span) {
	for _, found := range f.Definitions(name) {
		first := found.Line
		for first > 1 && IsComment(f.Text(first-1)) {
			first--
		}
		spans = append(spans, Span{First: first, Last: found.End})
	}
	return spans
}
