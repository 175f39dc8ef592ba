package plan

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// Verification is how the plan says to prove that the work is done.
type Verification struct {
	// Commands are as the plan writes them, each for a shell of its own at the root: see Script.
	// Lines that share a folder or variables are one command.
	Commands []string
	// Manual holds the checks that need a person.
	Manual []string
}

// Check is a check by hand.
type Check struct {
	Text string
	Line int
	// Command is the one that it names, if any. Why says why that is not run, and Mark is the edit that has it run.
	Command, Why string
	Mark         text.Edit
}

// verifier reads a plan's verification, block by block.
type verifier struct {
	*source
	doc *Doc
	// lacking are the programs that do not exist.
	lacking []string
	runs    runs
	checks  []Check
	// serving is set once a server has been left to a person.
	serving bool
}

func (s *source) verify(doc *Doc, lacking []string) {
	v := verifier{source: s, doc: doc, lacking: lacking}
	for i, at := range s.sites(doc) {
		switch b := s.blocks[i]; {
		case at.zone == aside || b.kind == heading:
		case b.kind == fence:
			v.readFence(b, at, v.expectationAfter(i))
		case b.kind != row || (b.intro != nil && b.intro.kind == row):
			v.readText(b, at, v.expectationAfter(i))
		}
	}
	doc.Verification, doc.CommandLines, doc.Checks = Verification{}, nil, nil
	said := map[string]bool{}
	for _, r := range v.runs.distinct(doc.Own) {
		doc.Verification.Commands = append(doc.Verification.Commands, r.text)
		doc.CommandLines = append(doc.CommandLines, r.lines)
		said[r.text] = true
	}
	for _, check := range v.checks {
		// A test that must fail first and pass later is run, and a command is listed once.
		if check.Command != "" && said[check.Command] {
			if check.Why != underManual {
				continue
			}
			check = Check{Text: check.Text, Line: check.Line}
		}
		said[check.Command] = true
		doc.Checks = append(doc.Checks, check)
		doc.Verification.Manual = append(doc.Verification.Manual, check.Text)
	}
	doc.Verification.Manual = slices.Compact(doc.Verification.Manual)
}

const (
	underManual = "it stands under a manual or rollout heading"
	notShell    = "a shell cannot read it"
)

// InClone matches an absolute path into someone's clone within a command, as one of its two groups.
var InClone = text.NewPattern(`(?:^|[\s"'=])((?:/(?:Users|home|root|workspaces?|mnt/\w|[a-z])/|~/[^.]|[A-Za-z]:[\\/])` + restOfPath +
	`|^\W*cd "?(/(?:[^t]|t[^m])` + restOfPath)

const restOfPath = "[^\\s\"'`;&|)]*)"

// obstacle says why a command is left to a person whatever is said of it, or is "".
// The workbench's own formats have been through a strict check, so more is run there.
func (v *verifier) obstacle(c candidate, at site) string {
	switch {
	case at.manual:
		return underManual
	case c.remote:
		return "it reaches another machine"
	case c.endless:
		v.serving = true
		return "a server or a console does not end by itself"
	case c.needsServer && (v.serving || !v.doc.Own):
		return "it needs a server that no command starts"
	case hasBlank(c.text):
		return "it has a part to be filled in"
	case v.doc.Own:
		return ""
	case !c.parses:
		return notShell
	case c.risk != "":
		return "it " + c.risk
	case c.chore:
		return "it changes the project or the machine"
	case c.application:
		return "it starts the program, which may not end by itself"
	case InClone().MatchString(c.text):
		return "it names a folder of the author's machine"
	}
	return ""
}

