package conversation

import (
	"fmt"

	"ultraplan/agent"
	"ultraplan/plan/state"
)

// admit records the account of a session that has just started, before anything is
// sent to it. The lead's and the executor's stand for the plan. The first time that
// one of those has a warning, it is an error, so that a person reads it in time.
func (c *Conversation) admit(session agent.Session) error {
	account, meter := session.Account(), c.options.Meter
	now := state.Identified{Agent: c.options.Agent.Name(), Model: account.Model, Login: account.Login}
	known := now == meter.journal.State().Account
	leads := c.options.Lane == state.Lead || c.options.Lane == state.Executor
	if !leads || c.options.Role == state.Reviewer {
		if account.Warning != "" && !known {
			c.options.Log.Add(Warning, account.Warning)
		}
		return nil
	}
	if c.options.Lane == state.Executor && !meter.Unattended {
		c.options.Log.Add(Aside, "Using "+now.Agent+": "+account.String()) // a run on its own screen has no header for it
	}
	if known {
		return nil
	}
	if err := meter.journal.Record(now); err != nil {
		return err
	}
	if account.Warning == "" || meter.Unattended {
		return nil
	}
	return fmt.Errorf("nothing has been sent yet, because %s; to use it all the same, try again", account.Warning)
}
