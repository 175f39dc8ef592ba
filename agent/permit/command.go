package permit

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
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
func (c command) program() string { return fold(path.Base(c.args[0].value)) }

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
	return s.move(c)
}

// declare judges export and its like.
func (s *script) declare(node *syntax.DeclClause, at folders) {
	args := s.assignments(node.Args, at)
	c := command{node: node, args: append([]word{literal(node.Variant.Value)}, args...), at: at}
	if node.Variant.Value != "export" || len(args) == 0 || slices.ContainsFunc(args, func(w word) bool { return !w.harmlessAssignment() }) {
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
	if s.launched || s.anything || int(c.node.Pos().Offset()) < s.vouched {
		return
	}
	written := c
	for range maxNesting {
		if e, ok := s.first(Allow, c.allowedBy); ok {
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
	if e.Tool != bash || !c.args[0].known && !e.text.exact() {
		return false
	}
	// A rule for find is for finding, unless it says more.
	if action := findAction(c); action != "" && !strings.Contains(e.Spec, action) {
		return false
	}
	if strings.ContainsAny(e.Spec, "\"'\\`(") && e.text.matches(c.String()) {
		return true
	}
	return e.text.matches(joinMasked(sources(c.all()))) || allKnown(c.all()) && e.text.matches(joinMasked(values(c.all())))
}

func joinMasked(words []string) string {
	for i, w := range words {
		words[i] = strings.ReplaceAll(w, " ", "\x00")
	}
	return strings.Join(words, " ")
}

// move follows cd, so that later paths are judged from the right folder.
func (s *script) move(c command) outcome {
	name := c.args[0]
	switch {
	case name.known && !slices.Contains(movers, name.value):
		return stay(c.at)
	case name.value != "cd" || len(c.args) != 2 || !c.args[1].known || strings.HasPrefix(c.args[1].value, "-") || c.at == nil:
		return stay(nil)
	}
	var to folders
	for _, dir := range c.at {
		target := from(dir, c.args[1].value)
		to = append(to, path.Clean(target))
		// The shell takes .. by name, but falls back on where links really lead.
		if physical := resolve(target); physical != resolve(path.Clean(target)) {
			to = append(to, physical)
		}
	}
	return outcome{ok: to.or(to), failed: c.at}
}

// devices can be read and written freely.
var devices = []string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}

// redirect judges a redirection as the Read or the Write that it is.
func (s *script) redirect(node *syntax.Redirect, at folders) {
	if node.N != nil && strings.HasPrefix(node.N.Value, "{") {
		s.opaque(node, "sets a variable that commands may obey")
	}
	if node.Hdoc != nil {
		s.inspect(node.Hdoc, at)
	}
	tool := "Write"
	switch node.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return
	case syntax.WordHdoc:
		s.inspect(node.Word, at)
		return
	case syntax.RdrIn, syntax.DplIn:
		tool = read
	}
	for _, target := range s.words([]*syntax.Word{node.Word}, at) {
		duplicates := node.Op == syntax.DplIn || node.Op == syntax.DplOut
		if duplicates && target.known && (target.value == "-" || strings.Trim(target.value, "0123456789") == "") {
			continue
		}
		// To zsh, >! is an operator and the file is the next word.
		target.known = target.known && !strings.HasPrefix(target.value, "!")
		files, known := locateAll(target, at)
		if !known && !s.spelledOut(node) {
			s.note(doubt("the file in " + quote(s.text(node)) + " is not known until it runs"))
		}
		for _, f := range files {
			if decision := s.judgeFile(tool, f); decision.Rule != "" || !s.spelledOut(node) {
				s.note(decision)
			}
		}
	}
}

// locateAll gives the files that a word may name. A device is none.
func locateAll(w word, at folders) (files []file, known bool) {
	switch {
	case !w.known:
		return nil, false
	case slices.Contains(devices, w.value):
		return nil, true
	case path.IsAbs(w.value):
		return []file{locate(w.value)}, true
	}
	for _, dir := range at {
		files = append(files, locate(from(dir, w.value)))
	}
	return files, at != nil
}
