package execute

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/driver"
	"ultraplan/agent/permit"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// ownFiles are what a bundle folder holds besides the agent's work.
var ownFiles = strings.Fields(`bundle.json toggles.json skills.json tools.json permissions.json plan.md expected-outcome.md
	prompt-recommendations.md skills/** task_plan.md notes.md report.md execute-result.json execute-stderr.log state/**`)

// rulesOf adds to the bundle's rules the inherited ones, and the denials that hold in every run.
func rulesOf(c *core, job Job) (agent.Rules, error) {
	rules := agent.Spec{Mode: agent.Execute, Grant: job.Grant, Access: job.Access}.Rules()
	project, err := repo.Open(job.Dir)
	if err != nil {
		return rules, err
	}
	protected := job.protectedPaths(project.Root)
	if job.Agent != nil {
		unheld, err := unheldPaths(c)
		if err != nil {
			return rules, err
		}
		protected = append(protected, unheld...)
	}
	for _, path := range protected {
		if rule := grant.EditRule(path); !slices.Contains(rules.Deny, rule) {
			rules.Deny = append(rules.Deny, rule)
		}
	}
	return rules, nil
}

func newPolicy(rules agent.Rules, job Job) *permit.Policy {
	policy := permit.NewPolicy(rules, permit.Places{Root: job.Dir, Dir: job.Dir, Home: job.Access.Home})
	policy.Add(job.reachRules()...)
	for _, dir := range job.Added {
		policy.Add(grant.ReadRule(dir))
	}
	for _, skill := range job.Grant.Skills {
		policy.Add(grant.ReadRule(skill.Dir))
	}
	return policy
}

// protectedPaths lists what no edit may touch. Where the agent works inside the bundle
// folder, as it does by default, that is the bundle's files and not all of the folder.
func (j Job) protectedPaths(root string) []string {
	// The user's state folder is what vouches for approvals and confirmations.
	paths := []string{root + "/.ultraplan/**", j.State.Path("") + "/**"}
	for _, dir := range []string{disk.Resolve(j.Folder().Path("")), disk.Resolve(j.Bundle.Path(""))} {
		if _, inside := disk.Within(dir, j.Dir); !inside {
			paths = append(paths, dir+"/**")
			continue
		}
		for _, name := range slices.Concat(ownFiles, driver.RecordNames(dir, agent.Discover, agent.Execute)) {
			paths = append(paths, dir+"/"+name)
		}
	}
	return paths
}

// OwnPaths are the files that the program keeps within the working directory. A folder has a final slash.
func (j Job) OwnPaths() (own []string) {
	for _, protected := range j.protectedPaths(j.Dir) {
		if path, inside := disk.Within(j.Dir, protected); inside {
			own = append(own, strings.TrimSuffix(filepath.ToSlash(path), "**"))
		}
	}
	return own
}

// maxProtected bounds the rules for files that are too large to copy. Beyond it, their folders have one each.
const maxProtected = 50

// unheldPaths lists the files of which there can be no copy. The agent may not change them, or a command could destroy them for good.
func unheldPaths(c *core) (paths []string, err error) {
	now, err := c.checkpoints.Last(c.jobs.Context())
	var unheld []string
	for file, version := range now.Files() {
		if version.Unheld {
			unheld = append(unheld, file)
		}
	}
	if len(unheld) == 0 {
		return nil, err
	}
	c.log.Add(conversation.Warning, "No copy can be kept of "+text.Few(unheld)+", for size or for want of leave to read, so the agent may not change that.")
	for _, file := range unheld {
		if dir := path.Dir(file); len(unheld) > maxProtected && dir != "." {
			file = dir + "/**"
		}
		paths = append(paths, c.repo.Root+"/"+file)
	}
	return paths, nil
}

// reachRules are those of the bundle and the settings that open the sandbox.
func (j Job) reachRules() (rules []string) {
	for _, name := range j.Reach {
		rules = append(rules, grant.Spell(grant.Reach, name).Raw)
	}
	for _, written := range j.Grant.Rules.Allow {
		if rule, _ := grant.ParseRule(written); rule.Tool == grant.Reach {
			rules = append(rules, written)
		}
	}
	return rules
}
