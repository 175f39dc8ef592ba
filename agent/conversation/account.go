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
	if lane := c.options.Lane; (lane != state.Lead && lane != state.Executor) || c.options.Role == state.Reviewer {
		if account.Warning != "" && now != meter.journal.State().Account {
			c.options.Log.Add(Warning, account.Warning)
		}
		return nil
	}
	if c.options.Lane == state.Executor && !meter.Unattended {
		c.options.Log.Add(Output, "Using "+now.Agent+": "+account.String()) // a run on its own screen has no header for it
	}
	if now == meter.journal.State().Account {
		return nil
	}
	if err := meter.journal.Record(now); err != nil || account.Warning == "" || meter.Unattended {
		return err
	}
	return fmt.Errorf("nothing has been sent yet, because %s; to use it all the same, try again", account.Warning)
}
