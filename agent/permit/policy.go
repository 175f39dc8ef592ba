// Package permit judges the calls of any agent by permission rules. Where a rule could be
// read two ways, an allow rule gets the narrow reading and a deny rule the wide one.
package permit

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Effect is what becomes of a call. The greater is the stricter.
type Effect int

// The effects. The zero value is none of them, so it allows nothing.
const (
	Allow Effect = iota + 1
	Ask
	Deny
)

func (e Effect) String() string {
	return map[Effect]string{Allow: "allow", Ask: "ask", Deny: "deny"}[e]
}

// Decision is the judgement of a call. Its strings quote the call, so they are unsafe to print.
type Decision struct {
	Effect Effect
	Rule   string // the rule that decided, if one did
	Reason string // for the user and for the model
	// Suggest holds, with Ask, the rules that together would allow this call and
	// its like. It is empty where only a yes for this one call will do.
	Suggest []string
}

// Places are the absolute folders from which paths start.
type Places = grant.Places

// Policy judges calls. It is safe for concurrent use.
type Policy struct {
	at, real Places // as given, and with symbolic links resolved

	mu      sync.RWMutex
	rules   map[Effect][]entry
	options Options
	// confined marks the variant that judges what is left to judge inside the sandbox.
	confined bool
}

// entry is a rule that is ready to be matched.
type entry struct {
	grant.Rule
	written string // the user's spelling, where Rule is its repair
	text    grant.TextPattern
	paths   []grant.PathPattern
	granted bool // by SetGrants
}

// NewPolicy judges by rules the calls of an agent that works in the root. An allow rule that cannot be read grants nothing.
func NewPolicy(rules agent.Rules, at Places) *Policy {
	root, home := tidy(at.Root), tidy(at.Home)
	p := &Policy{at: Places{Root: root, Dir: root, Home: home}, rules: map[Effect][]entry{}}
	p.real = Places{Root: disk.Resolve(root), Dir: disk.Resolve(root), Home: disk.Resolve(home)}
	p.add(Allow, rules.Allow)
	p.add(Ask, rules.Ask)
	p.add(Deny, rules.Deny)
	return p
}

// tidy makes a place that was left empty one in which no file lies.
func tidy(folder string) string {
	return filepath.ToSlash(filepath.Clean(cmp.Or(folder, "/dev/null/nowhere")))
}

// Add allows more from now on. Deny and ask rules still come first.
func (p *Policy) Add(allow ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.add(Allow, allow)
}

func (p *Policy) add(effect Effect, rules []string) {
	for _, written := range rules {
		rule, ok := inForce(written, effect)
		if !ok {
			continue
		}
		e := entry{Rule: rule, written: written, text: grant.ParseText(rule.Spec)}
		if rule.IsPath() {
			e.paths = p.patterns(rule.Spec, effect)
		}
		p.rules[effect] = append(p.rules[effect], e)
	}
}

// inForce is what a rule counts as in a list. A slip of the pen never grants, and never lifts a ban.
func inForce(written string, effect Effect) (grant.Rule, bool) {
	rule, err := grant.ParseRule(written)
	if err != nil && effect != Allow {
		rule, err = grant.ParseRule(written + ")")
	}
	why, fixed := rule.Repair()
	if fixed.Raw != "" {
		rule = fixed
	}
	return rule, err == nil && (why == "" || effect != Allow)
}

// Judge decides a call: deny rules first, then ask rules, then allow rules. What
// no rule allows is asked, apart from reading inside the root.
func (p *Policy) Judge(call agent.Call) Decision {
	p.mu.RLock()
	defer p.mu.RUnlock()
	switch {
	case call.Host:
		return free("it is one of this program's own tools")
	case !grant.IsReadTool(call.Tool) && bytes.Contains(call.Input, []byte(environ.Masked)):
		// Written back, it would take the place of the secret.
		return Decision{Effect: Deny, Reason: environ.Masked + " only stands for a secret that you are not shown; edit the text beside it, and leave it out"}
	case call.Tool == grant.Bash && p.options.Sandbox != nil && call.Outside != "":
		return p.judgeOutside(call)
	case call.Tool == grant.Bash && p.options.Sandbox != nil:
		return p.judgeSandboxed(call.Command)
	case call.Tool == grant.Bash:
		return p.try(call.Command).decision
	case grant.IsReadTool(call.Tool), grant.IsEditTool(call.Tool):
		return p.judgeFileTool(call)
	}
	return p.judgeOther(call)
}

// judgeOther is for the tools whose argument is a name, a URL or nothing.
func (p *Policy) judgeOther(call agent.Call) Decision {
	subject, suggested := call.Query, grant.Spell(call.Tool, "")
	switch call.Tool {
	case grant.WebFetch:
		subject = grant.HostOf(call.Query)
		suggested = grant.Spell(grant.WebFetch, "domain:"+subject)
	case "Skill":
		subject = strings.TrimPrefix(subject, "/")
		suggested = grant.Spell(call.Tool, subject)
	}
	what := strings.TrimSpace(call.Tool + " " + quote(call.Query))
	for _, effect := range []Effect{Deny, Ask, Allow} {
		if e, ok := p.first(effect, func(e entry) bool { return e.NamesTool(call.Tool) && e.Fits(subject) }); ok {
			return e.decides(effect, what)
		}
	}
	if _, ok := inForce(suggested.Raw, Allow); !ok || strings.Contains(suggested.Raw, "*") || !suggested.Fits(subject) {
		return unruled(what)
	}
	return unruled(what, suggested.Raw)
}

func (p *Policy) first(effect Effect, match func(entry) bool) (entry, bool) {
	if i := slices.IndexFunc(p.rules[effect], match); i >= 0 {
		return p.rules[effect][i], true
	}
	return entry{}, false
}

// restricts finds a deny rule that matches, or else an ask rule.
func (p *Policy) restricts(match func(entry) bool) (entry, Effect, bool) {
	if e, ok := p.first(Deny, match); ok {
		return e, Deny, true
	}
	e, ok := p.first(Ask, match)
	return e, Ask, ok
}

func (e entry) decides(effect Effect, what string) Decision {
	verb := map[Effect]string{Allow: "allows", Ask: "asks before", Deny: "denies"}[effect]
	return Decision{Effect: effect, Rule: e.written, Reason: fmt.Sprintf("the rule %s %s %s", e.written, verb, what)}
}

func free(reason string) Decision { return Decision{Effect: Allow, Reason: reason} }

func doubt(reason string) Decision { return Decision{Effect: Ask, Reason: reason} }

const noRule = "no rule allows "

func unruled(what string, suggest ...string) Decision {
	return Decision{Effect: Ask, Reason: noRule + what, Suggest: suggest}
}

// and joins the decisions on two parts of one call. The stricter stands.
func (d Decision) and(other Decision) Decision {
	switch {
	case other.Effect > d.Effect, other.Effect == Allow && d.Effect == Allow && d.Rule == "":
		return other
	case other.Effect != Ask || d.Effect != Ask || d.Suggest == nil:
		return d
	case other.Suggest == nil:
		return other
	}
	for _, rule := range other.Suggest {
		if !slices.Contains(d.Suggest, rule) {
			d.Suggest = append(slices.Clip(d.Suggest), rule)
		}
	}
	return d
}

func quote(s string) string {
	if s == "" {
		return ""
	}
	return "`" + text.Clip(s, 120) + "`"
}
