package permit

import (
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"

	"mvdan.cc/sh/v3/syntax"
)

// plainLaunches match a launcher's own words where they change nothing that a rule
// cares about. Then a rule for the command holds through the launcher.
var plainLaunches = map[string]text.Pattern{
	"timeout": text.NewPattern(`^(-[sk] \w+ )*[\d.]+[smhd]?$`),
	"nice":    text.NewPattern(`^(-n ?\d+)?$`),
	"stdbuf":  text.NewPattern(`^(-[ioe] ?[L0] ?)*$`),
	"command": nothing, "env": nothing, "time": nothing,
}

var nothing = text.NewPattern(`^$`)

// takesScript reports whether a program runs the shell text after its option -c.
func takesScript(program string) bool {
	return code.IsShell(program) || program == "su" || program == "script"
}

// launched splits a launcher's arguments into its own and the command.
func (c command) launched() (own []word, inner command, ok bool) {
	launch, ok := code.ReadLaunch(append([]string{c.program()}, knownValues(c.args[1:])...))
	if !ok {
		return nil, command{}, false
	}
	own, inner = c.args[launch.Length-launch.Own:launch.Length], c.running(c.args[launch.Length:])
	for len(inner.args) > 0 && (code.IsAssignment(inner.args[0].value) || inner.args[0].value == "-") {
		inner.variables, inner.args = append(inner.variables, inner.args[0]), inner.args[1:]
	}
	return own, inner, true
}

// unwrapped takes off one layer that makes no difference to an allow rule.
func (c command) unwrapped() (command, bool) {
	if len(c.variables) > 0 {
		harmless := c.variables[0].harmlessAssignment()
		c.variables = c.variables[1:]
		return c, harmless
	}
	plain := plainLaunches[c.args[0].value]
	own, inner, ok := c.launched()
	if !ok || plain == nil || len(inner.args) == 0 {
		return inner, false
	}
	return inner, allKnown(own) && plain().MatchString(strings.Join(values(own), " "))
}

func (s *script) banLaunched(c command, depth int) {
	switch program := c.program(); {
	case takesScript(program):
		s.banShell(c)
	case program == "eval":
		s.banScript(c, skipOptions(c.args[1:], ""))
	case program == "watch":
		own, _, _ := c.launched()
		s.banScript(c, c.args[1+len(own):])
	case program == "trap":
		actions := operands(c.args[1:])
		s.banScript(c, actions[:min(1, len(actions))])
	case program == "alias" || program == "hash" || program == "enable":
		s.opaque(c.node, "can give a program another name")
	case program == "source" || program == ".":
		if !allKnown(c.args) || readsInput(c.args[1:]) {
			s.opaque(c.node, "runs text that is not known until then")
		}
	case program == "find":
		s.banFind(c, depth)
	}
	if own, inner, ok := c.launched(); ok {
		s.banInner(c, own, inner, depth)
	}
}

func (s *script) banInner(c command, own []word, inner command, depth int) {
	if _, plain := c.running(c.args).unwrapped(); !plain && len(own) > 0 {
		// Its options may be ones that change the folder, hold a script or take a word.
		inner.at = nil
		s.suspectEach(c, depth)
	}
	if c.program() == "xargs" {
		inner.args = slices.Clone(inner.args)
		if len(inner.args) > 0 {
			inner.args = append(inner.args, anyWord)
		}
		if strings.ContainsAny(shortOptions(values(own)), "IiJ") && len(inner.args) > 0 &&
			takesScript(inner.program()) {
			s.opaque(c.node, "builds a script from its input")
		}
	}
	if len(inner.args) > 0 {
		s.ban(inner, depth+1)
	}
}

// suspectEach tries each argument of a launcher as the start of its command.
func (s *script) suspectEach(c command, depth int) {
	const most = 32
	hasScriptOption := c.program() == "flock" || c.program() == "npx"
	for i := 1; i < min(len(c.args), most) && depth < maxNesting; i++ {
		switch arg := c.args[i]; {
		case !arg.known:
			s.opaque(c.node, "may run a program that is not known until then")
		case c.program() == "env" && splitOption().MatchString(arg.value):
			s.banScript(c, append([]word{literal(splitOption().ReplaceAllString(arg.value, ""))}, c.args[i+1:]...))
		case hasScriptOption && arg.value == "-c" && i+1 < len(c.args):
			s.banScript(c, c.args[i+1:i+2])
		default:
			s.suspect(c.running(c.args[i:]))
		}
	}
}

var (
	splitOption  = text.NewPattern(`^(-[iv]*S|--s[a-z-]*=?)`)
	scriptOption = text.NewPattern(`^(-[a-zA-Z]*c[a-zA-Z]*|--command)$`)
)

func (s *script) banShell(c command) {
	const valued = "-o -O --rcfile --init-file"
	args := c.args[1:]
	if i := slices.IndexFunc(args, func(w word) bool { return scriptOption().MatchString(w.value) }); i >= 0 {
		// Every later word is tried, since any of them may be the script.
		for _, w := range operands(args[i+1:]) {
			s.banScript(c, []word{w})
		}
		return
	}
	files := skipOptions(args, valued)
	fromInput := readsInput(files) || strings.Contains(shortOptions(values(args[:len(args)-len(files)])), "s")
	if len(files) > 0 && files[0].known && !fromInput {
		return
	}
	for _, redirect := range c.input {
		if redirect.Hdoc != nil {
			s.nested(redirect.Hdoc.Lit(), c.at)
		} else if redirect.Op == syntax.WordHdoc {
			s.banScript(c, s.words([]*syntax.Word{redirect.Word}, c.at))
		}
	}
	s.opaque(c.node, "runs text that is not known until then")
}

func readsInput(files []word) bool {
	return len(files) > 0 && (files[0].value == "-" || text.HasAnyPrefix(files[0].value, "/dev/", "/proc/"))
}

func (s *script) banScript(c command, words []word) {
	if !allKnown(words) {
		s.opaque(c.node, "runs text that is not known until then")
		return
	}
	s.nested(strings.Join(values(words), " "), c.at)
}

var (
	findRuns   = []string{"-exec", "-execdir", "-ok", "-okdir"}
	findWrites = []string{"-delete", "-fprint", "-fprint0", "-fprintf", "-fls"}
)

// findAction is the first argument with which find does more than find.
func findAction(c command) string {
	if c.program() == "find" {
		for _, arg := range c.args[1:] {
			if !arg.known || slices.Contains(findRuns, arg.value) || slices.Contains(findWrites, arg.value) {
				return arg.value
			}
		}
	}
	return ""
}

func (s *script) banFind(c command, depth int) {
	for i, arg := range c.args {
		if arg.value == "-delete" {
			s.ban(c.running([]word{{source: c.String(), value: "rm", known: true}, anyWord}), depth+1)
		}
		if !slices.Contains(findRuns, arg.value) {
			continue
		}
		var args []word
		for _, w := range c.args[i+1:] {
			if w.value == ";" || w.value == "+" {
				break
			}
			w.known = w.known && !strings.Contains(w.value, "{}")
			args = append(args, w)
		}
		if len(args) > 0 {
			s.ban(c.running(args), depth+1)
		}
	}
}
