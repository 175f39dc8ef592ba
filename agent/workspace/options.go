package workspace

import (
	"os"

	"ultraplan/agent"
	"ultraplan/agent/permit"
	"ultraplan/plan/attach"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Options say where, as whom and with what a workspace works.
type Options struct {
	Settings

	Repo      *repo.Repo
	UserState disk.Folder  // the user's own state folder
	Access    agent.Access // their home, and what their settings keep from agents

	Agent agent.Agent // nil for none
	// Others are the agents of the roles that Agent does not have.
	Others map[state.Role]agent.Agent

	// Headless means that nobody can be asked.
	Headless bool
	// Watch follows the plan without its lease, and writes nothing.
	Watch bool
}

// Trust is the user's record of what they agreed to.
func (o Options) Trust() disk.Trust { return disk.NewTrust(o.UserState) }

// Files is where the names in the user's texts are looked up.
func (o Options) Files() attach.Source {
	return attach.Source{Repo: o.Repo, Home: o.Access.Home, Unreadable: o.Access.Unreadable}
}

// At gives the same options for another tree of the repository, with that tree's own settings.
func (o Options) At(r *repo.Repo) (Options, error) {
	var err error
	o.Repo, o.Watch = r, false
	if o.Access, err = permit.LoadAccess(os.Environ(), r, o.Agents()...); err != nil && o.Agent != nil {
		return o, err
	}
	return o.WithAccepted()
}

// Store is the repository's .ultraplan/.
func (o Options) Store() store.Store { return store.At(o.Repo.Root, o.Trust()) }
