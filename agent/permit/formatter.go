package permit

import (
	"slices"
	"strings"
)

// format is the name of the rules that let a formatter rewrite the files that may be edited: Format(gofmt).
const format = "Format"

// formatter is a program that changes nothing but the files that it is given, as long as it has no option but those listed.
type formatter struct {
	options string
	valued  string // options that take the next word
	// writes are the options without which it only prints, and checks those with which it does.
	writes, checks string
}

var formatters = map[string]formatter{
	"gofmt":        {options: "-l -d -s -e", writes: "-w"},
	"gofumpt":      {options: "-l -d -e -extra", writes: "-w"},
	"goimports":    {options: "-l -d -e", valued: "-local", writes: "-w"},
	"go fmt":       {},
	"rustfmt":      {options: "-q --quiet -l", valued: "--edition", checks: "--check"},
	"prettier":     {options: "-c --check -l --list-different -u --ignore-unknown", valued: "--log-level", writes: "-w --write"},
	"biome format": {writes: "--write"},
	"ruff format":  {options: "-q --quiet", checks: "--check --diff"},
	"black":        {options: "-q --quiet", valued: "-l --line-length", checks: "--check --diff"},
	"isort":        {options: "-q --quiet", valued: "--profile", checks: "-c --check --check-only --diff"},
	"clang-format": {options: "-n --dry-run --Werror", writes: "-i"},
	"mix format":   {checks: "--check-formatted"},
	"deno fmt":     {options: "-q --quiet", checks: "--check"},
	"dart format":  {},
	"zig fmt":      {checks: "--check"},
}

func isFormatter(name string) bool {
	_, known := formatters[name]
	return known
}

// FormatRule allows a formatter, such as "gofmt" or "ruff format", on the files that may be edited.
func FormatRule(name string) string { return spell(format, name).Raw }

// formats judges a formatter that a rule allows as the use of its files.
func (s *script) formats(c command) (Decision, bool) {
	c = c.canonical(s.installed)
	words := values(c.args)
	e, ok := s.first(Allow, func(e entry) bool {
		stem := strings.Fields(e.Spec)
		return e.Tool == format && !e.whole() && len(stem) <= len(words) && slices.Equal(stem, words[:len(stem)])
	})
	if !ok || len(c.variables) > 0 || !allKnown(c.args) {
		return Decision{}, false
	}
	targets, writes, ok := formatters[e.Spec].operands(c.args[len(strings.Fields(e.Spec)):])
	decision := e.decides(Allow, quote(c.String()))
	for _, w := range targets {
		files, known := locateAll(w, c.at)
		ok = ok && known
		for _, target := range files {
			if writes {
				ok = ok && !isFolder(target.real) && !strings.ContainsAny(w.value, "*{") && !strings.HasSuffix(w.value, "...")
				decision = decision.and(s.judgeFile("Write", target))
			} else {
				decision = decision.and(s.judgeFile(read, target))
			}
		}
	}
	return decision, ok
}

// operands gives the files of a formatter and whether it rewrites them, or false for an unlisted option.
func (f formatter) operands(args []word) (files []word, writes, ok bool) {
	writes = f.writes == ""
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i].value, "=")
		in := func(list string) bool { return slices.Contains(strings.Fields(list), name) }
		switch {
		case !args[i].isFlag():
			files = append(files, args[i])
		case in(f.valued):
			if !hasValue {
				i++
			}
		case hasValue:
			return nil, false, false
		case in(f.writes):
			writes = true
		case in(f.checks):
			writes = false
		case !in(f.options):
			return nil, false, false
		}
	}
	if len(files) == 0 {
		files = []word{literal(".")}
	}
	return files, writes, true
}
