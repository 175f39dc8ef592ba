package bundle

import (
	"cmp"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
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
		risks = because(slices.Concat(r.assessor.item(skill.Item), r.skillFiles(skill).risks)...)
		if !isFolderName(skill.Name) {
			risks = append(risks, Risk{Reason: "its name is not a plain folder name, and is never used as a path"})
		}
	case Tools:
		tool := r.Draft.Tools[at.Index]
		if tool.Kind == MCP && strings.HasPrefix(tool.CommandLine(), tool.Install) {
			tool.Install = "" // its risks are those of the command, and are told once
		}
		risks = because(slices.Concat(r.assessor.item(tool.Item), r.assessor.server(tool))...)
	case Rules:
		risks = r.assessor.rule(r.Draft.Rules, at.Index)
	case Texts:
		risks = because(r.assessor.text(Text(at.Index), *Text(at.Index).In(&r.Draft))...)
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

// assessor finds risks, and remembers them by content, since a screen asks after every key.
type assessor struct {
	root     string // the repository around the bundle
	reasons  map[string][]string
	rules    map[string]*knownRule
	compared []*knownRule
}

func newAssessor(root string) *assessor {
	return &assessor{root: root, reasons: map[string][]string{}, rules: map[string]*knownRule{}}
}

func (a *assessor) remember(key string, find func() []string) []string {
	if _, known := a.reasons[key]; !known {
		a.reasons[key] = find()
	}
	return a.reasons[key]
}

func (a *assessor) item(item Item) []string {
	return a.remember("item\x00"+item.Name+"\x00"+item.SourceURL+"\x00"+item.Install+"\x00"+item.Auth+"\x00"+item.Rationale, func() []string {
		return append(prefixed("its install command", commandRisks(item.Install)...), slices.Concat(
			prefixed("its name", disguise(item.Name)),
			prefixed("its source", disguise(item.SourceURL)),
			prefixed("its description", hiddenIn(item.Rationale+item.Auth)),
		)...)
	})
}

func (a *assessor) server(tool Tool) []string {
	if tool.Kind != MCP {
		return nil
	}
	return a.remember("server\x00"+tool.Name+"\x00"+tool.URL+"\x00"+tool.CommandLine(), func() []string {
		reasons := slices.Concat(prefixed("its command", serverRisks(a.root, tool.Command)...), prefixed("its URL", disguise(tool.URL)))
		if why := tool.unusable(); why != "" {
			reasons = append(reasons, "it will be skipped: "+why)
		}
		return reasons
	})
}

func (a *assessor) text(which Text, content string) []string {
	return a.remember(which.String()+text.Hash(content), func() []string {
		reasons := prefixed("it", hiddenIn(content))
		if which == Plan {
			for _, command := range plan.Parse(content).Verification.Commands {
				reasons = append(reasons, prefixed("its verification command", append(commandRisks(command), actionRisk(command))...)...)
			}
		}
		return reasons
	})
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
