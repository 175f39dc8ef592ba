package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/agent"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

const maxMatchLine = 300

type grepArguments struct {
	Pattern      string `json:"pattern" jsonschema:"a regular expression in RE2 syntax, matched against each line"`
	Path         string `json:"path,omitempty" jsonschema:"the file or folder to search; by default the repository's root"`
	Glob         string `json:"glob,omitempty" jsonschema:"search only the files that match, such as *.{ts,tsx}, src/** or !*_test.go"`
	Type         string `json:"type,omitempty" jsonschema:"search only the files of a language, such as go, py or ts"`
	OutputMode   string `json:"output_mode,omitempty" jsonschema:"content (the default) gives path:line:text; or files_with_matches, or count"`
	IgnoreCase   bool   `json:"ignore_case,omitempty"`
	Multiline    bool   `json:"multiline,omitempty" jsonschema:"let a match span lines, and . match a line end"`
	OnlyMatching bool   `json:"only_matching,omitempty" jsonschema:"show each match in place of its line"`
	LineNumbers  *bool  `json:"line_numbers,omitempty" jsonschema:"true by default"`
	Context      int    `json:"context,omitempty" jsonschema:"how many lines to show around each match"`
	Before       int    `json:"before,omitempty"`
	After        int    `json:"after,omitempty"`
	page
}

func (b *Box) grepTool() Tool {
	return newTool(b, "Grep", "Search the contents of text files. "+leftOut, b.grep)
}

