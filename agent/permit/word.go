package permit

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// word is one argument of a command, as the shell will pass it.
type word struct {
	source string // as written; empty for the second and later results of one pattern
	value  string // the source again, if it is not known
	known  bool
}

func literal(value string) word { return word{source: value, value: value, known: true} }

// anyWord stands for what xargs and find add to a command.
var anyWord = word{value: "…"}

const (
	maxWords = 2000    // that one pattern gives
	maxLooks = 100_000 // at directory entries, for one call
)

// words expands quotes, braces, ~ and file patterns, and judges what the rest would run.
func (s *script) words(nodes []*syntax.Word, at folders) []word {
	var words []word
	for _, node := range nodes {
		s.inspect(node, at)
		values, known := s.expand(node, at)
		if !s.step(len(values)) {
			break
		}
		if !known {
			words = append(words, word{source: s.text(node), value: s.text(node)})
		}
		for i, value := range values {
			words = append(words, word{value: value, known: true})
			if i == 0 {
				words[len(words)-1].source = s.text(node)
			}
		}
	}
	return words
}

func (s *script) expand(node *syntax.Word, at folders) (values []string, known bool) {
	if !static(node.Parts) || shellSpecific().MatchString(s.text(node)) {
		return nil, false
	}
	values, known = s.fields(node, "", nil)
	if !known || !slices.ContainsFunc(node.Parts, hasPattern) {
		return values, known
	}
	if len(at) != 1 {
		return nil, false
	}
	return s.fields(node, at[0], s.readDir)
}

// shellSpecific finds the ~ of other users and of the folder stack, a final backslash,
// and $'...' with an escape that shells decode differently.
var shellSpecific = text.NewPattern(`(?s)^~[^/]|\\$|[{,]~|\$'.*\\[^nt\\']`)

func static(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
			return false
		case *syntax.DblQuoted:
			return part.Dollar || !static(part.Parts)
		}
		return true
	})
}

func hasPattern(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.ContainsAny(lit.Value, "*?[") && lit.Value != "["
}

func (s *script) fields(node *syntax.Word, dir string, readDir func(string) ([]fs.DirEntry, error)) (values []string, ok bool) {
	config := &expand.Config{Env: expand.ListEnviron("HOME="+s.at.Home, "PWD="+dir), ReadDir2: readDir, GlobStar: true}
	for value, err := range expand.FieldsSeq(config, &syntax.Word{Parts: slices.Clone(node.Parts)}) {
		if err != nil || len(values) == maxWords {
			return nil, false
		}
		values = append(values, value)
	}
	if readDir != nil && s.looks > maxLooks {
		return nil, false
	}
	return values, true
}

func (t *trial) readDir(name string) ([]fs.DirEntry, error) {
	if t.looks > maxLooks {
		return nil, errors.New("too many files")
	}
	entries, err := os.ReadDir(name)
	t.looks += 1 + len(entries)
	return entries, err
}

var (
	plainSum         = text.NewPattern(`^\$\(\([\d\s+*/%()-]*\)\)$`)
	actingExpansions = []syntax.ParExpOperator{syntax.AssignUnset, syntax.AssignUnsetOrNull, syntax.OtherParamOps}
	// A value that these meet is evaluated as arithmetic, where a[$(cmd)] runs cmd.
	arithmeticTests = []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}
)

// inspect judges every command within a node, and whatever else in it can act.
func (s *script) inspect(node syntax.Node, at folders) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		if statement, ok := inner.(*syntax.Stmt); ok {
			s.statement(statement, at)
			return false
		}
		if loop, ok := inner.(*syntax.WordIter); ok && !localVariable(loop.Name.Value) {
			s.opaque(loop, "sets a variable that commands may obey")
		}
		if s.evaluates(inner) {
			s.opaque(inner, "may run what a variable holds")
		}
		return true
	})
}

func (s *script) evaluates(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ParamExp:
		acts := node.Exp != nil && slices.Contains(actingExpansions, node.Exp.Op)
		evaluates := node.Excl || node.Index != nil || node.Slice != nil
		return acts || evaluates
	case *syntax.ArithmExp:
		return !plainSum().MatchString(s.text(node))
	case *syntax.BinaryTest:
		return slices.Contains(arithmeticTests, node.Op)
	case *syntax.UnaryTest:
		return node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar
	case *syntax.Assign:
		return node.Index != nil || node.Array != nil
	case *syntax.CmdSubst:
		return node.TempFile || node.ReplyVar
	case *syntax.ExtGlob, *syntax.CStyleLoop:
		return true
	}
	return false
}

// harmlessVariables change how a program reports or what it builds for, never what it runs.
var harmlessVariables = []string{
	"CI", "NO_COLOR", "FORCE_COLOR", "TERM", "COLUMNS", "LANG", "LC_ALL", "TZ", "CGO_ENABLED", "GOOS", "GOARCH",
	"NODE_ENV", "RUST_BACKTRACE", "RUST_LOG", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE",
}

var (
	lowerCase = text.NewPattern(`^[a-z][a-z0-9_]*$`)
	obeyed    = text.NewPattern(`^(|cd|f|man|module_)path$|_proxy$|^npm_|^(commands|aliases|functions|options|histchars|auto_resume)$`)
)

// localVariable reports whether setting a variable, without export, leaves later commands as they are.
func localVariable(name string) bool {
	return (lowerCase().MatchString(name) && !obeyed().MatchString(name)) || slices.Contains(harmlessVariables, name)
}

func (w word) harmlessAssignment() bool {
	name, value, _ := strings.Cut(w.value, "=")
	return w.known && slices.Contains(harmlessVariables, name) && !strings.Contains(value, "/")
}

func (w word) isFlag() bool { return w.known && code.IsOption(w.value) }

func values(words []word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		list[i] = w.value
	}
	return list
}

// knownValues has "" for each word that only a shell could know.
func knownValues(words []word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		if w.known {
			list[i] = w.value
		}
	}
	return list
}

func sources(words []word) []string {
	var list []string
	for _, w := range words {
		if w.source != "" {
			list = append(list, w.source)
		}
	}
	return list
}

func allKnown(words []word) bool {
	return !slices.ContainsFunc(words, func(w word) bool { return !w.known })
}
