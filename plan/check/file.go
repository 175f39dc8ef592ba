package check

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan"
	"ultraplan/plan/text"
)

// file is the text of a cited file.
type file struct {
	path  string
	lines []string
	// private is set for a file of which no word may reach a report, since agents read those.
	private bool
	// The indexes are filled as they are needed.
	used    map[string][]int
	hashes  []string
	byHash  map[string][]int
	goNames map[string][]definition
}

// definition is where a name is defined, from its own line to the end of its body.
type definition struct {
	line, end int
	owner     string
}

// file reads a file once. It is nil for what cannot be read as text.
func (t *tree) file(p string) *file {
	f, ok := t.read[p]
	if !ok {
		if data, err := t.repo.ReadFile(p); err == nil {
			f = newFile(p, data)
		}
		if f != nil {
			f.private = t.repo.Private(p)
		}
		t.read[p] = f
	}
	return f
}

func newFile(p string, data []byte) *file {
	// Source in a legacy encoding still has its lines and its names.
	content := strings.ToValidUTF8(string(data), "?")
	if decoded, err := text.Decode(data); err == nil {
		content = decoded.Text
	} else if strings.Contains(content, "\x00") {
		return nil
	}
	f := &file{path: p, used: map[string][]int{}}
	if content != "" {
		f.lines = strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	}
	return f
}

// text is a line without its indentation, or "" if the file has no such line.
func (f *file) text(line int) string {
	if line < 1 || line > len(f.lines) {
		return ""
	}
	return strings.TrimSpace(f.lines[line-1])
}

// quote is a line as a report may show it.
func (f *file) quote(line int) string {
	if f.private {
		return "(not shown)"
	}
	return shown(f.text(line))
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordAt is the index of the first use of a name as a whole word, or -1.
func wordAt(line, name string) int {
	for from := 0; ; {
		i := strings.Index(line[from:], name)
		if i < 0 {
			return -1
		}
		before, _ := utf8.DecodeLastRuneInString(line[:from+i])
		after, _ := utf8.DecodeRuneInString(line[from+i+len(name):])
		if !inName(before) && !inName(after) {
			return from + i
		}
		from += i + len(name)
	}
}

// uses returns the lines that hold a name as a whole word.
func (f *file) uses(name string) []int {
	lines, ok := f.used[name]
	if !ok {
		for i, line := range f.lines {
			if wordAt(line, name) >= 0 {
				lines = append(lines, i+1)
			}
		}
		f.used[name] = lines
	}
	return lines
}

var commentLine = regexp.MustCompile(`^(?://|/\*|\*(?:\s|$)|#(?:\s|$)|-- )`)

// onlyInComments reports whether source code speaks of a name that it no longer has.
func (f *file) onlyInComments(name string) bool {
	return plan.IsSource(f.path) && !slices.ContainsFunc(f.uses(name), func(line int) bool { return !commentLine.MatchString(f.text(line)) })
}

// definition finds where the file defines a symbol: for its owner if that is known, and then nearest to a line.
func (f *file) definition(symbol plan.Symbol, near int) (definition, bool) {
	all := f.definitions(symbol.Name)
	if owned := slices.DeleteFunc(slices.Clone(all), func(d definition) bool { return d.owner != symbol.Owner }); len(owned) > 0 && symbol.Owner != "" {
		all = owned
	}
	if len(all) == 0 {
		return definition{}, false
	}
	return slices.MinFunc(all, func(a, b definition) int { return gap(a.line, a.end, near, near) - gap(b.line, b.end, near, near) }), true
}

// gap counts the lines between two ranges. It is 0 if they touch.
func gap(from, to, otherFrom, otherTo int) int { return max(0, from-otherTo, otherFrom-to) }

var (
	// A name is defined after a keyword, or as a method or function with a body, or by an assignment or as a field.
	afterKeyword  = regexp.MustCompile(`\b(?:function\*?|func|fn|fun|def|defp|defmodule|sub|class|struct|enum|union|trait|interface|protocol|record|object|type|typealias|typedef|module|mod|namespace|const|let|var|val|static|define|macro_rules!|message|service|rpc|model|(?i:table|view|function|index|if not exists))\s+(?:mut\s+|self\.|\([^)]*\)\s*|\w+\.)?["$]?$`)
	afterType     = regexp.MustCompile(`^\s*(?:[\w<>\[\],.?*&:@]+\s+)*[*&#]?(?:\w+::)?$`)
	statement     = regexp.MustCompile(`\b(?:return|await|new|throw|else|yield|if|while|for|in|case|import|from|use|assert|raise|go|defer)\b`)
	signature     = regexp.MustCompile(`^\s*(?:<.*>)?\(.*(?:\{\s*\}?|\) *=>.*|\) *(?:const|throws .*))\s*$|^\s*\{ *get\b`)
	openSignature = regexp.MustCompile(`^\s*(?:<.*>)?\(`)
	assigned      = regexp.MustCompile(`^\s*(?:\??:[^:]|=[^=]|:=)`)
)

func (f *file) definitions(name string) []definition {
	if len(f.uses(name)) == 0 {
		return nil
	}
	if path.Ext(f.path) == ".go" {
		if f.goNames == nil {
			f.goNames = goDefinitions(strings.Join(f.lines, "\n"))
		}
		if len(f.goNames) > 0 {
			return f.goNames[name]
		}
	}
	var declared, set []definition
	for _, n := range f.uses(name) {
		line := f.lines[n-1]
		if len(line) > maxLine || commentLine.MatchString(f.text(n)) {
			continue
		}
		i := wordAt(line, name)
		before, after := line[:i], line[i+len(name):]
		leads := afterType.MatchString(before) && !statement.MatchString(before)
		typed := strings.TrimSpace(before) != ""
		switch {
		case afterKeyword.MatchString(before) && !strings.HasPrefix(f.text(n), "import "), leads && (signature.MatchString(after) || typed && openSignature.MatchString(after)):
			declared = append(declared, definition{line: n, end: f.blockEnd(n)})
		case leads && assigned.MatchString(after):
			set = append(set, definition{line: n, end: f.blockEnd(n)})
		}
	}
	if len(declared) > 0 {
		return declared
	}
	return set
}

// maxLine passes over minified code.
const maxLine = 1000

// blockEnd finds, by indentation, the last line of what a line opens.
func (f *file) blockEnd(start int) int {
	indent := func(n int) int { return len(f.lines[n-1]) - len(strings.TrimLeft(f.lines[n-1], " \t")) }
	end := start
	for n := start + 1; n <= len(f.lines); n++ {
		line := f.text(n)
		if line == "" {
			continue
		}
		if indent(n) < indent(start) || indent(n) == indent(start) && !strings.ContainsAny(line[:1], "{})]>") && line != "end" && line != "where" {
			break
		}
		end = n
	}
	return end
}

// goDefinitions indexes the functions, methods, types, fields, constants and variables of Go source.
func goDefinitions(source string) map[string][]definition {
	positions, names := token.NewFileSet(), map[string][]definition{}
	// A file with a syntax error still yields the declarations around it.
	parsed, _ := parser.ParseFile(positions, "", source, parser.SkipObjectResolution)
	add := func(whole ast.Node, owner string, idents ...*ast.Ident) {
		for _, ident := range idents {
			line := func(p token.Pos) int { return positions.PositionFor(p, false).Line }
			names[ident.Name] = append(names[ident.Name], definition{line(ident.Pos()), max(line(ident.Pos()), line(whole.End())), owner})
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
