package plan

import (
	"slices"
	"strings"
	"unicode"

	"ultraplan/plan/sys/text"
)

// RunMark has a command run wherever it stands. It follows the code span, or is a comment beside the line.
const RunMark = "(run)"

// The reasons for which a command is a check by hand.
const (
	inProse      = "it stands in a sentence that asks for more than that it passes"
	notExitZero  = "the plan expects something other than exit code 0"
	underManual  = "it stands under a manual or rollout heading"
	neverEnds    = "a server or a console does not end by itself"
	mayNeverEnd  = "it starts the program, which may not end by itself"
	needsAServer = "it needs a server that no command starts"
	hasBlank     = "it has a part to be filled in"
	notShell     = "a shell cannot read it"
	unknownTool  = "its program is not a known one, and nothing says to run it"
	partOfWork   = "it stands in a step, and is not known as a test or a build"
	otherClone   = "it enters a folder of the author's machine"
	stranded     = "it depends on a line that is not run"
	otherFolder  = "its folder is given in words"
)

// clause is an item, a cell or a line that may give commands.
type clause struct {
	extent
	text string
	code []extent
}

// clausesOf splits a row at its cells, and a paragraph at each line that begins a statement of its own.
func clausesOf(b *block) (clauses []clause) {
	from := 0
	cut := func(to int) {
		c := clause{extent: extent{b.start + from, b.start + to}, text: b.text[from:to]}
		first, _ := slices.BinarySearchFunc(b.code, c.start, func(e extent, at int) int { return e.start - at })
		for _, span := range b.code[first:] {
			if span.end > c.end {
				break
			}
			c.code = append(c.code, span)
		}
		if (b.kind == row && from > 0 && to < len(b.text)) || strings.TrimSpace(c.text) != "" {
			clauses = append(clauses, c)
		}
		from = to + 1
	}
	for i := range len(b.text) {
		switch {
		case (b.text[i] != '|' && b.text[i] != '\n') || inside(b.code, b.start+i):
		case b.kind == row && b.text[i] == '|' && (i == 0 || b.text[i-1] != '\\'):
			cut(i)
		case b.kind != row && b.text[i] == '\n' &&
			startsAnew(b.text[from:i], b.text[i+1:], len(b.code) > 0 && !b.inElement("verify")):
			cut(i)
		}
	}
	cut(len(b.text))
	return clauses
}

var lineLabel = text.NewPattern(`^\s*(?:\*\*)?\pL[\pL ]{0,24}(?:\*\*)?[:：]`)

