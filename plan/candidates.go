package plan

import (
	"path"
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
	case lineLabel().MatchString(next):
		return true
	case isProse:
		return strings.HasPrefix(next, "`") && strings.HasSuffix(before, "`")
	}
	continues := strings.HasSuffix(before, `\`) || strings.HasSuffix(before, "&&") || strings.HasSuffix(before, "|")
	return !continues && (isCommand(before) || strings.HasPrefix(next, "`") || strings.HasSuffix(before, ".") || strings.HasSuffix(before, "`"))
}

// maxStatement bounds the words around a command that are read.
const maxStatement = 600

// plain is words as the tables have them.
func plain(s string) string {
	s = checkbox().ReplaceAllString(strings.TrimSpace(text.Clip(s, maxStatement)), "")
	return strings.Join(strings.Fields(notInWords.Replace(strings.ToLower(s))), " ")
}

var (
	idleWords   = wording(`<passes>|<filler>|<run>|<expected>|<verification-heading>|\bt\d+\b`)
	endsInRun   = wording(`<run>:? ?$`)
	opensInPass = wording(`^(?:should |must |still )?<passes>`)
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
	found := c.inCode(anyProgram)
	if len(found) == 0 {
		found = c.inWords()
	}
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
	for i := range found {
		found[i].alone = onlyPasses(said)
	}
	return found
}

// inCode finds the code spans that are commands.
func (c clause) inCode(anyProgram bool) (found []candidate) {
	for _, span := range c.code {
		written, rest := c.text[span.start-c.start:span.end-c.start], c.text[span.end-c.start:]
		command := strings.TrimPrefix(strings.TrimSpace(written), "$ ")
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

var (
	// english is a word that no command has outside its quotes.
	english = text.NewPattern(`^(?:the|an?|is|are|has|it|to|in|on|of|for|from|with|without|and|or|then|that|sure|all|each|should|must|still|` +
		`(?:pass|succeed|compile|complete|show|return|exit|exist|print|work|report|confirm|output|contain|find)e?s|runs|builds|pass)$|^\(\pL|[^\x00-\x{24f}]`)
	plainWord = text.NewPattern(`^[A-Za-z]+$`)
	// shellSigns tell a line of shell from words that begin with a program's name.
	shellSigns = text.NewPattern(`^(?:true|\./\S+)$| (?:-+\w|&&|\|)|^(?:ba)?sh \S+$`)
	entities   = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`)
	spaced     = text.NewPattern(`(?:"[^"\n]*"|'[^'\n]*'|[^\s,，。])+,?`)
	// onlyEnglish is a check's name in a phrase such as "make tests pass".
	onlyEnglish = text.NewPattern(`^\S+ (?:tests|checks)$|^(?:make$|just|task|node [a-z]+$|python [a-z]+$|go (?:check|verify))`)
)

// inWords reads a clause with no command in backticks. It is a command if it is nothing else. In a sentence only a check is found.
func (c clause) inWords() (found []candidate) {
	if len(c.text) > 4*maxStatement {
		return nil
	}
	words := spaced().FindAllStringIndex(c.text, -1)
	for i := 0; i < len(words); i++ {
		start := words[i][0]
		if (!isCommand(c.text[start:]) && c.text[start:] != "true") || inside(c.code, c.start+start) {
			continue
		}
		last := c.lastOfCommand(words, i)
		if last < 0 {
			continue
		}
		written := c.text[start:words[last][1]]
		if !strings.HasSuffix(written, "..") && !strings.HasSuffix(written, " .") {
			written = strings.TrimRight(written, ".,:;")
		}
		at, command := extent{c.start + start, c.start + start + len(written)}, entities.Replace(written)
		found = append(found, candidate{text: command, at: at, mark: text.Edit{Start: at.start, End: at.end, New: "`" + command + "` " + RunMark}})
		i = last
	}
	return found
}

// lastOfCommand gives the index of the last word of the command that begins at a word, or -1 if none does.
func (c clause) lastOfCommand(words [][]int, first int) int {
	word := func(i int) string { return entities.Replace(c.text[words[i][0]:words[i][1]]) }
	upTo := func(i int) string {
		return entities.Replace(strings.TrimRight(c.text[words[first][0]:words[i][1]], ".,:;"))
	}
	endsSentence := func(w string) bool { return strings.TrimRight(w, ".,:;") != w && strings.Trim(path.Base(w), ".") != "" }
	isProse := func(w string) bool {
		return strings.Contains(w, "`") || english().MatchString(strings.TrimRight(quoted().ReplaceAllString(w, ""), ".,:;"))
	}
	last := first
	for last+1 < len(words) && !endsSentence(word(last)) && !isProse(word(last+1)) {
		last++
	}
	before := c.words(c.start, c.start+words[first][0])
	isWhole := last == len(words)-1 && !endsSentence(word(last)) && !strings.ContainsFunc(before, unicode.IsLetter)
	if isWhole && shellSigns().MatchString(upTo(last)) {
		return last
	}
	for last > first && plainWord().MatchString(strings.TrimRight(word(last), ".,:;")) && word(last - 1)[0] != '-' && IsCheck(upTo(last-1)) && upTo(last-1) != "make" {
		last--
	}
	after := c.words(c.start+words[last][1], c.end)
	asked := endsInRun.matches(before) || opensInPass.matches(after) || (before == "" && after == "")
	if !IsCheck(upTo(last)) || (last == first && !asked) || (onlyEnglish().MatchString(upTo(last)) && !endsInRun.matches(before)) {
		return -1
	}
	return last
}
