package permit

import (
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
)

// formats judges a formatter that a rule allows as the use of its files.
func (s *script) formats(c command) (Decision, bool) {
	c = c.canonical(s.installed)
	words := values(c.args)
	e, ok := s.first(Allow, func(e entry) bool {
		stem := strings.Fields(e.Spec)
		startsCommand := len(stem) <= len(words) && slices.Equal(stem, words[:len(stem)])
		return e.Tool == grant.Format && !e.Whole() && startsCommand
	})
	if !ok || len(c.variables) > 0 || !allKnown(c.args) {
		return Decision{}, false
	}
	targets, writes, ok := formattedBy(grant.Formatters[e.Spec], c.args[len(strings.Fields(e.Spec)):])
	decision := e.decides(Allow, quote(c.String()))
	for _, w := range targets {
		files, known := locateAll(w, c.at)
		ok = ok && known
		for _, target := range files {
			if writes {
				isMany := disk.IsFolder(target.real) || strings.ContainsAny(w.value, "*{") || strings.HasSuffix(w.value, "...")
				ok = ok && !isMany
				decision = decision.and(s.judgeFile("Write", target))
			} else {
				decision = decision.and(s.judgeFile(grant.Read, target))
			}
		}
	}
	return decision, ok
}

// formattedBy gives the files of a formatter and whether it rewrites them, or false for an unlisted option.
func formattedBy(f grant.Formatter, args []word) (files []word, writes, ok bool) {
	writes = f.Writes == ""
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i].value, "=")
		in := func(list string) bool { return slices.Contains(strings.Fields(list), name) }
		switch {
		case !args[i].isFlag():
			files = append(files, args[i])
		case in(f.Valued):
			if !hasValue {
				i++
			}
		case hasValue:
			return nil, false, false
		case in(f.Writes):
			writes = true
		case in(f.Checks):
			writes = false
		case !in(f.Options):
			return nil, false, false
		}
	}
	if len(files) == 0 {
		files = []word{literal(".")}
	}
	return files, writes, true
}
