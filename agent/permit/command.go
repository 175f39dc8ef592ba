package permit

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/bundle/grant"
)

// command is a program with its arguments, and the variables set for it.
type command struct {
	node      syntax.Node
	variables []word
	args      []word             // the program first
	input     []*syntax.Redirect // those of its statement
	at        folders
}

func (c command) all() []word { return slices.Concat(c.variables, c.args) }

func (c command) String() string { return strings.Join(sources(c.all()), " ") }

// program is the name under which bans know the command: /bin/RM is rm.
func (c command) program() string { return grant.Fold(path.Base(c.args[0].value)) }

func (c command) running(args []word) command {
	c.variables, c.args = nil, args
	return c
}

func (s *script) call(node *syntax.CallExpr, input []*syntax.Redirect, at folders) outcome {
	c := command{node: node, variables: s.assignments(node.Assigns, at), args: s.words(node.Args, at), input: input, at: at}
	if len(c.args) == 0 {
		if slices.ContainsFunc(node.Assigns, func(a *syntax.Assign) bool { return !localVariable(a.Name.Value) }) {
			s.grant(c.running(c.variables))
		}
		return stay(at)
	}
	s.grant(c)
	s.ban(c, 0)
	if _, onlyReads := filesRead(c); !onlyReads && !isPlainGit(s.served(c)) {
		s.acted = true
	}
	return s.move(c)
}

// declare judges export and its like.
func (s *script) declare(node *syntax.DeclClause, at folders) {
	args := s.assignments(node.Args, at)
	c := command{node: node, args: append([]word{literal(node.Variant.Value)}, args...), at: at}
	if node.Variant.Value != "export" || len(args) == 0 ||
		slices.ContainsFunc(args, func(w word) bool { return !w.harmlessAssignment() }) {
		s.grant(c)
	}
	if slices.ContainsFunc(node.Args, func(a *syntax.Assign) bool { return a.Name == nil }) {
		s.opaque(node, "may run what a variable holds")
	}
	s.ban(c, 0)
}

func (s *script) assignments(nodes []*syntax.Assign, at folders) []word {
	var words []word
	for _, node := range nodes {
		s.inspect(node, at)
		w := word{source: s.text(node), value: s.text(node)}
		if node.Name != nil && node.Value != nil {
			if fields, known := s.expand(node.Value, nil); known && len(fields) == 1 {
				w.value, w.known = node.Name.Value+"="+fields[0], true
			}
		}
		words = append(words, w)
	}
	return words
}

// grant looks for what lets a command run: a rule, or that it only reads.
func (s *script) grant(c command) {
	if s.depth > 0 || s.anything || int(c.node.Pos().Offset()) < s.vouched {
		return
	}
	written := c
	for range maxNesting {
		if e, ok := s.allowsCommand(c); ok {
			s.note(e.decides(Allow, quote(c.String())))
			return
		}
		inner, ok := c.unwrapped()
		if !ok {
			break
		}
		c = inner
	}
	decision, ok := s.onlyReads(c)
	if !ok {
		decision, ok = s.formats(c)
	}
	if !ok {
		decision, ok = s.everyday(c)
	}
	if !ok {
		decision = unruled(quote(written.String()), s.suggest(c)...)
	}
	if decision.Effect != Allow {
		s.unruled = append(s.unruled, written.String())
	}
	s.note(decision)
}

// allowedBy matches word by word: a space inside quotes is not one between
// words, unless the rule has quotes of its own.
func (c command) allowedBy(e entry) bool {
	if e.Tool != grant.Bash || (!c.args[0].known && !e.text.Exact()) {
		return false
	}
	// A rule for find is for finding, unless it says more.
	if action := findAction(c); action != "" && !strings.Contains(e.Spec, action) {
		return false
	}
	if strings.ContainsAny(e.Spec, "\"'\\`(") && e.text.Matches(c.String()) {
		return true
	}
	return e.text.Matches(joinMasked(sources(c.all()))) || (allKnown(c.all()) && e.text.Matches(joinMasked(values(c.all()))))
}

func joinMasked(words []string) string {
	for i, w := range words {
		words[i] = strings.ReplaceAll(w, " ", "\x00")
	}
	return strings.Join(words, " ")
}
