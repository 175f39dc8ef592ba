package permit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan/code"
)

// banText applies deny and ask rules to text as it stands, for rules such as Bash(curl * | sh).
func (s *script) banText(text string) {
	if e, effect, ok := s.restricts(func(e entry) bool { return e.NamesTool(grant.Bash) && (e.Whole() || e.text.Matches(text)) }); ok {
		s.note(e.decides(effect, quote(text)))
	}
}

// ban applies deny and ask rules to a command, to its files and to what it launches.
func (s *script) ban(c command, depth int) {
	if !c.args[0].known {
		s.opaque(c.node, "runs a program that is not known until then")
		return
	}
	if depth > maxNesting {
		s.note(doubt("its commands are nested too deeply to follow"))
		return
	}
	if !s.step(1 + len(c.args)/10) {
		return
	}
	for _, spelling := range c.spellings() {
		s.banText(strings.Join(spelling, " "))
	}
	s.commands = append(s.commands, c)
	s.noteDeletions(c)
	s.suspect(c)
	s.banFiles(c)
	s.banLaunched(c, depth)
}

// gitValued are the options before git's subcommand that take the next word.
const gitValued = "-C -c --git-dir --work-tree --namespace --config-env"

// spellings are the ways in which a rule may name the command: as it is written,
// by its program's bare name, and without the options before a subcommand.
func (c command) spellings() [][]string {
	rest := values(c.args[1:])
	spellings := [][]string{values(c.all()), values(c.args)}
	names := []string{c.program()}
	if strings.Contains(c.args[0].value, "/") {
		files, _ := locateAll(c.args[0], c.at)
		for _, f := range files {
			names = append(names, grant.Fold(path.Base(f.real)))
		}
	}
	for _, name := range names {
		spellings = append(spellings, append([]string{name}, rest...))
	}
	if c.program() == "git" {
		after := skipOptions(c.args[1:], gitValued)
		spellings = append(spellings, append([]string{"git"}, values(after)...))
	}
	return spellings
}

// suspect asks about a command that a rule does not match, but may be meant for.
func (s *script) suspect(c command) {
	if s.spelledOut(c.node) {
		return
	}
	if e, _, ok := s.restricts(c.resembles); ok {
		reason := fmt.Sprintf("%s may do what the rule %s is about", quote(c.String()), e.written)
		s.note(Decision{Effect: Ask, Rule: e.written, Reason: reason})
	}
}

// resembles reports whether the command has a rule's program, and either all of
// the rule's other words in some arrangement, or a word that could be any of them.
func (c command) resembles(e entry) bool {
	wanted := strings.Fields(strings.TrimSuffix(e.Spec, ":*"))
	if e.Tool != grant.Bash || len(wanted) == 0 || !grant.ParseWildcard(grant.Fold(path.Base(wanted[0]))).Matches(c.program()) {
		return false
	}
	anyProgram := wanted[0] == "*"
	wanted = slices.DeleteFunc(wanted[1:], func(w string) bool { return w == "*" })
	args := c.args[1:]
	// A rule for any program would else cast doubt on every variable.
	if !allKnown(args) && !anyProgram {
		return len(wanted) == 0 || !otherSubcommand(wanted[0], args[0])
	}
	if e.text.Exact() && len(operands(args)) > len(slices.DeleteFunc(slices.Clone(wanted), code.IsOption)) {
		return false
	}
	return !slices.ContainsFunc(wanted, func(w string) bool { return !hasWord(values(args), w) })
}

func otherSubcommand(wanted string, first word) bool {
	isOperand := first.known && !first.isFlag()
	return isOperand && subcommand().MatchString(wanted) && first.value != wanted
}

// hasWord finds a rule's word among arguments. The letters of -rf may stand
// apart, and a long option may be shortened or have a value.
func hasWord(args []string, wanted string) bool {
	if slices.ContainsFunc(args, grant.ParseWildcard(wanted).Matches) {
		return true
	}
	if strings.HasPrefix(wanted, "--") {
		return slices.ContainsFunc(args, func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			return len(name) > len("--") && strings.HasPrefix(wanted, name)
		})
	}
	letters := strings.ToLower(shortOptions(args))
	return code.IsOption(wanted) && strings.Trim(strings.ToLower(wanted[1:]), letters+"*") == ""
}

// shortOptions joins the letters of every option with one dash.
func shortOptions(args []string) string {
	var letters strings.Builder
	for _, arg := range args {
		if code.IsOption(arg) && arg[1] != '-' {
			letters.WriteString(arg[1:])
		}
	}
	return letters.String()
}

// operands are the arguments that are not options.
func operands(args []word) []word {
	var list []word
	for i, arg := range args {
		if arg.known && arg.value == "--" {
			return append(list, args[i+1:]...)
		}
		if !arg.isFlag() {
			list = append(list, arg)
		}
	}
	return list
}

// skipOptions drops leading options. Those listed in valued take the next word.
func skipOptions(args []word, valued string) []word {
	return args[code.CountOptions(knownValues(args), valued):]
}
