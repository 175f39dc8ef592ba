package bundle

import (
	"path"
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// beyondTheProject matches the calls that act on history, other machines or services, or that delete or are named for it.
var beyondTheProject = text.NewPattern(`(^|[\s;&|(])(git|gh|jj|curl|wget|ssh|docker|docker-compose|kubectl|helm|terraform|psql|sudo|rm|ultraplan)\s|` +
	`\s(-g|--global)\b|(?i)\b((dist)?clean|reset|drop|wipe|purge|prune|destroy|nuke|flush|truncate|rollback|rimraf)\b`)

// callsForCare reports whether a command, or a script or target behind it, does more than work on the project. A step may name one only to explain.
func (p Planned) callsForCare(root, command string) bool {
	calls := []string{command}
	if p.Calls != nil {
		calls = append(calls, p.Calls(root, command)...)
	}
	return slices.ContainsFunc(calls, func(call string) bool { return beyondTheProject().MatchString(call) || plan.CommandRisk(call) != "" })
}

// stepRules are for the commands that the steps name. One that calls for any care is only offered, switched off.
func stepRules(root string, doc *plan.Doc, p Planned) (rules []Rule) {
	assessor := newAssessor(root)
	isRisky := func(written string) bool {
		rule, err := grant.ParseRule(written)
		return err != nil || strings.Join(assessor.allowing(rule), "") != ""
	}
	for _, step := range doc.Steps {
		for _, command := range step.Commands() {
			needed := p.CommandRules(command)
			on := !slices.ContainsFunc(needed, isRisky) && !p.callsForCare(root, command)
			for _, rule := range needed {
				rules = append(rules, Rule{Text: rule, List: Allow, Enabled: on, Why: "A step names this command."})
			}
		}
	}
	return rules
}

var (
	installing = text.NewPattern(`\b(npm|pnpm|yarn|pip3?|go)\s+(?:(?:--filter|-F|-w|-C|workspace)\s+\S+\s+|-\S+\s+)*(?:add|install|i|ci|get|mod tidy|update)\b`)
	dependency = text.NewPattern(`(?i)\binstall|\bdependenc`)
)

// registryRules open the registry of each package manager with which a step installs something.
func registryRules(project code.Project, doc *plan.Doc, p Planned) (rules []Rule) {
	var managers []string
	for _, step := range doc.Steps {
		for _, match := range installing().FindAllStringSubmatch(strings.Join(step.Commands(), "\n"), -1) {
			managers = append(managers, match[1])
		}
	}
	if slices.ContainsFunc(doc.Steps, func(step plan.Step) bool { return dependency().MatchString(step.Body) }) {
		node, _, _ := strings.Cut(project.InstallCommand(), " ")
		byManifest := map[string]string{"package.json": node, "go.mod": "go", "pyproject.toml": "pip", "requirements.txt": "pip"}
		for _, change := range p.Changes {
			managers = append(managers, byManifest[path.Base(change.Path)])
		}
	}
	slices.Sort(managers)
	for _, manager := range slices.Compact(managers) {
		if manager == "" || p.Registry == nil {
			continue
		}
		if host := p.Registry(project.Root, manager); host != "" {
			why := "A step installs something, and your " + manager + " is set to this registry."
			rules = append(rules, Rule{Text: grant.Spell(grant.Reach, host).Raw, List: Allow, Enabled: true, Why: why})
		}
	}
	return rules
}
