package bundle

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Planned is an approved plan.
type Planned struct {
	Task, Markdown                            string
	Changes                                   []plan.Change // with paths from the repository's root
	Constraints, Assumptions, SuccessCriteria []string
	// Replanned means that work has begun under an earlier text. What was confirmed for that need not be again.
	Replanned bool
	// Sandbox, if it is chosen, is for a new or revised plan whose bundle has no choice yet.
	Sandbox Sandbox
	// CommandRules gives the least rules with which the judge lets a shell command run, and
	// RunnerRules those for its test runners with their ordinary arguments.
	CommandRules, RunnerRules func(command string) []string
	// Registry, which may be nil, gives the host from which the user has set a package manager to download, or "".
	Registry func(root, manager string) string
	// Calls, which may be nil, gives those that a command leads to through the scripts and targets at root.
	Calls func(root, command string) []string
	// Installed gives what the user already has for the repository at root.
	Installed func(root string) Bundle
}

// ForPlan makes or refreshes the bundle in folder, normally .ultraplan/bundle,
// with the least that a plan needs. What an earlier revision needed goes, and the
// user's toggles and edits stay. A bundle that this user's program did not make,
// such as one that came with a clone, is only offered, switched off.
func ForPlan(folder disk.Folder, trust disk.Trust, in *repo.Repo, p Planned) (*Review, error) {
	r, next, changed, err := draftForPlan(folder, trust, in, p)
	if err != nil {
		return nil, err
	}
	if !r.own && r.from.bundle != "" {
		r.notice = "this bundle was not made by you, so its entries are switched off; the file is kept as bundle.old.json"
		if err := r.keepCopy(File, r.from.bundle); err != nil {
			return nil, err
		}
	}
	agreed := r.agreedTo(p)
	if changed {
		if err := r.publish(next); err != nil {
			return nil, err
		}
	}
	r.readSkills()
	if changed && agreed != nil && within(r.grants(), agreed) {
		return r, r.Confirm()
	}
	return r, nil
}

// draftForPlan reads the folder, and gives the toggles that the plan calls for. It writes nothing.
func draftForPlan(folder disk.Folder, trust disk.Trust, in *repo.Repo, p Planned) (r *Review, next toggles, changed bool, err error) {
	r = newReview(folder, trust)
	r.assessor = newAssessor(in.Root)
	if _, err := r.reloadSources(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, toggles{}, false, err
	}
	needed := least(in, p)
	samePlan := r.own && r.Planned.PlanMarkdown == p.Markdown
	if samePlan {
		needed = needed.withCommandsOf(r.Planned)
	}
	if r.own {
		next = r.toggles
		next.Draft = r.Draft.rebase(r.Planned, needed)
		next.Draft.Runners = needed.Runners
		next.Draft.Task, next.Draft.PlanMarkdown = p.Task, p.Markdown
	} else {
		next = toggles{Format: togglesFormat, Draft: needed.Clone()}
		next.Draft.Offer(r.Draft)
	}
	// The sandbox would overrule what the user has confirmed or switched for this very plan.
	asMade := !r.Confirmed() && reflect.DeepEqual(r.Draft.enabledRules(), r.Planned.enabledRules())
	if p.Sandbox.Chosen && !next.Draft.Sandbox.Chosen && (!samePlan || asMade) {
		next.Draft.Sandbox = p.Sandbox
	}
	next.Planned = needed
	// Only a plan that changed brings new offers: they would withdraw a confirmation.
	changed = !r.own || !bytes.Equal(encode(next), encode(r.toggles))
	if changed {
		next.Draft.Offer(p.Installed(in.Root))
	}
	return r, next, changed, nil
}

