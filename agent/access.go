package agent

import (
	"slices"

	"ultraplan/plan/repo"
)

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

// Rules are those that a session is held to: its Grant's and the inherited ones.
// Nobody is asked in planning, so there an ask rule denies.
func (s Spec) Rules() Rules {
	if s.Mode != Execute {
		return Rules{Deny: slices.Concat(s.Access.Deny, s.Access.Ask)}
	}
	own := s.Grant.Rules
	return Rules{Allow: own.Allow, Ask: union(own.Ask, s.Access.Ask), Deny: union(own.Deny, s.Access.Deny)}
}

func union(rules, more []string) []string {
	rules = slices.Clone(rules)
	for _, rule := range more {
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}
