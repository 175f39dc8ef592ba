package execute

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/driver"
	"ultraplan/agent/permit"
	"ultraplan/bundle/grant"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// ownFiles are what a bundle folder holds besides the agent's work.
var ownFiles = strings.Fields(`bundle.json toggles.json skills.json tools.json permissions.json plan.md expected-outcome.md
	prompt-recommendations.md skills/** task_plan.md notes.md report.md execute-result.json execute-stderr.log state/**`)

// setRules adds to the bundle's rules the inherited ones, and the denials that hold in every run.
func (r *Run) setRules() error {
	project, err := repo.Open(r.job.Dir)
	if err != nil {
		return err
	}
	r.rules = agent.Spec{Mode: agent.Execute, Grant: r.job.Grant, Access: r.job.Access}.Rules()
	for _, path := range r.job.protectedPaths(project.Root) {
		if rule := grant.EditRule(path); !slices.Contains(r.rules.Deny, rule) {
			r.rules.Deny = append(r.rules.Deny, rule)
		}
	}
	if r.job.Agent != nil {
		if err := r.protectUnheld(&r.rules); err != nil {
			return err
		}
	}
	r.policy = permit.NewPolicy(r.rules, permit.Places{Root: r.job.Dir, Dir: r.job.Dir, Home: r.job.Access.Home})
	r.policy.SetOptions(r.policyOptions())
	for _, dir := range r.job.Added {
		r.policy.Add(grant.ReadRule(dir))
	}
	for _, skill := range r.job.Grant.Skills {
		r.policy.Add(grant.ReadRule(skill.Dir))
	}
	return nil
}

// protectedPaths lists what no edit may touch. Where the agent works inside the bundle
// folder, as it does by default, that is the bundle's files and not all of the folder.
func (j Job) protectedPaths(root string) []string {
	// The user's state folder is what vouches for approvals and confirmations.
	paths := []string{root + "/.ultraplan/**", j.State.Path("") + "/**"}
	for _, dir := range []string{permit.Resolve(j.Folder().Path("")), permit.Resolve(j.Bundle.Path(""))} {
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

// judge is the Grant's: every call but those of host tools waits for it.
func (r *Run) judge(ctx context.Context, call agent.Call) agent.Verdict {
	t := r.inTurn(func(*turn) {})
	if t == nil {
		return agent.Verdict{Reason: errNoStep.Error()}
	}
	reason, err := r.refusalReason(ctx, call)
	if err == nil {
		// The watcher would notice a changed plan too, but perhaps a call too late.
		if err = r.intact(); err != nil {
			t.cancel(err)
		}
	}
	if err == nil && reason == "" && t.ctx.Err() == nil {
		if err = r.beginChange(t, call); err != nil {
			t.cancel(err)
		}
	}
	if err != nil || t.ctx.Err() != nil {
		return agent.Verdict{Reason: "The run is being paused."}
	}
	r.with(func() {
		if reason != "" {
			refusal := state.Refusal{Step: t.step, Call: r.describe(call), Reason: reason}
			r.log.Explained(call.ID)
			r.log.Add(conversation.Warning, "Refused "+refusal.Call+": "+reason)
			_ = r.record(state.Refused(refusal)) // a failure stops the activity
		}
	})
	if reason != "" {
		return agent.Verdict{Reason: "Refused: " + reason + ". Do not work around this. If the step needs it, finish the step as blocked."}
	}
	return agent.Verdict{Allow: true}
}

// refusalReason is why the rules or the user refuse a call, or "".
func (r *Run) refusalReason(ctx context.Context, call agent.Call) (string, error) {
	r.refreshGrants()
	switch decision := r.policy.Judge(call); {
	case decision.Effect == permit.Allow:
		return "", nil
	case decision.Effect != permit.Ask:
		return cmp.Or(decision.Reason, "a rule denies it"), nil
	case r.job.Headless:
		return decision.Reason + ", and nobody is there to ask", nil
	}
	reply, err := r.await(ctx, func() *Request {
		r.refreshGrants()
		decision := r.policy.Judge(call) // an answer given meanwhile may cover this call
		if decision.Effect == permit.Allow {
			return nil
		}
		return &Request{
			Call: r.describe(call), Change: proposed(call), Reason: decision.Reason, Suggest: decision.Suggest,
			Outside: call.Outside != "" && r.job.Sandbox.On,
		}
	})
	if err != nil || reply.Allow {
		return "", err
	}
	return userSaidNo(reply), nil
}
