package planning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// maxEntries bounds a lane's activity, so that memory stays flat however much is streamed.
const maxEntries = 200

// crew owns which agents there are, what each is told and given, and their activity.
type crew struct {
	core  *core
	file  *planFile
	reach *reach

	roles                 agent.Roles // nil for no agent
	meter                 *conversation.Meter
	passEnv               []string
	headless, reviewFirst bool
	logs                  map[string]*conversation.Log // by lane
	cheaper               map[state.Role]agent.Offer   // as the role's latest session had it
}

func newCrew(c *core, file *planFile, reach *reach, o Options) *crew {
	return &crew{
		core: c, file: file, reach: reach,
		roles: o.Roles, meter: o.Meter, passEnv: o.PassEnv, headless: o.Headless, reviewFirst: o.ReviewFirst,
		logs: map[string]*conversation.Log{}, cheaper: map[state.Role]agent.Offer{},
	}
}

var errNoAgent = errors.New("there is no agent in this run; edit the plan yourself, or start again with --agent")

// absent reports whether this run has no agent.
func (c *crew) absent() bool { return c.roles == nil }

// leadAgent names the lead's agent, or is "" if there is none.
func (c *crew) leadAgent() string {
	if c.absent() {
		return ""
	}
	return c.roles[state.Lead].Agent.Name()
}

// affordable is asked before any agent is set to work. It halts the engine once the budget is reached.
func (c *crew) affordable() bool {
	c.core.HaltOn(c.meter.Check())
	return c.core.Halt() == nil
}

func (c *crew) memory() disk.Memory {
	return c.core.journal.Trust.Memory(repo.Identity(c.reach.repo.Root))
}

func (c *crew) briefing() briefing {
	return briefing{State: c.reach.renumbered(c.core.now()), Plan: c.file.text(), Headless: c.headless, Verified: c.memory().Recall(disk.Verification)}
}

// spec describes a session in a role, with the named system prompt.
func (c *crew) spec(role state.Role, system string, tools ...agent.Tool) agent.Spec {
	return agent.Spec{
		Mode: agent.Plan, Dir: c.reach.repo.Root, AddDirs: c.reach.repo.Added, Access: c.reach.access,
		Model: c.roles[role].Model, System: prompt(system, nil), Tools: tools, PassEnv: c.passEnv,
	}
}

func (c *crew) conversationOptions(role state.Role, lane string, spec agent.Spec) conversation.Options {
	if !c.headless {
		spec.AskFolder = func(ctx context.Context, dir string) error { return c.reach.askFolder(ctx, lane, dir) }
	}
	return conversation.Options{Agent: c.roles[role].Agent, Spec: spec, Role: role, Lane: lane, Meter: c.meter, Log: c.log(lane)}
}

// log is the activity of a lane.
func (c *crew) log(lane string) *conversation.Log {
	log, root := c.logs[lane], c.reach.repo.Root
	if log == nil {
		log = conversation.NewLog(conversation.LogOptions{
			Limit:    maxEntries,
			Subject:  func(call agent.Call) (string, bool) { return subject(call, root), true },
			OnChange: func() { c.core.published.showActivity(lane, log) },
		})
		c.logs[lane] = log
	}
	return log
}

// subject says in a few words what a call is about.
func subject(call agent.Call, root string) string {
	if call.Host {
		var input struct {
			Args                   []string
			Topic, Name, URL, Size string
			Chosen, Verdict        string
		}
		_ = json.Unmarshal(call.Input, &input) // the tool itself answers bad input
		return cmp.Or(strings.Join(input.Args, " "), input.Topic, input.Name, input.URL, input.Size, input.Chosen, input.Verdict)
	}
	path := call.Path
	if relative, inside := disk.Within(root, path); inside {
		path = filepath.ToSlash(relative)
	}
	return cmp.Or(call.Query, path, call.Command)
}