// startsAnew tells a line that begins a statement from one that continues a sentence.
func startsAnew(before, rest string, hasCode bool) bool {
	before, rest = strings.TrimSpace(before), strings.TrimLeft(rest, " \t>")
	next, _, _ := strings.Cut(rest, "\n")
	if !hasCode {
		continues := strings.HasSuffix(before, `\`) || strings.HasSuffix(before, "&&")
		ended := isCommand(before) || strings.HasSuffix(before, ".")
		startsAnew := (isCommand(next) && len(before) < 40) || lineLabel().MatchString(next)
		return strings.HasPrefix(next, "`") || (!continues && (ended || startsAnew))
	}
	return lineLabel().MatchString(next) || (strings.HasPrefix(next, "`") && strings.HasSuffix(before, "`"))
}

// plain is words as the tables have them.
func plain(s string) string {
	s = checkbox().ReplaceAllString(strings.TrimSpace(text.Clip(s, maxStatement)), "")
	return strings.Join(strings.Fields(notInWords.Replace(strings.ToLower(s))), " ")
}

// maxStatement bounds the words around a command that are read.
const maxStatement = 600

var (
	passWords    = wording(`<passes>`)
	idleWords    = wording(`<passes>|<filler>|<run>|<expected>`)
	failWords    = wording(`<fails>`)
	refusalWords = wording(`<refused>`)
	nothingWords = wording(`<nothing>`)
	personWords  = wording(`<person>`)
	runLead      = wording(`(?:^(?:<filler> )*|[.;:,—] ?)<run>(?: (?:the |all |full )*[\pL -]{0,40}(?::|with|via|using))?:? ?$`)
	endsInRun    = wording(`<run>:? ?$`)
	checkLabel   = wording(`(?:<checking>|<passes>)[^.;]*(?::|—|→| -|\() ?$|^(?:<filler> )*(?:verify|confirm|check|validate|test|build)(?: [\w-]+){0,4} (?:with|via|using|by running) ?$`)
	taskNumber   = wording(`^(?:t\d+|[\d.]+|<task> ?[\d.]+:?|p|us\d+)(?: |$)`)
	conjunction  = wording(`^(?:[ ,;+&→、・]|\b(?:and|then)\b|<passes>|<run>|和|と|및|и)*$`)
	description  = wording(`^(?:[—(:→#,;.-]|(?:to|and) (?:verify|confirm|ensure|check|validate|make sure|catch|fix)\b|(?:after|before|across)\b)`)
	silent       = wording(`^(?:reports|finds|prints|shows) <nothing>\.?$`)
	folderWords  = wording(`\b(?:in|from|under|inside|within) (?:the )?[\w.-]+(?:/| (?:directory|folder|dir|package|workspace)\b)|\([\w.-]+/\)`)
	expectation  = wording(`^<expected> ?:`)
	programName  = text.NewPattern(`^(?:! )?(?:\w+=\S* )*(?:[a-z][\w.+-]*|[.\w/-]+/[\w.-]+|\[\[?|\(.*)(?: |$)`)
)

// onlyPasses reports whether words say no more than that a command is run and passes.
func onlyPasses(words string) bool {
	return !strings.ContainsFunc(idleWords.without(words), unicode.IsLetter)
}

// contradicts reports whether words expect of a command something other than exit code 0.
func contradicts(words string, c command) bool {
	rest := passWords.without(words)
	return failWords.matches(rest) || (!c.check && refusalWords.matches(rest)) || (c.search && nothingWords.matches(words))
}

// allowsBefore reports whether the words before a command leave it standing. One that only tests
// or builds may also have a label, such as "Unit tests pass:".
func allowsBefore(words string, c command) bool {
	if strings.HasSuffix(words, "~~") {
		return false // it is struck out
	}
	for m := taskNumber.find(words); m != nil; m = taskNumber.find(words) {
		words = words[m[1]:]
	}
	if m := verifyLabel.find(words); m != nil && strings.HasSuffix(words[:m[1]], ":") {
		words = words[m[1]:]
	}
	if !strings.ContainsFunc(words, unicode.IsLetter) {
		return true
	}
	if onlyPasses(words) && (endsInRun.matches(words) || strings.HasSuffix(words, ":") || c.check) {
		return true
	}
	return c.check && !personWords.matches(words) && !refusalWords.matches(words) &&
		(runLead.matches(words) || checkLabel.matches(words))
}

// allowsAfter reports whether the words after a command leave it one to be run as it stands.
func allowsAfter(words string, c command) bool {
	if onlyPasses(words) {
		return true
	}
	first := passWords.find(words)
	return c.check && !personWords.matches(words) &&
		((first != nil && first[0] < 40) || description.matches(words) || silent.matches(words))
}

// candidate is a command that a plan gives in a line of text.
type candidate struct {
	command
	text   string
	at     extent // its code span, or its line
	spaced bool   // it has no backticks
	marked bool   // with RunMark
	// ordered is set after "Run", and labelled after "Run:".
	ordered, labelled bool
	// why says why it does not stand as a command, or is "".
	why string
}

// candidates returns the commands in a clause. own is set where the plan's format says that
// a command is expected here, so that any program will do.
func (c clause) candidates(own bool) (found []candidate) {
	if len(c.code) == 0 {
		return c.bareCommand()
	}
	words := func(from, to int) string { return plain(c.text[from-c.start : to-c.start]) }
	for i, span := range c.code {
		code := strings.TrimPrefix(strings.Join(strings.Fields(c.text[span.start-c.start:span.end-c.start]), " "), "$ ")
		if written := strings.TrimSpace(c.text[span.start-c.start : span.end-c.start]); !strings.Contains(written, "\n") {
			code = strings.TrimPrefix(written, "$ ")
		}
		marked := strings.HasPrefix(strings.TrimLeft(c.text[span.end-c.start:], "` "), RunMark)
		named := i == 0 && programName().MatchString(code) && !hasExtension(strings.Fields(code + " .")[0])
		if named && !isCommand(code) {
			before, spaced := words(c.start, span.start), strings.Contains(code, " ") && !strings.ContainsAny(code, "={")
			alone := !strings.ContainsFunc(before+words(span.end, c.end), unicode.IsLetter)
			mayRun := spaced || own || programs[code]
			named = (mayRun && (alone || endsInRun.matches(before))) || (spaced && examine(code).check)
		}
		if marked || named || isCommand(code) {
			found = append(found, candidate{command: examine(code), text: code, at: span, marked: marked})
		}
	}
	if len(found) == 0 {
		return nil
	}
	// The commands that are joined to the first stand or fall with it.
	joined := 1
	for joined < len(found) && conjunction.matches(words(found[joined-1].at.end, found[joined].at.start)) {
		joined++
	}
	before, after := words(c.start, found[0].at.start), words(found[joined-1].at.end, c.end)
	why := ""
	for _, one := range found[:joined] {
		switch {
		case contradicts(before, one.command) || contradicts(after, one.command):
			why = notExitZero
		case folderWords.matches(before+" "+after) && !onlyPasses(after) && !strings.HasPrefix(one.text, "cd "):
			why = otherFolder
		case !allowsBefore(before, one.command) || !allowsAfter(after, one.command):
			why = inProse
		}
	}
	for i := range found {
		found[i].why, found[i].ordered = why, endsInRun.matches(before)
		found[i].labelled = found[i].ordered && strings.HasSuffix(before, ":")
		if i >= joined {
			found[i].why = inProse
		}
	}
	return found
}

// sentence tells "make sure that it starts" from "make test".
var (
	quoted   = text.NewPattern(`"[^"]*"|'[^']*'`)
	sentence = wording(`^\S+(?: [a-z]+){3,}$|^test [^-!"$]|^\S+ (?:sure|to|the|that|a|an|it|with|by|in|on|all|each|is|for)\s|[a-z]\.$|[—→]| \(\pL|` +
		` (?:passes|should|must|succeeds|compiles|shows|returns|exits|prints|runs|works|and|without|reports|confirms|outputs|builds|completes|is|are|has)(?:[ ,]|$)|[^\x00-\x{24f}]`)
	entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`)
)

// bareCommand reads a line with no backticks, which is a command only if it is nothing else.
func (c clause) bareCommand() []candidate {
	line := strings.TrimPrefix(checkbox().ReplaceAllString(strings.TrimSpace(c.text), ""), "$ ")
	line = entities.Replace(line)
	if (!isCommand(line) && line != "true") || sentence.matches(quoted().ReplaceAllString(line, `""`)) {
		return nil
	}
	start := c.start + len(c.text) - len(strings.TrimLeft(c.text, " \t\n"))
	return []candidate{{command: examine(line), text: line, at: extent{start, c.start + len(strings.TrimRight(c.text, " \t\n"))}, spaced: true}}
}

// expects reports whether what a plan says after "Expected:" leaves a command standing.
func expects(words string, c command) bool {
	first := passWords.find(words)
	if c.check && first != nil && !failWords.matches(words[:first[0]]) && !strings.Contains(words, " but ") {
		return true
	}
	return !contradicts(words, c) && (c.check || onlyPasses(words) ||
		(first != nil && first[0] < len("expected: the command ")))
}
