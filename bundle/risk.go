package bundle

import (
	"cmp"
	"slices"
	"strings"

	"ultraplan/plan"
)

// Risk is a reason to look twice at an entry. Its strings are unsafe to print.
type Risk struct {
	At      Ref
	Subject string // the entry's name, or the rule
	Reason  string
	Fix     string // for a rule, a spelling that works, if there is one
}

// String is the risk as one sentence.
func (r Risk) String() string { return r.Subject + ": " + r.Advice() }

// Advice is the reason, with the working spelling if there is one.
func (r Risk) Advice() string {
	if r.Fix == "" {
		return r.Reason
	}
	return r.Reason + "; write " + r.Fix
}

// Risks are those of everything that is switched on, in the bundle's order.
func (r *Review) Risks() []Risk {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.risks()
}

func (r *Review) risks() (risks []Risk) {
	for _, section := range []Section{Sandboxing, Skills, Tools, Rules, Texts, Unapplied} {
		for _, entry := range r.Draft.Entries(section) {
			if entry.Enabled {
				risks = append(risks, r.risksAt(entry.Ref)...)
			}
		}
	}
	return risks
}

// RisksAt are the risks that an entry has, or would have if it were switched on.
func (r *Review) RisksAt(at Ref) []Risk {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.risksAt(at)
}

func (r *Review) risksAt(at Ref) []Risk {
	entry, ok := r.Draft.Entry(at)
	if !ok {
		return nil
	}
	var risks []Risk
	switch at.Section {
	case Skills:
		skill := r.Draft.Skills[at.Index]
		risks = because(slices.Concat(skill.risks(), r.skillFiles(skill).risks)...)
		if !isFolderName(skill.Name) {
			risks = append(risks, Risk{Reason: "its name is not a plain folder name, and is never used as a path"})
		}
	case Tools:
		risks = because(r.Draft.Tools[at.Index].risks(r.Root())...)
	case Rules:
		risks = r.assessor.rule(r.Draft.Rules, at.Index)
	case Texts:
		risks = because(textRisks(Text(at.Index), *Text(at.Index).In(&r.Draft))...)
	case Sandboxing:
		if at.Index == VerifyOutsideRow {
			risks = because(verifyOutsideRisk)
		}
	case Unapplied:
		risks = because("this key is kept in the file, and never applied; only allow, ask and deny are")
	}
	for i := range risks {
		risks[i].At, risks[i].Subject = at, entry.Name
	}
	return risks
}

func because(reasons ...string) (risks []Risk) {
	for i, reason := range reasons {
		if reason != "" && !slices.Contains(reasons[:i], reason) {
			risks = append(risks, Risk{Reason: reason})
		}
	}
	return risks
}

// assessor finds the risks of rules, and remembers them by content, since each is compared with every other.
type assessor struct {
	root     string // the repository around the bundle
	rules    map[string]*knownRule
	compared []*knownRule
}

func newAssessor(root string) *assessor { return &assessor{root: root, rules: map[string]*knownRule{}} }

func (i Item) risks() []string {
	return slices.Concat(
		prefixed("its install command", commandRisks(i.Install)...),
		prefixed("its name", disguise(i.Name)),
		prefixed("its source", disguise(i.SourceURL)),
		prefixed("its description", hiddenIn(i.Rationale+i.Auth)),
	)
}

func (t Tool) risks(root string) []string {
	if t.Kind != MCP {
		return t.Item.risks()
	}
	if strings.HasPrefix(t.CommandLine(), t.Install) {
		t.Install = "" // its risks are those of the command, and are told once
	}
	return slices.Concat(
		t.Item.risks(),
		prefixed("its command", serverRisks(root, t.Command)...),
		prefixed("its URL", disguise(t.URL)),
		prefixed("it will be skipped:", t.unusable()),
	)
}

func textRisks(which Text, content string) []string {
	reasons := prefixed("it", hiddenIn(content))
	if which == Plan {
		for _, command := range plan.Parse(content).Verification.Commands {
			reasons = append(reasons, prefixed("its verification command", append(commandRisks(command), actionRisk(command))...)...)
		}
	}
	return reasons
}

// prefixed gives each reason its subject, and drops the empty ones.
func prefixed(subject string, reasons ...string) (sentences []string) {
	for _, reason := range reasons {
		if reason != "" {
			sentences = append(sentences, subject+" "+reason)
		}
	}
	return sentences
}

// disguise says how a name, address or command may not be what it seems, or "".
func disguise(s string) string { return cmp.Or(hiddenIn(s), lookAlikeIn(s)) }
