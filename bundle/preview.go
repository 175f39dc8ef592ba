package bundle

import (
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Preview is what the bundle of a plan would grant, in few words. Its strings are unsafe to print.
type Preview struct {
	Hash    string // as Review.Hash will give it
	Sandbox Sandbox
	// Edits, Commands and Others are what the allow rules are about, but for reading the repository.
	Edits, Commands, Others []string
	Reaches                 []string // the hosts, ports and files to which they open the sandbox
	Always                  []string // the rules that are allowed for good in the repository
	Ask, Deny               []string
	Caveats                 []string // of the executing agent
	Risks                   []Risk
	Servers, Skills         []string

	weighty bool // one of those, or a risk, has not been confirmed before
}

// NeedsOwnConfirmation reports whether it is more than a yes to the plan should confirm.
func (p Preview) NeedsOwnConfirmation() bool { return p.weighty }

// PreviewForPlan says what ForPlan would make, and writes nothing. The executor may be nil.
func PreviewForPlan(folder disk.Folder, trust disk.Trust, in *repo.Repo, p Planned, executor Executor) (Preview, error) {
	r, next, _, err := draftForPlan(folder, trust, in, p)
	if err != nil {
		return Preview{}, err
	}
	agreed := r.agreedTo(p)
	r.toggles = next
	rules := r.Draft.enabledRules()
	preview := Preview{
		Hash: r.hash(), Sandbox: r.Draft.Sandbox, Risks: r.risks(), Always: r.Memory().Recall(disk.Allowed), Ask: rules.Ask, Deny: rules.Deny,
		weighty: !within(r.weighty(), agreed),
	}
	for _, rule := range rules.Allow {
		preview.addRule(in.Root, rule)
	}
	for _, tool := range r.Draft.Tools {
		if tool.Enabled && tool.Kind == MCP {
			preview.Servers = append(preview.Servers, tool.Name)
		}
	}
	for _, skill := range r.Draft.Skills {
		if skill.Enabled {
			preview.Skills = append(preview.Skills, skill.Name)
		}
	}
	if executor != nil {
		preview.Caveats = slices.DeleteFunc(executor.Caveats(rules), func(c string) bool { return strings.HasPrefix(c, grant.WhenNative) })
	}
	return preview, nil
}

func (p *Preview) addRule(root, written string) {
	rule, _ := grant.ParseRule(written) // one that cannot be read has no tool, and is a risk
	path, inRoot := strings.CutPrefix(unescape.Replace(rule.Spec), "/"+root+"/")
	prefix, open := strings.CutSuffix(rule.Spec, ":*")
	switch {
	case written == grant.ReadRule(root):
	case rule.Tool == "Edit" && inRoot:
		p.Edits = append(p.Edits, path)
	case rule.Tool == "Bash" && open:
		// It covers the exact commands that start with it.
		p.Commands = slices.DeleteFunc(p.Commands, func(exact string) bool { return strings.HasPrefix(exact+" ", prefix+" ") })
		p.Commands = append(p.Commands, prefix+" …")
	case rule.Tool == "Bash" && rule.Spec != "":
		p.Commands = append(p.Commands, rule.Spec)
	case rule.Tool == grant.Reach:
		p.Reaches = append(p.Reaches, rule.Spec)
	case rule.Tool == "Format":
		p.Commands = append(p.Commands, rule.Spec)
	default:
		p.Others = append(p.Others, written)
	}
}