func (b *Box) grep(ctx context.Context, call agent.Call, arguments grepArguments) (string, error) {
	search, err := newSearch(arguments)
	if err != nil {
		return "", err
	}
	dir, names, err := b.files(ctx, call.Path)
	if err != nil {
		return "", err
	}
	named := !disk.IsFolder(call.Path) // then this very file has been judged
	var files []string
	for _, name := range names {
		if file := filepath.Join(dir, name); named || search.covers(name, b.show(file)) {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return "No file fits the path, the glob and the type, so nothing was searched. " + leftOut, nil
	}
	mask := b.Mask()
	found := arguments.list(searchAll(ctx, files, func(file string) []string {
		content, err := loadText(file)
		switch {
		case errors.Is(err, errNotText) && !named && !code.IsCodeExtension(filepath.Ext(file)):
		case err == nil && !search.expression.MatchString(content):
		case !named && !b.searchable(file):
		case err != nil:
			return []string{fmt.Sprintf("[not searched: %v]", err)}
		default:
			return search.results(b.show(file), mask.Text(content)) // a part of a secret would no longer be known
		}
		return nil
	}))
	if found == noMatch {
		found += search.hint()
	}
	return found, ctx.Err()
}

// search is the arguments of a Grep, once they are checked.
type search struct {
	grepArguments
	expression       *regexp.Regexp
	wanted, unwanted []string // globs
}

// extensions are those of the languages whose name is not their only one.
var extensions = map[string]string{
	"js": "js,jsx,mjs,cjs,vue", "javascript": "js,jsx,mjs,cjs,vue", "ts": "ts,tsx,mts,cts", "typescript": "ts,tsx,mts,cts",
	"py": "py,pyi", "python": "py,pyi", "rust": "rs", "ruby": "rb", "c": "c,h", "cpp": "cpp,cc,cxx,hpp,hh,h", "csharp": "cs",
	"kotlin": "kt,kts", "markdown": "md,mdx", "md": "md,mdx", "yaml": "yaml,yml", "sh": "sh,bash,zsh", "html": "html,htm",
	"css": "css,scss", "elixir": "ex,exs", "haskell": "hs", "protobuf": "proto",
}

// eachGlob parts a list at the commas and spaces that stand outside braces.
var eachGlob = text.NewPattern(`(?:\{[^}]*\}|[^,\s])+`)

func newSearch(arguments grepArguments) (search, error) {
	s := search{grepArguments: arguments}
	if !slices.Contains([]string{"", "content", "files_with_matches", "count"}, s.OutputMode) {
		return s, fmt.Errorf("output_mode is %q; send content, files_with_matches or count", s.OutputMode)
	}
	for _, glob := range eachGlob().FindAllString(s.Glob, -1) {
		pattern, negated := strings.CutPrefix(glob, "!")
		pattern = strings.TrimPrefix(anyDepth(pattern), "./")
		switch {
		case !doublestar.ValidatePattern(pattern):
			return s, badGlob(glob)
		case negated:
			s.unwanted = append(s.unwanted, pattern, strings.TrimSuffix(pattern, "/")+"/**")
		default:
			s.wanted = append(s.wanted, pattern)
		}
	}
	flags := "m"
	if s.IgnoreCase {
		flags += "i"
	}
	if s.Multiline {
		flags += "s"
	}
	var err error
	s.expression, err = regexp.Compile("(?" + flags + ")" + s.Pattern)
	if err != nil {
		return s, fmt.Errorf("%w; correct the pattern", err)
	}
	return s, nil
}

// hint names a habit from other tools that may be why nothing matches.
func (s search) hint() string {
	switch {
	case strings.Contains(s.Pattern, `\|`):
		return ` Here \| is the character itself; alternatives are parted by a bare |.`
	case strings.Contains(s.Pattern, `\n`) && !s.Multiline:
		return " To match a line end, set multiline."
	}
	return " So are binary files."
}

// fromMatch drops the start of a line whose first match would be cut off.
func (s search) fromMatch(line string) string {
	const lead = maxMatchLine / 3
	at := s.expression.FindStringIndex(line)
	if at == nil || at[0] <= lead || at[1] <= maxMatchLine {
		return line
	}
	return "[line cut] " + line[at[0]-lead:]
}

// covers reports whether a file is to be searched. A glob may fit any of its spellings.
func (s search) covers(spellings ...string) bool {
	fits := func(glob string) bool {
		return slices.ContainsFunc(spellings, func(name string) bool { return globFits(glob, name) })
	}
	if s.Type != "" && !fits("**/*.{"+cmp.Or(extensions[s.Type], s.Type)+"}") {
		return false
	}
	return !slices.ContainsFunc(s.unwanted, fits) && (len(s.wanted) == 0 || slices.ContainsFunc(s.wanted, fits))
}

// match is a line that matches, or with OnlyMatching one match in it.
type match struct {
	line int // from 0
	text string
}

func (s search) matches(content string, lines []string) (found []match) {
	pieces, most := lines, 1
	if s.Multiline {
		pieces = []string{content}
	}
	if s.Multiline || s.OnlyMatching {
		most = -1
	}
	for line, piece := range pieces {
		counted := 0
		for _, at := range s.expression.FindAllStringIndex(piece, most) {
			line += strings.Count(piece[counted:at[0]], "\n")
			counted = at[0]
			for i, part := range strings.Split(strings.TrimSuffix(piece[at[0]:at[1]], "\n"), "\n") {
				found = append(found, match{line: min(line+i, len(lines)-1), text: part})
			}
		}
	}
	if s.OnlyMatching {
		return found
	}
	return slices.CompactFunc(found, func(a, b match) bool { return a.line == b.line })
}

// results spells a match as name:line:text, and a line around it as name-line-text.
func (s search) results(name, content string) (results []string) {
	lines := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	found := s.matches(content, lines)
	switch {
	case len(found) == 0:
		return nil
	case s.OutputMode == "files_with_matches":
		return []string{name}
	case s.OutputMode == "count":
		return []string{fmt.Sprintf("%s:%d", name, len(found))}
	}
	show := func(mark string, line int, words string) {
		place := name + mark
		if s.LineNumbers == nil || *s.LineNumbers {
			place += fmt.Sprint(line+1, mark)
		}
		results = append(results, place+shorten(words, maxMatchLine))
	}
	before, after := min(max(s.Before, s.Context, 0), len(lines)), min(max(s.After, s.Context, 0), len(lines))
	next := 0 // the first line that is not shown yet
	for i, each := range found {
		for next = max(next, each.line-before); next < each.line; next++ {
			show("-", next, lines[next])
		}
		if !s.OnlyMatching {
			each.text = s.fromMatch(lines[each.line])
		}
		show(":", each.line, each.text)
		end := min(each.line+after+1, len(lines))
		if i+1 < len(found) {
			end = min(end, found[i+1].line)
		}
		for next = each.line + 1; next < end; next++ {
			show("-", next, lines[next])
		}
	}
	return results
}