var (
	outcomeWords = wording(`\b(?:if|when|where|until|unless|verifies|covers)\b[^.,;]*|(<passes>)|(<fails>)`)
	refusalWords = wording(`<refused>[^.;,。、]{0,30}$|~~$`)
	doNotForget  = wording(`(?:don't|do not|never) (?:forget|break|\w+ (?:until|unless|before))`)
	loginWords   = wording(`\bssh (?:in)?to\b`)
	nothingWords = wording(`<nothing>`)
	personWords  = wording(`<person>`)
	runWords     = wording(`(?:<run>|<passes>|<verifying-step>|<checking>)[^.;]*$|(?:tests?|lint|build)[^.;]{0,12}:$`)
	saysRuns     = wording(`^[^.;。]{0,40}(?:<passes>|を<run>)`)
	folderWords  = wording(`\b(?:in|from|under|inside|within) (?:the )?[\w.-]+(?:/(?:\W|$)| (?:directory|folder|dir|workspace)\b)|\([\w.-]+/\)|\bfrom [\w.-]+(?:/[\w-]+)+(?:[ ,:)]|\.? ?$)`)
	atRoot       = wording(`\b(?:root|project|repo|repository) `)
	// onlyNamed is a lone word, or a script that is a check by nothing but its name. The plan must ask for it.
	onlyNamed   = text.NewPattern(`^\S+$|^(?:(?:(?:ba)?sh|python3?|node|ruby) )?\S+\.(?:sh|py|[mc]?js|ts|rb)(?: |$)`)
	wholeSuites = text.Set(`pytest tox rspec phpunit ctest`)
	expectation = wording(`^<expected> ?:`)
)

// mustFail reports whether the first of the texts that names an outcome names a failure.
func mustFail(texts ...string) bool {
	for _, words := range texts {
		for m := outcomeWords.find(words); m != nil; m = outcomeWords.find(words) {
			if passes, fails := m[2] >= 0, m[4] >= 0; passes || fails {
				return fails
			}
			words = words[m[1]:]
		}
	}
	return false
}

// whyNot says why a command is not run, or is "". Words can only keep a command from running:
// it runs for what it is known to be, or because it stands alone in a verification.
func (v *verifier) whyNot(c candidate, b *block, at site) string {
	if c.marked {
		return ""
	}
	if why := v.obstacle(c, at); why != "" {
		return why
	}
	lead := ""
	if b.intro != nil && b.intro.kind == paragraph {
		lead = plain(b.intro.text)
	}
	asked := c.alone || b.kind == fence || runWords.matches(c.before) || saysRuns.matches(c.after)
	around := strings.TrimSpace(c.before + " " + c.after)
	if !strings.Contains(b.text, "cd ") {
		around = strings.TrimSpace(lead + " " + around)
	}
	isFileName := !strings.Contains(c.text, " ") && strings.HasSuffix(c.text, ".sh") && c.text[0] != '.' && !v.doc.Own
	switch {
	case mustFail(c.after, c.before, lead), c.search && nothingWords.matches(c.after):
		return "the plan expects something other than exit code 0"
	case loginWords.matches(lead + " " + c.before):
		return "it is meant for another machine"
	case refusalWords.matches(doNotForget.without(c.before)), refusalWords.matches(doNotForget.without(lead)) && (!c.check || strings.HasSuffix(lead, "run:")):
		return "the plan speaks against running it"
	case folderWords.matches(around) && !atRoot.matches(around) && !strings.HasPrefix(c.text, "cd "):
		return "its folder is given in words"
	case isFileName && !endsInRun.matches(c.before) && !opensInPass.matches(c.after) && b.kind != fence:
		return "it may be only the name of a file"
	case v.lacks(c.text):
		return "its program does not exist"
	case c.check && (asked || (at.zone > inWork && (!onlyNamed().MatchString(c.text) || wholeSuites[c.text]))):
		return ""
	case !c.alone || b.quoted, c.risk != "" && !onlyPasses(lead):
		return "it stands in a sentence that asks for more than that it passes"
	case at.zone < inVerification && !onlyPrepares(c.text):
		return "it stands in a step, and is not known as a test or a build"
	}
	return ""
}

// isListed reports whether a command that is not run would be missed. The other commands of a step are the agent's to run.
func (c candidate) isListed(at site) bool {
	mayCheck := at.zone == inCheckingStep || expectation.matches(c.after)
	return at.zone == inVerification || (c.check && strings.Contains(c.text, " ")) || (mayCheck && !c.chore)
}

