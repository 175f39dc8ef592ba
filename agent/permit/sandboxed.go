package permit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
)

// Sandbox is what a policy knows of the sandbox in which commands run.
type Sandbox struct {
	// Tree is the folder that commands may change, with links resolved.
	Tree string
	// RulesDecide means that it only confines: a call in it needs the rules that it would need without it.
	RulesDecide bool
	// Protects reports whether a file in it is read-only or hidden there.
	Protects func(path string) bool
	// Unsaved gives a file among those of a deletion that no checkpoint holds, or "".
	Unsaved func(Deletion) string
}

// Deletion is what a command plainly deletes.
type Deletion struct {
	Path  string   // absolute: a file, or a folder with what it holds
	Names []string // if any, only the files and folders below Path whose names fit one of these globs
}

// judgeSandboxed allows every command but those that a deny or an ask rule is about,
// and those that plainly delete what cannot be brought back. If the rules decide, it adds nothing to them.
func (p *Policy) judgeSandboxed(source string) Decision {
	plain := p.try(source)
	if plain.decision.Effect == Deny || p.options.Sandbox.RulesDecide {
		return plain.decision
	}
	// The sandbox itself holds the deny rules about files, so no doubt about those is worth a question.
	inside := p.variant(func(effect Effect, e entry) (entry, bool) {
		return e, effect == Ask || (effect == Deny && e.NamesTool(grant.Bash))
	})
	inside.confined = true
	inside.add(Allow, []string{grant.Bash, grant.Read, grant.Edit})
	decision := inside.try(source).decision
	if decision.Effect != Allow && len(inside.rules[Ask])+len(inside.rules[Deny]) > 0 {
		decision.Suggest = nil
		return decision
	}
	for _, d := range plain.deletions {
		if _, inTree := disk.Within(p.options.Sandbox.Tree, d.Path); !inTree {
			continue
		}
		if lost := p.options.Sandbox.Unsaved(d.Deletion); lost != "" {
			reason := fmt.Sprintf("%s deletes %s, which no checkpoint holds", quote(d.command), quote(p.short(lost)))
			return Decision{Effect: Ask, Reason: reason, Suggest: []string{grant.ExactRule(d.command).Raw}}
		}
	}
	return free("it runs in the sandbox")
}

// judgeOutside is for a command that asks to leave the sandbox. A rule for Bash is
// about commands inside, so only one for Outside lets it.
func (p *Policy) judgeOutside(call agent.Call) Decision {
	unconfined := p.variant(func(effect Effect, e entry) (entry, bool) {
		if e.Tool == grant.Outside {
			e.Tool = grant.Bash
			return e, true
		}
		return e, effect != Allow || e.Tool != grant.Bash
	})
	unconfined.options.Sandbox = nil
	decision := unconfined.try(call.Command).decision
	if decision.Effect != Ask {
		return decision
	}
	asked := "it asks to run outside the sandbox: " + call.Outside
	if strings.HasPrefix(decision.Reason, noRule) && !slices.ContainsFunc(decision.Suggest, isFileRule) {
		decision.Reason = asked
	} else {
		decision.Reason = asked + "; and " + decision.Reason
	}
	// A rule about files would hold inside too, and for the file tools.
	if slices.ContainsFunc(decision.Suggest, isFileRule) {
		decision.Suggest = nil
	}
	for i, rule := range decision.Suggest {
		decision.Suggest[i] = grant.Outside + strings.TrimPrefix(rule, grant.Bash)
	}
	return decision
}

func isFileRule(rule string) bool { return !strings.HasPrefix(rule, grant.Bash+"(") }

// editsInSandbox reports whether a command in the sandbox could change a file with no rule.
func (p *Policy) editsInSandbox(f file) bool {
	if p.options.Sandbox == nil || p.options.Sandbox.RulesDecide {
		return false
	}
	_, inTree := disk.Within(p.options.Sandbox.Tree, f.real)
	return inTree && !p.options.Sandbox.Protects(f.real)
}

// deletion is a Deletion that no allow rule covers.
type deletion struct {
	Deletion
	command string
}

// noteDeletions collects what a command's own words say that it deletes.
func (s *script) noteDeletions(c command) {
	if s.options.Sandbox == nil || s.confined || s.spelledOut(c.node) {
		return
	}
	targets, names := deleted(c)
	if _, allowed := s.first(Allow, c.allowedBy); allowed {
		return
	}
	for _, w := range targets {
		files, _ := locateAll(w, c.at)
		for _, f := range files {
			// rm takes a link away, not what it leads to, unless a slash follows its name.
			gone := path.Join(disk.Resolve(path.Dir(f.named)), path.Base(f.named))
			if strings.HasSuffix(w.value, "/") {
				gone = f.real
			}
			s.deletions = append(s.deletions, deletion{Deletion{Path: gone, Names: names}, c.String()})
		}
	}
}

func deleted(c command) (targets []word, names []string) {
	args := c.args[1:]
	switch c.program() {
	case "rm", "unlink", "shred":
		return operands(args), nil
	case "find":
		words := values(args)
		if !slices.Contains(words, "-delete") && !slices.Contains(words, "rm") {
			return nil, nil
		}
		for i, w := range words[:len(words)-1] {
			if w == "-name" && !slices.Contains(words, "-not") && !slices.Contains(words, "!") {
				names = append(names, words[i+1])
			}
		}
		return findStarts(args), names
	case "git":
		args = skipOptions(args, gitValued)
		letters := shortOptions(values(args))
		removesIgnored := strings.ContainsAny(letters, "xX") && !strings.Contains(letters, "n")
		if len(args) == 0 || args[0].value != "clean" || !removesIgnored {
			return nil, nil
		}
		targets = operands(args[1:])
		if len(targets) == 0 {
			targets = []word{literal(".")}
		}
	}
	return targets, nil
}
