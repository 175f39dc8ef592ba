package plan

import (
	"slices"
	"strings"
	"unicode"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
)

// RunMark has a command run wherever it stands. It follows the code span, or is a comment beside the line.
const RunMark = "(run)"

// candidate is what looks like a command, with the words around it.
type candidate struct {
	nature
	text string
	// before and after reach to its neighbours in the clause. after ends in what the plan expects of it.
	before, after string
	// alone is set if nothing is said of it but that it is run and passes.
	alone bool
	// marked is set if it has the RunMark, and mark is the edit that would give it one.
	marked bool
	mark   text.Edit
	at     extent
}

// clause is an item, a cell or a line that may give commands.
type clause struct {
	extent
	text string
	code []extent
}

// clausesOf splits a row at its cells, and a paragraph at each line that begins a statement of its own.
func clausesOf(b *block) (clauses []clause) {
	add := func(from, to int) {
		c := clause{extent: extent{b.start + from, b.start + to}, text: b.text[from:to]}
		first, _ := slices.BinarySearchFunc(b.code, c.start, func(e extent, at int) int { return e.start - at })
		for i := first; i < len(b.code) && b.code[i].end <= c.end; i++ {
			c.code = append(c.code, b.code[i])
		}
		clauses = append(clauses, c)
	}
	if b.kind == row {
		for _, cell := range blocks.Cells(b.text, len(b.text)) {
			add(cell.Start, cell.End)
		}
		return clauses
	}
	from, isProse := 0, len(b.code) > 0 && !b.inElement("verify")
	for i := range len(b.text) {
		if b.text[i] == '\n' && !inside(b.code, b.start+i) && startsAnew(b.text[from:i], b.text[i+1:], isProse) {
			add(from, i)
			from = i + 1
		}
	}
	add(from, len(b.text))
	return clauses
}

var lineLabel = text.NewPattern(`^\s*(?:\*\*)?\pL[\pL ]{0,24}(?:\*\*)?[:：]`)

// startsAnew tells a line that begins a statement from one that continues a sentence or a command.
func startsAnew(before, rest string, isProse bool) bool {
	before = strings.TrimSpace(before)
	next, _, _ := strings.Cut(strings.TrimLeft(rest, " \t>"), "\n")
	switch {
	case lineLabel().MatchString(next), strings.HasPrefix(next, "$ "):
		return true
	case isProse:
		return strings.HasPrefix(next, "`") && strings.HasSuffix(before, "`")
	}
	continues := strings.HasSuffix(before, `\`) || strings.HasSuffix(before, "&&") || strings.HasSuffix(before, "|")
	return !continues && (isCommand(before) || strings.HasPrefix(next, "`") || strings.HasSuffix(before, ".") || strings.HasSuffix(before, "`"))
}

// plainSpaces mends a command that was pasted from a web page, since a shell splits no words at a no-break space.
var plainSpaces = strings.NewReplacer("\u00a0", " ")

// maxStatement bounds the words around a command that are read.
const maxStatement = 600

// plain is words as the tables have them.
func plain(s string) string {
	s = checkbox().ReplaceAllString(strings.TrimSpace(text.Clip(s, maxStatement)), "")
	return strings.Join(strings.Fields(notInWords.Replace(strings.ToLower(s))), " ")
}

var (
	idleWords   = wording(`<passes>|<filler>|<run>|<expected>|<verification-heading>|\bt\d+\b`)
	endsInRun   = wording(`<run>(?: (?:the |all )*(?:tests|suite) (?:with|using|via))?:? ?$`)
	opensInPass = wording(`^(?:should |must |still )?<passes>`)
	joins       = wording(`^[,、/+&と和и]? ?(?:and|or|then|and then)?$`)
	programName = text.NewPattern(`^(?:! )?(?:\w+=\S* )*(?:[a-z][\w.+-]*|[.\w/-]+/[\w.-]+|\[\[?|\(.*)(?: |$)`)
)

// onlyPasses reports whether words say no more than that a command is run and passes.
func onlyPasses(words string) bool {
	return !strings.ContainsFunc(idleWords.without(words), unicode.IsLetter)
}

func (c clause) words(from, to int) string { return plain(c.text[from-c.start : to-c.start]) }

// candidates returns the commands in a clause, of which the plan expects something or "".
// anyProgram is set where the format says that a command stands here, so that even one word will do.
func (c clause) candidates(expected string, anyProgram bool) []candidate {
	found := append(c.inCode(anyProgram), c.inWords()...)
	slices.SortFunc(found, func(a, b candidate) int { return a.at.start - b.at.start })
	said := expected
	for i := range found {
		from, to := c.start, c.end
		if i > 0 {
			from = found[i-1].at.end
		}
		if i+1 < len(found) {
			to = found[i+1].at.start
		}
		one := &found[i]
		one.nature = examine(one.text)
		one.before, one.after = c.words(from, one.at.start), strings.TrimSpace(c.words(one.at.end, to)+" "+expected)
		said += " " + one.before + " " + one.after
	}
	// What is said before or after a row of commands is said of each.
	for i := 1; i < len(found); i++ {
		if joins.matches(found[i].before) {
			found[i].before = found[i-1].before
		}
	}
	for i := len(found) - 1; i >= 0; i-- {
		found[i].alone = onlyPasses(said)
		if i > 0 && joins.matches(c.words(found[i-1].at.end, found[i].at.start)) {
			found[i-1].after = found[i].after
		}
	}
	return found
}

// inCode finds the code spans that are commands.
func (c clause) inCode(anyProgram bool) (found []candidate) {
	for _, span := range c.code {
		written, rest := c.text[span.start-c.start:span.end-c.start], c.text[span.end-c.start:]
		command := strings.TrimPrefix(strings.TrimSpace(plainSpaces.Replace(written)), "$ ")
		if strings.Contains(command, "\n") {
			command = strings.Join(strings.Fields(command), " ")
		}
		closing := len(rest) - len(strings.TrimLeft(strings.TrimPrefix(rest, " "), "`"))
		marked := strings.HasPrefix(strings.TrimLeft(rest[closing:], " "), RunMark)
		if marked || isCommand(command) || c.presents(span, command, anyProgram) {
			mark := text.Edit{Start: span.start, End: span.end + closing, New: written + rest[:closing] + " " + RunMark}
			found = append(found, candidate{text: command, at: span, marked: marked, mark: mark})
		}
	}
	return found
}

// presents reports whether a span with an unknown program is a check, follows "Run" or is all of its clause.
func (c clause) presents(span extent, command string, anyProgram bool) bool {
	program, _, hasArguments := strings.Cut(command, " ")
	if !programName().MatchString(command) || hasExtension(program) {
		return false
	}
	before := c.words(c.start, span.start)
	isAll := !strings.ContainsFunc(before+c.words(span.end, c.end), unicode.IsLetter)
	mayRun := anyProgram || programs[command] || (hasArguments && !strings.ContainsAny(command, "={"))
	return (mayRun && (isAll || endsInRun.matches(before))) || (hasArguments && IsCheck(command))
}
