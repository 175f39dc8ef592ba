package verify

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/check"
	"ultraplan/plan/code"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file tells which tests a verification does not reach.

// runner is a call of a program whose results can be read.
type runner struct {
	call     string
	language string
	chosen   []string // the arguments that choose among the tests
}

var (
	runnerCall = text.NewPattern(`^(?:(go) test|(cargo) (?:test|nextest run)|(pytest|py\.test|unittest)|(jest|vitest|mocha|node(?: \S+)* --test))(?: |$)`)
	choosing   = text.NewPattern(`^(?:-[kmtgp]|--?(?:run|skip|grep|package|lib|test|bin|doc|testNamePattern|test-name-pattern|testPathPatterns?))(?:=|$)|^[^-].*[/.]|^\.$`)
	choosesAll = text.NewPattern(`^(?:\./\.\.\.|(?:\./)?tests?/|[\d.]+\w?|.*\.(?:out|xml|json|ini|toml))$|config\.`)
)

func runnerOf(program string, args []string) (runner, bool) {
	call := strings.Join(append([]string{program}, args...), " ")
	found := runnerCall().FindStringSubmatch(call)
	if found == nil {
		return runner{}, false
	}
	language := slices.IndexFunc(found[1:], func(name string) bool { return name != "" })
	r := runner{call: call, language: []string{"Go", "Rust", "Python", "JavaScript"}[language]}
	for _, arg := range strings.Fields(call[len(found[0]):]) {
		isFilter := r.language == "Rust" && !code.IsOption(arg) && !strings.Contains(call, "--features")
		if (isFilter || choosing().MatchString(arg)) && !choosesAll().MatchString(arg) {
			r.chosen = append(r.chosen, arg)
		}
	}
	return r, true
}

// Covers reports whether some commands run all the tests that a project's own command does.
func Covers(tree Tree, commands []string, own string) bool {
	planned, whole := Change{Commands: commands}.route(tree), Change{Commands: []string{own}}.route(tree)
	if slices.Contains(planned.calls, own) {
		return true
	}
	if len(whole.runners) == 0 { // only its name is known
		return slices.ContainsFunc(planned.calls, func(call string) bool {
			rest, found := strings.CutPrefix(call, own+" ")
			return found && !strings.Contains(strings.ToLower(rest), "test")
		})
	}
	isHandedMore := slices.ContainsFunc(planned.calls, func(call string) bool {
		rest, found := strings.CutPrefix(call, own+" ")
		return found && whole.runners[0].call != own && len(operands(strings.Fields(strings.TrimPrefix(rest, "--")))) > 0
	})
	isCovered := func(all runner) bool {
		return slices.ContainsFunc(planned.runners, func(r runner) bool {
			return r.language == all.language && !slices.ContainsFunc(r.chosen, func(arg string) bool { return !slices.Contains(all.chosen, arg) })
		})
	}
	return !isHandedMore && !slices.ContainsFunc(whole.runners, func(all runner) bool { return !isCovered(all) })
}

// needsOutside matches the reason for a skip that a sandbox may have brought about.
var needsOutside = text.NewPattern(`(?i)database|\bdb\b|postgres|mysql|sqlite|redis|mongo|docker|network|internet|offline|connect|socket|server|` +
	`\.env|_URL\b|\bDSN\b|credential|permission|read-only`)

var onlyLooks = text.NewPattern(`^(?:(?:git )?grep|rg|test|\[|ls|cat|cd|echo) `)

// NotRun gives the caveats on the tests that a passed verification did not run. own is the project's test command, or "".
func (c Change) NotRun(v *state.Verification, own string) (found []state.Caveat) {
	report := func(format string, args ...any) {
		found = append(found, state.Caveat{Kind: state.TestsNotRun, Message: fmt.Sprintf(format, args...)})
	}
	for _, result := range v.Results {
		route := Change{Commands: []string{result.Command}}.route(c.After)
		switch {
		case result.Tests != nil && result.Tests.Passed == 0 && !result.Uncounted:
			report("no test passed in %s", quoted(result.Command))
		case result.Tests == nil && !result.Uncounted && len(route.runners) > 0:
			report("%s shows no result of any test", quoted(result.Command))
		case result.Tests == nil && !result.Uncounted && check.HidesFailure(result.Command):
			report("%s would pass even if what it runs failed", quoted(result.Command))
		case result.Old && len(route.runners) > 0 && route.callsAfterTests():
			report("%s stops at the old failures, so the rest of it may not have run", quoted(result.Command))
		}
		blamed := slices.DeleteFunc(slices.Clone(result.Skips), func(skip string) bool {
			return !needsOutside().MatchString(skip[strings.Index(skip, ": ")+1:])
		})
		if v.Sandboxed && len(blamed) > 0 {
			report("skipped in the sandbox, which may be why: %s", text.Few(blamed))
		}
	}
	isProgram := func(f File) bool { return code.KindOf(f.Path) == code.Program }
	calls := c.route(c.After).calls
	switch {
	case !slices.ContainsFunc(c.Files, isProgram):
	case own != "" && !Covers(c.After, c.Commands, own):
		report("the project's own %s was not run, and the plan's commands may miss a test that it has", quoted(own))
	case len(calls) > 0 && len(slices.DeleteFunc(calls, onlyLooks().MatchString)) == 0:
		report("the verification only looks at files, and runs none of the changed code")
	}
	return found
}

// callsAfterTests reports whether anything follows the first runner.
func (r *route) callsAfterTests() bool {
	return !strings.HasSuffix(r.calls[len(r.calls)-1], r.runners[0].call)
}
