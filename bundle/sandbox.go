package bundle

import (
	"fmt"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Sandbox says where commands run. The format of bundle.json has no key for it, so it is
// kept with the toggles. It is part of what is confirmed.
type Sandbox struct {
	On            bool `json:"on"`
	VerifyOutside bool `json:"verify_outside,omitempty"`
	// Chosen means that On was decided for this bundle, so the user's setting does not count.
	Chosen bool `json:"chosen,omitempty"`
}

// The rows of the section Sandboxing. The second is there only while the first is on.
const (
	SandboxRow = iota
	VerifyOutsideRow
)

func (s Sandbox) entry(at Ref) (Entry, bool) {
	switch {
	case at.Index == SandboxRow:
		return Entry{Ref: at, Name: "Run commands in a sandbox", Enabled: s.On}, true
	case at.Index == VerifyOutsideRow && s.On:
		return Entry{Ref: at, Name: "Run the verification outside it", Enabled: s.VerifyOutside}, true
	}
	return Entry{}, false
}

func (s *Sandbox) set(row int, on bool) {
	s.Chosen = true
	if row == SandboxRow {
		s.On = on
	} else {
		s.VerifyOutside = on
	}
}

// digest is what the sandbox adds to a bundle's hash. A bundle with none keeps the hash that it had.
func (s Sandbox) digest() string {
	if !s.On {
		return ""
	}
	return fmt.Sprintf("sandbox, verification outside: %t\n", s.VerifyOutside)
}

// VerifiesInside reports whether the verification runs in the sandbox.
func (s Sandbox) VerifiesInside() bool { return s.On && !s.VerifyOutside }

// SandboxEffect says in two sentences what the sandbox changes.
const SandboxEffect = "Commands and edits in the work tree need no yes; deny and ask rules still come first. " +
	"A command cannot write anywhere else or in .git, read your home or secret files, or reach the network."

const verifyOutsideRisk = "the verification runs the agent's code with all your files, secrets and network"

// Allowed are the rules that the user has allowed for good in the bundle's repository.
// They hold beside the bundle's own, and are no part of its confirmation.
func (r *Review) Allowed() disk.Allowed { return r.trust.Allowed(repo.Identity(r.Root())) }
