package bundle

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan"
)

// maxCompared bounds the search for shadows, which compares every rule with every other.
const maxCompared = 1000

// knownRule is what depends on a rule's text alone.
type knownRule struct {
	grant.Rule
	works     bool
	anywhere  []Risk          // in any list
	allowed   []Risk          // in the allow list
	coveredBy map[string]bool // the texts of the compared rules that cover it, its own included
}

func (a *assessor) rule(rules []Rule, at int) []Risk {
	rule := rules[at]
	known := a.know(rule.Text)
	risks := slices.Clone(known.anywhere)
	if at == maxCompared {
		risks = append(risks, Risk{Reason: fmt.Sprintf("from here on, past %d rules, shadows are not looked for", maxCompared)})
	}
	if !known.works {
		return risks
	}
	if rule.List == Allow {
		risks = append(risks, known.allowed...)
	}
	if at >= maxCompared {
		return risks
	}
	return append(risks, because(a.shadow(rules[:min(len(rules), maxCompared)], at))...)
}

// shadow names a rule that leaves the one at this place without effect, or "".
func (a *assessor) shadow(rules []Rule, at int) string {
	rule := rules[at]
	known := a.compare(rules[at].Text)
	reason := ""
	for i, other := range rules {
		if i == at || !other.Enabled || other.List.strength() < rule.List.strength() {
			continue
		}
		wider := a.compare(other.Text)
		switch {
		case !known.coveredBy[other.Text]:
		case other.List != rule.List:
			return fmt.Sprintf("it is shadowed by the %s rule %s, which wins", other.List, other.Text)
		// That "edit anywhere" covers a planned file is news only to one who switches the file off.
		case rule.Enabled && rule.Why != "":
		// Of two rules that cover each other, the later is the spare one.
		case reason == "" && (i < at || !wider.coveredBy[rule.Text]):
			reason = fmt.Sprintf("it is shadowed by %s, so switching it off changes nothing", other.Text)
		}
	}
	return reason
}

func (a *assessor) know(raw string) *knownRule {
	if known, ok := a.rules[raw]; ok {
		return known
	}
	known := &knownRule{anywhere: because(prefixed("it", disguise(raw))...)}
	a.rules[raw] = known
	var err error
	known.Rule, err = grant.ParseRule(raw)
	if err != nil {
		known.anywhere = append(known.anywhere, Risk{Reason: "it is not a rule, and allows nothing: " + err.Error()})
		return known
	}
	if why, working := known.Repair(); why != "" {
		known.anywhere = append(known.anywhere, Risk{Reason: "Claude Code would ignore it: " + why, Fix: working.Raw})
		return known
	}
	known.works, known.allowed = true, because(prefixed("it", a.allowing(known.Rule)...)...)
	return known
}

// compare reads a rule, and notes which of the rules compared so far cover it and are covered by it.
func (a *assessor) compare(raw string) *knownRule {
	known := a.know(raw)
	if !known.works || known.coveredBy != nil {
		return known
	}
	known.coveredBy = map[string]bool{raw: true}
	for _, other := range a.compared {
		if other.Covers(known.Rule) {
			known.coveredBy[other.Raw] = true
		}
		if known.Covers(other.Rule) {
			other.coveredBy[raw] = true
		}
	}
	a.compared = append(a.compared, known)
	return known
}

// allowing gives the reasons for care in allowing a rule.
func (a *assessor) allowing(rule grant.Rule) []string {
	switch rule.Tool {
	case "Outside":
		rule.Tool = "Bash"
		return append([]string{"lets a command run outside the sandbox unasked"}, a.allowing(rule)...)
	case "Bash":
		if rule.Spec == "" {
			return []string{breadthRisk("*")}
		}
		command := strings.TrimSuffix(rule.Spec, ":*")
		_, arguments, _ := strings.Cut(command, " ")
		return slices.Concat([]string{breadthRisk(rule.Spec), plan.CommandRisk(command)}, downloadRisks(command), pathRisks(a.root, strings.Fields(arguments)))
	case grant.Reach:
		if strings.HasPrefix(rule.Spec, "./") {
			return []string{"lets commands read a secret file"}
		}
		if strings.Contains(rule.Spec, "*") {
			return []string{"opens every subdomain, and any of them can carry your data away"}
		}
	case "Read", "Glob", "Grep":
		return a.pathRule("read", rule.Spec)
	case "Edit", "Write", "MultiEdit", "NotebookEdit":
		return a.pathRule("change", rule.Spec)
	case "WebFetch":
		if rule.Spec == "" || rule.Spec == "domain:*" {
			return []string{"allows any web address, and an address can carry your data away"}
		}
	}
	return nil
}

var unescape = strings.NewReplacer(`\[`, "[", `\]`, "]", `\*`, "*", `\\`, `\`)

func (a *assessor) pathRule(verb, spec string) (reasons []string) {
	if spec == "" {
		return []string{"lets the agent " + verb + " any file, outside the repository too"}
	}
	// Two slashes begin an absolute path, and one begins a relative one.
	name := strings.TrimPrefix(unescape.Replace(spec), "/")
	if outside(a.root, name) {
		reasons = append(reasons, "lets the agent "+verb+" files outside the repository")
	}
	if aimsAtSecrets(strings.TrimPrefix(name, a.root)) {
		reasons = append(reasons, "lets the agent "+verb+" secret files")
	}
	if verb == "change" && slices.ContainsFunc(strings.Split(strings.TrimPrefix(name, a.root), "/"), grant.IsControlName) {
		reasons = append(reasons, "lets the agent change a control file, which other programs run or obey")
	}
	return reasons
}
