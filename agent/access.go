package agent

import (
	"cmp"
	"slices"

	"ultraplan/plan/sys/repo"
)

// Access is what the user's and the project's own settings keep from every agent,
// in every mode. permit.LoadAccess computes it once for a workspace. The zero
// value restricts nothing but the files that are named like secrets.
//
// The files that an agent's searches list are those of repo.Files, less these.
type Access struct {
	Home   string // the user's home, where ~ in a rule starts
	Root   string // the repository's
	Launch string // the folder in it where the user started
	// Deny and Ask are the inherited rules. Their paths are absolute, so they hold
	// from any working folder.
	Deny, Ask []string
	// Unreadable are the absolute globs of the files that those rules keep from
	// being read unasked.
	Unreadable []string
	// SandboxDemand is a settings file that wants commands to run in a sandbox, or empty.
	SandboxDemand string
	// Accepted are the digests of the ProjectSettings that the user has agreed to.
	// It is the caller's to fill in.
	Accepted []string
}

// ProjectDirs are the folders whose settings count: the root, and then the launch folder.
func (a Access) ProjectDirs() []string {
	return slices.DeleteFunc(slices.Compact([]string{a.Root, a.Launch}), func(dir string) bool { return dir == "" })
}

// ProjectRoot is the repository's root, or without one the working folder.
func (s Spec) ProjectRoot() string { return cmp.Or(s.Access.Root, s.Dir) }

// LaunchDir is where the user started, and so where the plain agent would run.
func (s Spec) LaunchDir() string { return cmp.Or(s.Access.Launch, s.ProjectRoot()) }

// Restrict gives the repository as agents may see it.
func (a Access) Restrict(r *repo.Repo) *repo.Repo { return r.Hiding(a.Unreadable) }

// Rules are those that a session is held to: its Grant's and the inherited ones.
// Nobody is asked in planning, so there an ask rule denies. A demand for a sandbox
// that the Grant does not meet denies every command.
func (s Spec) Rules() Rules {
	if s.Mode != Execute {
		return Rules{Deny: slices.Concat(s.Access.Deny, s.Access.Ask)}
	}
	own := s.Grant.Rules
	if s.Access.SandboxDemand != "" && !s.Grant.Sandboxed {
		own.Deny = union(own.Deny, []string{"Bash"})
	}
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
