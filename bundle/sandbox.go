package bundle

import (
	"fmt"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Sandbox says where commands run. The format of bundle.json has no key for it, so it is kept with
// the toggles. It is part of what is confirmed. In a bundle the zero value stands for On with RulesDecide.
type Sandbox struct {
	On bool `json:"on"`
	// RulesDecide means that it only confines. Otherwise what runs in it needs no rule.
	RulesDecide   bool `json:"rules_decide,omitempty"`
	VerifyOutside bool `json:"verify_outside,omitempty"`
	// Chosen means that On was decided for this bundle, so the user's setting does not count.
	Chosen bool `json:"chosen,omitempty"`
}

// The rows of the section Sandboxing. The others are there only while the first is on.
const (
	SandboxRow = iota
	NoRuleRow
	VerifyOutsideRow
)

func (s Sandbox) orDefault() Sandbox {
	if !s.On && !s.Chosen {
		s.On, s.RulesDecide = true, true
	}
	return s
}

// InForce is the sandbox that a run gets, given whether one can start. One that
// stands in for the rules stays on even if it cannot, and so stops the run.
func (s Sandbox) InForce(canStart bool) Sandbox {
	s = s.orDefault()
	s.On = s.Grants() || (s.On && canStart)
	return s
}

// Grants reports whether commands and edits in the work tree need no rule.
func (s Sandbox) Grants() bool { return s.On && !s.RulesDecide }

// VerifiesInside reports whether the verification runs in the sandbox.
func (s Sandbox) VerifiesInside() bool { return s.On && !s.VerifyOutside }

func (s Sandbox) entry(at Ref) (Entry, bool) {
	s = s.orDefault()
	switch {
	case at.Index == SandboxRow:
		return Entry{Ref: at, Name: "Run commands in a sandbox", Enabled: s.On}, true
	case at.Index == NoRuleRow && s.On:
		return Entry{Ref: at, Name: "Allow any command or edit in it", Enabled: s.Grants()}, true
	case at.Index == VerifyOutsideRow && s.On:
		return Entry{Ref: at, Name: "Run the verification outside it", Enabled: s.VerifyOutside}, true
	}
	return Entry{}, false
}

func (s *Sandbox) set(row int, on bool) {
	switch row {
	case SandboxRow:
		s.On, s.RulesDecide, s.Chosen = on, true, true
	case NoRuleRow:
		s.On, s.RulesDecide, s.Chosen = s.orDefault().On, !on, true
	case VerifyOutsideRow:
		s.VerifyOutside = on
	}
}

// digest is what the sandbox adds to a bundle's hash. The default adds nothing.
func (s Sandbox) digest() string {
	s = s.orDefault()
	switch {
	case !s.On:
		return "no sandbox\n"
	case s.Grants():
		return fmt.Sprintf("sandbox, verification outside: %t\n", s.VerifyOutside)
	case s.VerifyOutside:
		return "verification outside\n"
	}
	return ""
}

// What the sandbox does, in a sentence each.
const (
	SandboxConfines = "A command cannot write outside the work tree or in .git, or read your home but for toolchains and git's settings. It reaches no secret file, host or port but those that a Reach rule names."
	SandboxGrants   = "Commands and edits in the work tree need no yes; deny and ask rules still come first."
)

const verifyOutsideRisk = "the verification runs the agent's code with all your files and your network"

// Memory is what the user has chosen for good in the bundle's repository. Its rules
// hold beside the bundle's own, and are no part of its confirmation.
func (r *Review) Memory() disk.Memory { return r.trust.Memory(repo.Identity(r.Root())) }
