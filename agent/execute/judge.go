package execute

import (
	"cmp"
	"context"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/permit"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

// judge decides a call by the rules, and where they do not say, by the user. It is safe for concurrent use.
type judge struct {
	*core
	rules    agent.Rules
	policy   *permit.Policy
	headless bool
}

// refusalReason is why the rules or the user refuse a call, or "". Only the end of ctx makes it fail.
func (j *judge) refusalReason(ctx context.Context, call agent.Call) (string, error) {
	decision := j.decide(call)
	switch {
	case decision.Effect == permit.Allow:
		return "", nil
	case decision.Effect != permit.Ask:
		return cmp.Or(decision.Reason, "a rule denies it"), nil
	case j.headless:
		return decision.Reason + ", and nobody is there to ask", nil
	}
	reply, err := j.askUser(ctx, &Request{
		Call: j.names.describe(call), Change: proposed(call), Outside: j.names.leavesSandbox(call),
		Reason: decision.Reason, Suggest: decision.Suggest,
		allowed: func() bool { return j.decide(call).Effect == permit.Allow },
	})
	if err != nil || reply.Allow {
		return "", err
	}
	return reply.refusalReason(), nil
}

// decide goes by the rules, and by what the user has allowed at prompts and not removed since.
func (j *judge) decide(call agent.Call) permit.Decision {
	j.refreshGrants()
	return j.policy.Judge(call)
}

func (j *judge) refreshGrants() {
	j.policy.SetGrants(slices.Concat(j.execution().Granted, j.recall(disk.Allowed)))
}

// grant allows rules for the rest of the run, or for good. If they cannot be kept for good, they still hold for the run.
func (j *judge) grant(rules []string, forGood bool) error {
	if forGood {
		err := j.memory.Add(disk.Allowed, rules...)
		if err == nil {
			return nil
		}
		j.log.Add(conversation.Warning, "Allowed for this run only: "+err.Error())
	}
	return j.record(state.Granted{Rules: rules})
}

// recall lists what the user has chosen for good in this repository.
func (c *core) recall(topic disk.Topic) []string { return c.memory.Recall(topic) }

// remember keeps an answer. If it cannot, the user is only asked again.
func (c *core) remember(topic disk.Topic, facts ...string) {
	c.noteForgotten(c.memory.Add(topic, facts...))
}

// rememberVerification keeps those commands of a verification that has passed which could serve another plan.
func (c *core) rememberVerification() {
	checks := slices.DeleteFunc(slices.Clone(c.plan.commands), func(command string) bool { return !plan.IsCheck(command) })
	if len(checks) > 0 {
		c.noteForgotten(c.memory.Replace(disk.Verification, checks...))
	}
}

func (c *core) noteForgotten(err error) {
	if err != nil {
		c.log.Add(conversation.Warning, "It is not remembered: "+err.Error())
	}
}
