package agent

import "ultraplan/plan/repo"

// Access is what the user's and the project's own settings keep from every agent,
// in every mode. permit.LoadAccess computes it once for a workspace. The zero
// value restricts nothing but the files that are named like secrets.
//
// The files that an agent's searches list are those of repo.Files, less these.
type Access struct {
	Home string // the user's home, where ~ in a rule starts
	// Deny and Ask are the inherited rules. Their paths are absolute, so they hold
	// from any working folder.
	Deny, Ask []string
	// Unreadable are the absolute globs of the files that those rules keep from
	// being read unasked.
	Unreadable []string
}

// Restrict gives the repository as agents may see it.
func (a Access) Restrict(r *repo.Repo) *repo.Repo { return r.Hiding(a.Unreadable) }