// expectationAfter is the "Expected:" that opens the block after the one at index i, or "".
func (v *verifier) expectationAfter(i int) string {
	if i+1 < len(v.blocks) && v.blocks[i+1].kind == paragraph {
		line, _, _ := strings.Cut(v.blocks[i+1].text, "\n")
		if words := plain(line); expectation.matches(words) {
			return words
		}
	}
	return ""
}

// readText takes the commands of a paragraph or a row. In a verification, what else it asks for is a check by hand.
func (v *verifier) readText(b *block, at site, expectedLast string) {
	clauses, words := clausesOf(b), oneLine(b.text)
	ran, listed := false, false
	for n, part := range clauses {
		expected := expectedLast
		if n+1 < len(clauses) {
			expected = plain(clauses[n+1].text)
		}
		if b.kind != row && !expectation.matches(expected) {
			expected = ""
		}
		for _, c := range part.candidates(expected, v.doc.Own || b.inElement("verify")) {
			if b.kind == row {
				c.text = strings.ReplaceAll(c.text, `\|`, "|")
				c.nature = examine(c.text)
			}
			line := v.lineAt(c.at.start)
			switch why := v.whyNot(c, b, at); {
			case why == "" && (at.zone > inWork || !onlyPrepares(c.text)):
				v.runs.addItem(run{text: c.text, lines: []int{line}, under: b.under})
				ran = true
			case why != "" && c.isListed(at):
				v.checks = append(v.checks, Check{words, b.line, c.text, why, c.mark})
				listed = true
			}
		}
	}
	isCheck := at.zone == inVerification || (at.manual && at.zone > inWork)
	asksForMore := !ran || personWords.matches(plain(words))
	if isCheck && asksForMore && !listed && words != "" && !b.isLeadIn() && !expectation.matches(plain(words)) {
		v.checks = append(v.checks, Check{Text: words, Line: b.line})
	}
}

var (
	shells      = text.Set(`sh bash zsh shell console terminal shell-session shellscript powershell pwsh`)
	plainText   = map[string]bool{"": true, "text": true, "txt": true, "plaintext": true}
	commentary  = text.NewPattern(`(?m)^\s*#.*\n`)
	showsOutput = wording(`^<expected> ?:$|\b(?:output|prints|shows|see):$`)
)

// isShell reports whether a code block holds commands. One with a #! line is a file to be written.
func (b *block) isShell(own bool) bool {
	first := strings.TrimPrefix(strings.TrimSpace(commentary().ReplaceAllString(b.text, "")), "$ ")
	first, _, _ = strings.Cut(first, "\n")
	isFile := strings.HasPrefix(b.text, "#!") && !own
	isOutput := b.intro != nil && showsOutput.matches(plain(b.intro.text))
	return !isFile && !isOutput && (shells[b.language] || (own && b.language == "") || (isCommand(first) && (plainText[b.language] || IsCheck(first))))
}

// readFence takes the statements of a shell block.
func (v *verifier) readFence(b *block, at site, expectedLast string) {
	if !b.isShell(v.doc.Own) {
		v.readScenario(b, at)
		return
	}
	script := withoutOutput(b.text)
	statements, err := statementsOf(script)
	if err != nil && v.doc.Own && !at.manual {
		// The strict check sends such a block back.
		v.runs.addItem(run{text: strings.TrimSpace(script), lines: []int{b.line}, under: b.under})
		return
	}
	if err != nil {
		statements = linesOf(script)
	}
	var kept []statement
	manual := at.manual
	var background, lost, skipped bool
	for n, s := range statements {
		c := v.candidateOf(b, s)
		if n+1 == len(statements) {
			c.after = strings.TrimSpace(c.after + " " + expectedLast)
		} else if readsStatus(statements[n+1].Stmt) {
			c.before, c.after = "", ""
		}
		c.alone = v.doc.Own || onlyPasses(c.after)
		background = background || (s.Background && v.doc.Own)
		c.needsServer = c.needsServer && !background
		servesTheRest := s.Background && v.doc.Own && n+1 < len(statements)
		c.endless = c.endless && !servesTheRest
		if c.before != "" {
			at.manual = manual || isManual(c.before)
		}
		why := v.whyNot(c, b, at)
		// A test needs only its folder and variables. What another command needs of the lines before it is unknown.
		if why == "" && !c.marked && (lost || (skipped && !c.check && !v.doc.Own && !onlyPrepares(s.text))) {
			why = "it depends on a line that is not run"
		}
		prepares := effectOf(s.Stmt) != effect{} && !hasOwnFolder(s.Stmt) && !s.Background
		lost, skipped = lost || (why != "" && prepares), skipped || (why != "" && (c.chore || c.endless || c.remote || c.risk != ""))
		if why == "" {
			kept = append(kept, s)
		} else if c.isListed(at) {
			v.checks = append(v.checks, Check{oneLine(s.text + " " + s.beside), b.line + s.line, s.text, why, c.mark})
		}
	}
	v.runs.addBlock(b, kept, at.zone == inVerification && onlyPrepares(script))
}