func least(in *repo.Repo, p Planned) Bundle {
	b := Bundle{
		Task: p.Task, PlanMarkdown: p.Markdown, Runners: true,
		ExpectedOutcome:       bullets("", p.SuccessCriteria),
		PromptRecommendations: strings.TrimLeft(bullets("Constraints:\n", p.Constraints)+bullets("\nAssumptions:\n", p.Assumptions), "\n"),
	}
	doc := plan.Parse(p.Markdown)
	if b.ExpectedOutcome == "" {
		b.ExpectedOutcome = doc.Goal
	}
	add := func(list List, on bool, why string, texts ...string) {
		for _, text := range texts {
			if !slices.ContainsFunc(b.Rules, func(r Rule) bool { return r.Text == text }) {
				b.Rules = append(b.Rules, Rule{Text: text, List: list, Enabled: on, Why: why})
			}
		}
	}
	add(Allow, true, "Reading the repository.", grant.ReadRule(in.Root))
	for _, dir := range in.Added {
		add(Allow, true, "Reading a folder that you added.", grant.ReadRule(dir))
	}
	for _, change := range p.Changes {
		on, why, rules := changeRules(in.Root, change)
		add(Allow, on, why, rules...)
	}
	for _, command := range doc.Verification.Commands {
		add(Allow, true, "The plan's verification runs this.", p.CommandRules(command)...)
	}
	add(Allow, false, "Editing anywhere in the repository, beyond the planned files.", grant.EditRule(in.Root+"/**"))
	for _, command := range doc.Verification.Commands {
		add(Allow, true, "The project's test runner, with its ordinary arguments.", p.RunnerRules(command)...)
	}
	tools := in.Project().Tools()
	for _, command := range tools.Checks {
		rules := p.RunnerRules(command)
		if len(rules) == 0 {
			rules = p.CommandRules(command)
		}
		add(Allow, true, "The project's command to test, build or lint, with its ordinary arguments.", rules...)
	}
	add(Allow, true, "The project's Python environment.", p.CommandRules(tools.Activation)...)
	add(Allow, true, "The project's formatter.", each(tools.Formatters, grant.FormatRule)...)
	add(Allow, false, "The project's format command, which may change any file.", p.CommandRules(in.Project().Commands().Format)...)
	for _, rule := range slices.Concat(stepRules(in.Root, doc, p), registryRules(in.Project(), doc, p)) {
		add(Allow, rule.Enabled, rule.Why, rule.Text)
	}
	add(Deny, false, "Keeps the file tools away from .env files, examples included.", "Read(//**/.env*)")
	return b
}

// withCommandsOf keeps all rules but those for files as they were when the same plan was first bundled.
// Else the work itself, or a newer version of this program, could withdraw a confirmation.
func (b Bundle) withCommandsOf(earlier Bundle) Bundle {
	isForFiles := func(rule Rule) bool { return text.HasAnyPrefix(rule.Text, "Read(", "Edit(") }
	isGone := func(rule Rule) bool { return isForFiles(rule) && !slices.Contains(each(b.Rules, Rule.key), rule.key()) }
	files := slices.DeleteFunc(slices.Clone(b.Rules), func(rule Rule) bool { return !isForFiles(rule) })
	b.Rules = addMissing(slices.DeleteFunc(slices.Clone(earlier.Rules), isGone), files, Rule.key)
	b.Runners = earlier.Runners
	return b
}

// plainPath matches the paths that need no quoting, in a shell or in a rule.
var plainPath = text.NewPattern(`^[\w.][\w./@+-]*$`)

func changeRules(root string, change plan.Change) (on bool, why string, rules []string) {
	file := filepath.FromSlash(change.Path)
	if !filepath.IsAbs(file) {
		file = filepath.Join(root, file)
	}
	rules = []string{grant.EditRule(file)}
	switch {
	case outside(root, change.Path):
		if strings.HasPrefix(change.Path, "~") {
			rules = []string{"Edit(" + change.Path + ")"}
		}
		return false, "The plan changes this file, but it is outside the repository.", rules
	case file == root:
		return false, "The plan names the whole repository as a change.", rules
	case change.Deleted && plainPath().MatchString(change.Path):
		return true, "The plan deletes this file.", append(rules, "Bash(rm "+change.Path+")")
	case change.New:
		return true, "The plan creates this file.", rules
	}
	return true, "The plan changes this file.", rules
}

func bullets(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return heading + "- " + strings.Join(items, "\n- ") + "\n"
}
