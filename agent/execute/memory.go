package execute

import (
	"slices"

	"ultraplan/agent/conversation"
	"ultraplan/plan"
	"ultraplan/plan/sys/disk"
)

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
