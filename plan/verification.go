package plan

import (
	"cmp"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// Verification is how the plan says to prove that the work is done.
type Verification struct {
	// Commands are as the plan writes them, each for a shell of its own at the root: see Script.
	// Lines that share a folder or variables are one command. Lines holds the plan's line of each.
	Commands []string
	Lines    []int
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

// weight is how firmly a place in the plan asks for its commands to be run at the end.
type weight int

const (
	// aside is a place whose commands are not the plan's own.
	aside weight = iota
	// inWork is anywhere among the steps. Its tests and builds count if the plan has no others.
	inWork
	// afterRun is a step's "Run:" line or its own criteria. Its tests and builds count.
	afterRun
	// inCheckingStep is a step that is named for verifying. Its tests and builds count, and its other commands
	// are left to a person.
	inCheckingStep
	// inVerification is a section or a label for the purpose.
	inVerification
)

// run is a command that stands as one.
type run struct {
	command
	text   string
	lines  []int
	weight weight
	under  *block
}

// verifier reads a plan's verification, block by block.
type verifier struct {
	*source
	doc    *Doc
	runs   []run
	checks []Check
	// holding is set while the last run is, or began with, a cd or an export that holds for the items after it.
	holding bool
	// serving is set once a server has been left to a person.
	serving bool
}

func (s *source) verify(doc *Doc) {
	v := verifier{source: s, doc: doc}
	for i, at := range s.settings(doc) {
		switch b := s.blocks[i]; {
		case at.weight == aside || b.kind == heading:
		case b.kind == fence:
			v.readFence(i, at)
		default:
			v.readText(i, at)
		}
	}
	for _, r := range chosen(v.runs) {
		doc.Verification.Commands = append(doc.Verification.Commands, r.text)
		doc.Verification.Lines = append(doc.Verification.Lines, r.lines[0])
		doc.CommandLines = append(doc.CommandLines, r.lines)
	}
	doc.Checks = v.checks
	for _, check := range v.checks {
		doc.Verification.Manual = append(doc.Verification.Manual, check.Text)
	}
}

// chosen drops the runs among the steps if there are better ones. A test that several parts of the
// plan give runs once, unless something that may change its result stands between them.
func chosen(all []run) (runs []run) {
	proven := slices.ContainsFunc(all, func(r run) bool { return r.weight > inWork && r.check })
	seen := map[string]*run{}
	for _, r := range all {
		if r.weight == inWork && proven {
			continue
		}
		if !r.check {
			clear(seen)
		} else if first := seen[r.text]; first != nil && (first.under != r.under || r.weight < inVerification) {
			continue
		}
		seen[r.text] = &r
		runs = append(runs, r)
	}
	return runs
}

var foreignFolder = text.NewPattern(`\bcd "?(?:/Users/|/home/|~/|[A-Z]:)`)

// obstacle says why a command is left to a person wherever it stands, or is "".
func (v *verifier) obstacle(script string, c command, at setting) string {
	switch {
	case at.manual:
		return underManual
	case c.endless:
		v.serving = true
		return neverEnds
	case c.application && !v.doc.Own:
		return mayNeverEnd
	case c.needsServer && (v.serving || !v.doc.Own):
		return needsAServer
	case blank().MatchString(quoted().ReplaceAllString(script, `""`)):
		return hasBlank
	case !v.doc.Own && foreignFolder().MatchString(script):
		return otherClone
	case !c.parses && !v.doc.Own:
		return notShell
	}
	return ""
}

// wanted reports whether a command that stands in such a place is part of the verification.
func (w weight) wanted(c command) bool {
	return w == inVerification || c.check || (w == inCheckingStep && c.probe && c.risk == "")
}

// introduces reports whether the words that lead to a block leave its command standing.
func introduces(lead *block, c command) bool {
	for ; lead != nil; lead = lead.intro {
		words := plain(lead.text)
		switch {
		case lead.kind != paragraph:
		case contradicts(words, c) && (!c.check || !passWords.matches(words)):
			return false
		case c.risk != "" && !onlyPasses(words) && !endsInRun.matches(words):
			// What can do harm must not hang on a sentence that is not understood.
			return false
		}
	}
	return true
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

var resultColumn = wording(`<expected>|outcome|output`)

// expectationOf is what the plan expects of the clause at index n of a block, or "".
func (v *verifier) expectationOf(i int, clauses []clause, n int) string {
	b := v.blocks[i]
	switch {
	case b.kind == row:
		for column, head := range clausesOf(b.intro) {
			if column != n && column < len(clauses) && resultColumn.matches(plain(head.text)) {
				return plain(clauses[column].text)
			}
		}
	case n+1 == len(clauses):
		return v.expectationAfter(i)
	case expectation.matches(plain(clauses[n+1].text)):
		return plain(clauses[n+1].text)
	}
	return ""
}

func (v *verifier) readText(i int, at setting) {
	b := v.blocks[i]
	listed := at.weight == inVerification || (at.manual && at.weight > inWork)
	isHeader := b.kind == row && (b.intro == nil || b.intro.kind != row)
	if isHeader || (len(b.code) == 0 && !listed) {
		return
	}
	clauses := clausesOf(b)
	var left *candidate
	ran, rest := false, false
	for n, c := range clauses {
		found := c.candidates(v.doc.Own || b.inElement("verify"))
		if len(found) == 0 && b.kind != row {
			rest = rest || (!onlyPasses(plain(c.text)) && !expectation.matches(plain(c.text)))
		}
		for _, one := range found {
			// Among the steps, a script's bare path is the name of a file.
			if at.weight < inVerification && !one.ordered && !one.marked && strings.HasSuffix(one.text, ".sh") &&
				!strings.Contains(one.text, " ") && one.text[0] != '.' {
				continue
			}
			if b.kind == row {
				one.text = strings.ReplaceAll(one.text, `\|`, "|")
				one.command = examine(one.text)
			}
			expected := v.expectationOf(i, clauses, n)
			expectsOther := expected != "" && !expects(expected, one.command)
			rowSaysOther := b.kind == row && !one.check && contradicts(plain(withoutCode(b)), one.command)
			if expectsOther || rowSaysOther || !introduces(b.intro, one.command) {
				one.why = notExitZero
			}
			one.why = cmp.Or(v.obstacle(one.text, one.command, at), one.why)
			w := at.weight
			if one.labelled {
				w = max(w, afterRun)
			}
			switch {
			case one.why != "":
			case b.quoted && !one.check:
				one.why = inProse
			case !isCommand(one.text) && !one.check && !one.ordered && !v.takesAnyProgram(b):
				one.why = unknownTool
			case w == inCheckingStep && one.labelled && expected != "" && one.risk == "" && !one.chore:
				w = inVerification
			case w == inCheckingStep && !w.wanted(one.command):
				one.why = partOfWork
			}
			if one.marked {
				w, one.why = inVerification, ""
			}
			switch {
			case one.why == "" && w.wanted(one.command) && (listed || !one.spaced):
				v.add(run{one.command, one.text, []int{v.lineAt(one.at.start)}, w, b.under})
				ran = true
			case left == nil && one.why != "":
				left = &one
			}
		}
	}
	words := oneLine(b.text)
	switch {
	case !listed && (left == nil || left.chore || at.weight < afterRun || (at.weight == afterRun && !left.check)):
	case left != nil:
		v.checks = append(v.checks, Check{words, b.line, left.text, left.why, v.markOf(*left)})
	case (rest || !ran) && words != "" && !b.isLeadIn() && !expectation.matches(plain(words)):
		v.checks = append(v.checks, Check{Text: words, Line: b.line})
	}
}

// takesAnyProgram reports whether a block stands right under the heading or in the element for verification.
func (v *verifier) takesAnyProgram(b *block) bool {
	return v.doc.Own || b.inElement("verify") || (b.under != nil && verifyingStep.matches(b.under.label()))
}

func withoutCode(b *block) string {
	data := []byte(b.text)
	for _, span := range b.code {
		copy(data[span.start-b.start:], strings.Repeat(" ", span.end-span.start))
	}
	return string(data)
}

// markOf is the edit that gives a command its RunMark.
func (v *verifier) markOf(c candidate) text.Edit {
	if c.spaced {
		return text.Edit{Start: c.at.start, End: c.at.end, New: "`" + c.text + "` " + RunMark}
	}
	rest := strings.TrimPrefix(v.text[c.at.end:], " ")
	end := len(v.text) - len(strings.TrimLeft(rest, "`"))
	return text.Edit{Start: end, End: end, New: " " + RunMark}
}

// add takes the command of an item. One that is only a cd or an export holds for those after it under its heading.
func (v *verifier) add(r run) {
	var left effect
	alone := false
	if file, err := code.ParseShell(r.text); err == nil && len(file.Stmts) > 0 {
		alone = true
		for _, stmt := range file.Stmts {
			e := effectOf(stmt)
			left = effect{left.moves || e.moves, left.sets || e.sets}
			alone = alone && e != effect{} && (!hasOwnFolder(stmt) || e.sets)
		}
	}
	if !v.holding || v.runs[len(v.runs)-1].under != r.under {
		v.runs, v.holding = append(v.runs, r), alone
		return
	}
	if left.moves && !alone {
		r.text = "(" + r.text + ")"
	}
	last := &v.runs[len(v.runs)-1]
	last.text += "\n" + r.text
	last.lines = append(last.lines, r.lines...)
	last.check = last.check || r.check
}

var (
	shells      = text.Set(`sh bash zsh shell console terminal shell-session shellscript`)
	commentary  = text.NewPattern(`(?m)^\s*#.*\n`)
	showsOutput = wording(`^<expected> ?:$|\b(?:output|prints|shows|see):$`)
	mustFail    = wording(`\b(?:should|must|will|to|expect\w*:?) fail`)
)

func (v *verifier) isShell(b *block) bool {
	first := strings.TrimPrefix(strings.TrimSpace(commentary().ReplaceAllString(b.text, "")), "$ ")
	first, _, _ = strings.Cut(first, "\n")
	return shells[b.language] || (b.language == "" && (v.doc.Own || isCommand(first)))
}

func (v *verifier) readFence(i int, at setting) {
	b := v.blocks[i]
	var lead *block
	if i > 0 && v.blocks[i-1].kind == paragraph &&
		(v.blocks[i-1].isLeadIn() || (v.blocks[i-1].item == b.item && b.item != nil)) {
		lead = v.blocks[i-1]
	}
	// A block with a #! line is a file to be written.
	if !v.isShell(b) || (strings.HasPrefix(b.text, "#!") && !v.doc.Own) ||
		(lead != nil && showsOutput.matches(plain(lead.text))) {
		return
	}
	if lead != nil && endsInRun.matches(plain(lead.text)) {
		at.weight = max(at.weight, afterRun)
	}
	script := withoutOutput(b.text)
	statements, err := statementsOf(script)
	if err != nil {
		// Only the workbench's own check sends such a block back; in another tool's plan it is a sketch.
		if v.doc.Own && !at.manual {
			v.add(run{text: strings.TrimSpace(script), lines: []int{b.line}, weight: at.weight, under: b.under})
		} else if at.weight >= inCheckingStep {
			v.checks = append(v.checks, Check{Text: oneLine(script), Line: b.line, Why: notShell})
		}
		return
	}
	expected := v.expectationAfter(i)
	background := false
	manual := at.manual
	var kept []statement
	lost := false // a cd or a variable has been set aside
	for n, s := range statements {
		c := examine(s.text)
		background = background || s.Background
		c.needsServer = c.needsServer && !background
		if s.Background && n+1 < len(statements) {
			c.endless, c.application = false, false
		}
		above, beside := plain(strings.ReplaceAll(s.above, "#", "")), plain(strings.ReplaceAll(s.beside, "#", ""))
		if above != "" {
			at.manual = manual || isManual(above)
		}
		why := v.obstacle(s.text, c, at)
		commentSaysOther := contradicts(beside, c) || mustFail.matches(above) || (!c.check && contradicts(above, c))
		expectsOther := n == len(statements)-1 && expected != "" && !expects(expected, c) &&
			(c.check || contradicts(expected, c) || at.weight < inVerification)
		if why == "" && (commentSaysOther || expectsOther || !introduces(lead, c)) {
			why = notExitZero
		}
		if n+1 < len(statements) && readsStatus(statements[n+1].Stmt) && why == notExitZero {
			why = ""
		}
		e := effectOf(s.Stmt)
		prepares := e != effect{} && !hasOwnFolder(s.Stmt)
		switch {
		case why != "":
		case lost:
			why = stranded
		case at.weight == inCheckingStep && !at.weight.wanted(c) && !prepares:
			why = partOfWork
		}
		lost = lost || (why != "" && prepares && !strings.Contains(s.beside, RunMark))
		switch marked := strings.Contains(s.beside, RunMark); {
		case marked:
			at.weight = inVerification
			kept = append(kept, s)
		case why == "" && (at.weight.wanted(c) || prepares):
			kept = append(kept, s)
		case why != "" && at.weight >= inCheckingStep && !c.chore:
			end := v.lineStarts[b.line+s.endLine-1] + len(strings.TrimRight(v.lines(b.line+s.endLine,
				b.line+s.endLine), "\n"))
			v.checks = append(v.checks, Check{oneLine(s.text + " " + s.beside), b.line + s.line, s.text, why, text.Edit{Start: end, End: end, New: " # " + RunMark}})
		}
	}
	v.addBlock(b, kept, at.weight)
}

// addBlock makes a command of each statement, but keeps together those that share a folder or variables.
func (v *verifier) addBlock(b *block, statements []statement, w weight) {
	var runs []run
	held, away := false, false
	for _, s := range statements {
		own, e := hasOwnFolder(s.Stmt), effectOf(s.Stmt)
		standsAlone := !held && (!away || own) && !readsStatus(s.Stmt)
		if len(runs) == 0 || standsAlone {
			runs = append(runs, run{text: s.text, weight: w, under: b.under})
		} else {
			runs[len(runs)-1].text += "\n" + s.text
		}
		for line := s.line; line <= s.endLine; line++ {
			runs[len(runs)-1].lines = append(runs[len(runs)-1].lines, b.line+line)
		}
		held, away = held || e.sets || (e.moves && !own), away || own
	}
	for _, r := range runs {
		r.command = examine(r.text)
		// What is left of a block whose real command was set aside proves nothing.
		if w.wanted(r.command) && (!onlyPrepares(r.text) ||
			(w == inVerification && len(statements) == len(r.lines) && onlyPrepares(b.text))) {
			v.add(r)
		}
	}
}

// onlyPrepares reports whether a script does nothing but change its folder and its variables.
func onlyPrepares(script string) bool {
	file, err := code.ParseShell(script)
	if err != nil {
		return false
	}
	for _, stmt := range file.Stmts {
		if effectOf(stmt) == (effect{}) || isChain(stmt) {
			return false
		}
	}
	return true
}

// AddCommand is the edit of the plan's markdown that adds a command to its verification.
func (d *Doc) AddCommand(markdown, command string) text.Edit {
	line := "`" + command + "`\n"
	if !examine(command).check {
		line = "`" + command + "` " + RunMark + "\n"
	}
	if section, ok := d.Section(VerificationRole); ok && d.Own {
		end := 0
		for _, row := range strings.SplitAfter(markdown, "\n")[:section.heading.endLine] {
			end += len(row)
		}
		if strings.HasSuffix(markdown[:end], "\n") &&
			strings.HasPrefix(markdown[:end][strings.LastIndex(markdown[:end-1], "\n")+1:], "#") {
			if !section.Empty {
				line += "\n"
			}
			return text.Edit{Start: end, End: end, New: line}
		}
	}
	end := len(strings.TrimRight(markdown, " \t\n"))
	return text.Edit{Start: end, End: len(markdown), New: "\n\n## Verification\n\n" + line}
}
