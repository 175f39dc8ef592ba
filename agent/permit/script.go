package permit

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/bundle/grant"
)

// The limits of what is taken apart. Beyond them a person decides.
const (
	maxScript   = 256 << 10
	maxSteps    = 10_000 // statements, words and launched commands
	maxBrackets = 500    // open at once
	maxNesting  = 8      // of sh -c, env and their like
	maxFolders  = 16
)

// script judges shell text, part by part.
type script struct {
	*trial
	source string
	// depth counts the allowed commands that run this text. Within any, only bans are looked for.
	depth int
	// vouched is how many bytes of the source a rule spells out, operators and all.
	vouched int
}

// trial is what the scripts of one call share.
type trial struct {
	*Policy
	decision  Decision
	anything  bool     // all of Bash is allowed
	unruled   []string // the commands that need a rule, as they were written
	looks     int      // how many directory entries have been looked at
	steps     int
	acted     bool      // a command has been met that may change files
	commands  []command // all that were met, launched ones too
	deletions []deletion
}

func (t *trial) note(d Decision) { t.decision = t.decision.and(d) }

// step counts work, and reports whether the limit leaves room for it.
func (t *trial) step(n int) bool {
	t.steps += n
	if t.steps > maxSteps {
		t.note(doubt("it has too many parts to follow"))
	}
	return t.steps <= maxSteps
}

// try judges shell text that starts in the working folder.
func (p *Policy) try(source string) *trial {
	t := &trial{Policy: p, decision: free("it runs nothing")}
	s := &script{trial: t, source: strings.TrimSpace(source)}
	for _, e := range p.rules[Allow] {
		if n := e.vouches(s.source); e.Tool == grant.Bash && (e.Whole() || n > s.vouched) {
			t.anything, s.vouched = t.anything || e.Whole(), max(s.vouched, n)
			t.note(e.decides(Allow, quote(s.source)))
		}
	}
	// Only blanks are dropped: to the shell, a final \r or an escaped space is part of a word.
	if strings.Trim(source, " \t\n") != s.source || strings.HasSuffix(s.source, `\`) {
		s.source, s.vouched = source, 0
	}
	s.run(folders{p.at.Dir})
	return t
}

// vouches is the length of the text at the start of a script that the rule spells out.
func (e entry) vouches(source string) int {
	stem := e.text.Stem
	isAll := e.text.Exact() && source == stem
	isStart := e.text.Open && strings.ContainsAny(stem, "&|;\n") && strings.HasPrefix(source+" ", stem+" ")
	if isAll || isStart {
		return len(stem)
	}
	return 0
}

func (s *script) run(at folders) {
	s.banText(s.source)
	if strings.ContainsAny(s.source, "\r\x00") {
		s.note(doubt("it holds a carriage return or a null, which shells read in different ways"))
	}
	parsed, err := parse(s.source)
	if err != nil {
		s.unreadable(err, at)
		return
	}
	s.list(parsed.Stmts, at)
}

// unreadable still looks for bans, since a shell runs the lines before the one that it cannot parse.
func (s *script) unreadable(err error, at folders) {
	if s.vouched < len(s.source) {
		s.note(doubt(fmt.Sprintf("it cannot be read as a shell command: %v", err)))
	}
	for piece := range strings.FieldsFuncSeq(s.source, func(r rune) bool { return strings.ContainsRune("\n;&|()`", r) }) {
		if !s.step(1) {
			return
		}
		if parsed, err := parse(piece); err == nil {
			(&script{trial: s.trial, source: piece, depth: s.depth + 1}).list(parsed.Stmts, at)
		}
	}
}

// nested judges the text that a command hands to a shell.
func (s *script) nested(source string, at folders) {
	if s.depth >= maxNesting {
		s.note(doubt("its shells are nested too deeply to follow"))
		return
	}
	(&script{trial: s.trial, source: source, depth: s.depth + 1}).run(at)
}

func (s *script) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	return s.source[min(int(node.Pos().Offset()), end):end]
}

// spelledOut reports whether the user has confirmed the very text of a node.
func (s *script) spelledOut(node syntax.Node) bool {
	return s.vouched > 0 && (s.vouched == len(s.source) || int(node.End().Offset()) <= s.vouched)
}

// opaque notes something whose effect cannot be told from its text.
func (s *script) opaque(node syntax.Node, why string) {
	if s.spelledOut(node) {
		return
	}
	reason := quote(s.text(node)) + " " + why
	if e, _, ok := s.restricts(func(e entry) bool { return e.NamesTool(grant.Bash) }); ok {
		s.note(Decision{Effect: Ask, Rule: e.written, Reason: reason + ", so it could get past the rule " + e.written})
	} else if !s.anything && s.depth == 0 {
		s.note(doubt(reason))
	}
}

func (s *script) list(statements []*syntax.Stmt, at folders) outcome {
	after := stay(at)
	for _, statement := range statements {
		after = s.statement(statement, after.either())
	}
	return after
}

func (s *script) statement(statement *syntax.Stmt, at folders) outcome {
	if !s.step(1) {
		return stay(nil)
	}
	s.banText(strings.TrimRight(s.text(statement), "; &"))
	for _, redirect := range statement.Redirs {
		s.redirect(redirect, at)
	}
	after := s.compound(statement, at)
	if len(statement.Redirs) > 0 {
		after.failed = after.failed.or(at) // a redirection that fails keeps the command from running
	}
	switch {
	case statement.Background:
		return stay(at)
	case statement.Negated:
		return outcome{ok: after.failed, failed: after.ok}
	}
	return after
}

func (s *script) compound(statement *syntax.Stmt, at folders) outcome {
	switch node := statement.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return s.call(node, statement.Redirs, at)
	case *syntax.BinaryCmd:
		return s.binary(node, at)
	case *syntax.Block:
		return s.list(node.Stmts, at)
	case *syntax.Subshell:
		s.list(node.Stmts, at)
	case *syntax.TimeClause:
		if node.Stmt != nil {
			return s.statement(node.Stmt, at)
		}
	case *syntax.DeclClause:
		s.declare(node, at)
	case *syntax.TestClause:
		s.inspect(node, at)
	case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause, *syntax.ForClause:
		// Looking ahead through the whole body costs by its length.
		if !s.step(len(s.text(node))>>8) || moves(node) {
			at = nil
		}
		s.inspect(node, at)
	default:
		s.opaque(node, "defines a function, starts a coprocess or does arithmetic")
		s.inspect(node, nil)
		return stay(nil)
	}
	return stay(at)
}

func (s *script) binary(node *syntax.BinaryCmd, at folders) outcome {
	left := s.statement(node.X, at)
	switch node.Op {
	case syntax.AndStmt:
		right := s.statement(node.Y, left.ok)
		return outcome{ok: right.ok, failed: left.failed.or(right.failed)}
	case syntax.OrStmt:
		right := s.statement(node.Y, left.failed)
		return outcome{ok: left.ok.or(right.ok), failed: right.failed}
	}
	// With lastpipe, the last command of a pipeline runs in the shell itself.
	return stay(at.or(s.statement(node.Y, at).either()))
}
