package verify

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// hunk is a place where the meaning of the code has changed.
type hunk struct {
	diff.Hunk
	in   edit
	mark state.Hunk
	// needed means that it adds a name which the change uses elsewhere, so that nothing would build without it.
	needed bool
	// mentioned is the share of its words that the tests' new lines have too.
	mentioned float64
	// tried is the version on which the witnesses failed an assertion, and how says what was done to the hunk there.
	tried     Version
	witnesses []string
	how       string
}

// manifests list dependencies, which count as imports do.
var manifests = text.Set(`go.mod go.sum go.work Cargo.toml Cargo.lock package.json package-lock.json pnpm-lock.yaml yarn.lock
	pyproject.toml requirements.txt uv.lock poetry.lock pom.xml build.gradle build.gradle.kts`)

var words = text.NewPattern(`[\pL\d_]{2,}`)

// hunks come in the order of the files and their lines.
func (c Change) hunks() (all []*hunk) {
	route, edits := c.changedRoute(), c.edits()
	added, tested := bag{}, bag{}
	for _, e := range edits {
		for _, h := range e.hunks {
			added.addWords(e.is.lines[h.New.Start:h.New.End])
			tested.addWords(testLines(e.is, h.New))
		}
	}
	for _, e := range edits {
		name := cmp.Or(e.Path, e.OldPath)
		onRoute := slices.ContainsFunc(route, func(c state.Caveat) bool { return c.Path == name })
		isOfTools := strings.HasPrefix(name, ".") && code.KindOf(name) != code.Program
		isProse := code.IsProse(name) && c.Uses[name] != ByProgram
		if onRoute || isOfTools || isProse || manifests[path.Base(name)] {
			continue
		}
		for _, whole := range e.hunks {
			e.noteRedirection(whole)
			for _, part := range e.split(whole) {
				if h := e.hunkAt(part); h != nil {
					h.weigh(added, tested)
					all = append(all, h)
				}
			}
		}
	}
	return all
}

// addWords counts those of some lines' code.
func (b bag) addWords(lines []line) {
	for _, l := range lines {
		for _, word := range words().FindAllString(l.code(), -1) {
			b[word]++
		}
	}
}

// noteRedirection gives a meaning to changed imports that have the same names stand for other things.
// Any other change of an import goes with one of the code that uses it.
func (e edit) noteRedirection(at diff.Hunk) {
	old, now := e.was.lines[at.Old.Start:at.Old.End], e.is.lines[at.New.Start:at.New.End]
	was, is := importedWords(old), importedWords(now)
	fresh := slices.DeleteFunc(slices.Clone(is), func(word string) bool { return slices.Contains(was, word) })
	isUsed := func(word string) bool {
		return slices.ContainsFunc(e.is.lines, func(l line) bool { return code.WordAt(l.code(), word) >= 0 })
	}
	if len(fresh) == 0 || len(is)-len(fresh) >= len(was) || slices.ContainsFunc(fresh, isUsed) {
		return
	}
	for _, lines := range [][]line{old, now} {
		for i, l := range lines {
			lines[i].meaning += l.imports
		}
	}
}

func importedWords(lines []line) (all []string) {
	for _, l := range lines {
		all = append(all, words().FindAllString(l.imports, -1)...)
	}
	return all
}

// code is the line as it is written, unless it means nothing.
func (l line) code() string {
	if l.meaning == "" {
		return ""
	}
	return strings.TrimSpace(l.text)
}

// split parts new code at each definition that follows a gap.
func (e edit) split(whole diff.Hunk) (parts []diff.Hunk) {
	part, lines := whole, e.is.lines
	// heading is the first line of code from an index on that is no decorator or attribute.
	heading := func(from int) line {
		for _, l := range lines[from:whole.New.End] {
			if l.meaning != "" && !strings.ContainsAny(l.code()[:1], "@#") {
				return l
			}
		}
		return line{}
	}
	for i := whole.New.Start + 1; i < whole.New.End; i++ {
		if strings.TrimSpace(lines[i-1].text) != "" || strings.TrimSpace(lines[i].text) == "" {
			continue
		}
		last, next := heading(part.New.Start), heading(i)
		isNested := indentOf(next.text) > indentOf(last.text) && !opensType().MatchString(last.text)
		isOuter := indentOf(next.text) == 0 || (!isNested && definesFunction().MatchString(next.text))
		if isOuter && code.DefinedBy(next.code()) != "" {
			parts = append(parts, diff.Hunk{Old: part.Old, New: diff.Span{Start: part.New.Start, End: i}})
			part = diff.Hunk{Old: diff.Span{Start: whole.Old.End, End: whole.Old.End}, New: diff.Span{Start: i, End: whole.New.End}}
		}
	}
	return append(parts, part)
}

var (
	definesFunction = text.NewPattern(`\b(?:def|fn|function|public|private|protected) `)
	opensType       = text.NewPattern(`\b(?:class|impl)\b`)
)

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// hunkAt gives nil where only tests, comments, imports or the layout differ.
func (e edit) hunkAt(at diff.Hunk) *hunk {
	isCode := func(l line) bool { return l.meaning != "" && !l.inTest }
	meaning := func(lines []line) (all string) {
		for _, l := range lines {
			if isCode(l) {
				all += l.meaning
			}
		}
		return all
	}
	old, now := e.was.lines[at.Old.Start:at.Old.End], e.is.lines[at.New.Start:at.New.End]
	if meaning(old) == meaning(now) {
		return nil
	}
	name := cmp.Or(e.Path, e.OldPath)
	mark := state.Hunk{Path: name, Line: max(at.New.Start, 1), Removes: true}
	mark.EndLine = mark.Line
	if kept := slices.DeleteFunc(slices.Clone(now), func(l line) bool { return !isCode(l) }); len(kept) > 0 {
		mark.Line, mark.EndLine, mark.Removes = kept[0].number, kept[len(kept)-1].number, false
	}
	// The code above it tells it from a like hunk in another place.
	above := meaning(e.is.lines[max(at.New.Start-diff.Context, 0):at.New.Start])
	mark.Key = text.Hash(strings.Join([]string{name, above, meaning(old), meaning(now)}, "\n"))[:16]
	return &hunk{Hunk: at, in: e, mark: mark}
}

func (h *hunk) added() []line { return h.in.is.lines[h.New.Start:h.New.End] }

// weigh compares the hunk's words with all that the change adds, and with what it adds to tests.
func (h *hunk) weigh(added, tested bag) {
	own := bag{}
	own.addWords(h.added())
	for word := range own {
		if tested[word] > 0 {
			h.mentioned += 1 / float64(len(own))
		}
	}
	if h.mark.Removes {
		return
	}
	name := code.DefinedBy(h.in.is.lines[h.mark.Line-1].code())
	h.needed = name != "" && added[name] > own[name] && code.WordAt(h.in.was.text, name) < 0
}

// takenBack is the change without the hunk.
func (h *hunk) takenBack() Version {
	var content strings.Builder
	for _, l := range h.in.is.lines[:h.New.Start] {
		content.WriteString(l.text)
	}
	for _, l := range h.in.was.lines[h.Old.Start:h.Old.End] {
		if !l.inTest {
			content.WriteString(strings.TrimSuffix(l.text, "\n") + "\n")
		}
	}
	for i, l := range h.in.is.lines[h.New.Start:] {
		if i >= h.New.Len() || l.inTest {
			content.WriteString(l.text)
		}
	}
	if h.in.OldPath == "" && content.Len() == 0 {
		return Version{h.mark.Path: nil}
	}
	return Version{h.mark.Path: []byte(content.String())}
}