var scenarioStep = wording(`^\d+\. `)

// readScenario reads the lines such as "2. Run make test" in a block that has no language, as it would those of a step.
func (v *verifier) readScenario(b *block, at site) {
	for line := b.line; line <= b.endLine && b.language == ""; line++ {
		words := strings.TrimRight(v.lines(line, line), "\n")
		if whole := (extent{v.lineStarts[line-1], v.lineStarts[line-1] + len(words)}); scenarioStep.matches(plain(words)) {
			item := &block{extent: whole, text: words, line: line, endLine: line, code: v.codeSpans(whole), under: b.under}
			v.readText(item, site{inWork, at.manual}, "")
		}
	}
}

func (v *verifier) candidateOf(b *block, s statement) candidate {
	last := b.line + s.endLine
	if hasHereDocument(s.Stmt) {
		last = b.line + s.line // nothing may follow the word that ends it
	}
	written := strings.TrimRight(v.lines(b.line+s.line, last), "\n")
	start := v.lineStarts[b.line+s.line-1]
	return candidate{
		nature: examine(s.text), text: s.text, marked: strings.HasSuffix(strings.TrimSpace(written), RunMark) || strings.Contains(s.beside, RunMark),
		before: plain(strings.ReplaceAll(s.above, "#", "")), after: plain(strings.ReplaceAll(s.beside, "#", "")),
		mark: text.Edit{Start: start, End: start + len(written), New: written + " # " + RunMark},
	}
}

// AddCommand is the edit of the plan's markdown that adds a command to its verification.
func (d *Doc) AddCommand(command string) text.Edit {
	markdown, line := d.source.text, "`"+command+"`\n"
	if !IsCheck(command) {
		line = "`" + command + "` " + RunMark + "\n"
	}
	if section, ok := d.Section(VerificationRole); ok && d.Own {
		title := d.source.lines(section.Line, section.Line)
		if strings.HasPrefix(title, "#") && strings.HasSuffix(title, "\n") {
			if !section.Empty {
				line += "\n"
			}
			end := d.source.lineStarts[section.Line]
			return text.Edit{Start: end, End: end, New: line}
		}
	}
	end := len(strings.TrimRight(markdown, " \t\n"))
	return text.Edit{Start: end, End: len(markdown), New: "\n\n## Verification\n\n" + line}
}

// Commands lists the shell commands that a step names, but for those that it warns of and those with a blank to fill in.
// It is a guess, which may be offered to the user and never runs anything.
func (s Step) Commands() (commands []string) {
	add := func(command, before string) {
		isPlain := isCommand(command) && examine(command).parses && !hasBlank(command)
		if isPlain && !warnedOf.matches(plain(before)) && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	lead := ""
	for _, b := range s.blocks {
		for _, span := range b.code {
			at := span.start - b.start
			add(strings.TrimPrefix(strings.TrimSpace(b.text[at:span.end-b.start]), "$ "), b.text[max(0, at-maxCall):at])
		}
		if b.kind == fence && shells[b.language] {
			for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", "")) {
				add(strings.TrimPrefix(strings.TrimSpace(line), "$ "), lead)
			}
		}
		lead = b.text
	}
	return commands
}

// warnedOf matches the end of a text in which a sentence speaks against what follows.
var warnedOf = wording(`(?:<refused>|\b(?:not|without|replaces?|removes?|drops?|stop)\b|n't\b)(?:[^.;:]|\.\S)*:?$`)
