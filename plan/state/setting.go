package state

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// This file has the events of a plan's setting: its task, repository, agent and cost.

// Started gives the plan its task.
type Started struct {
	Task       string `json:"task"`
	Quick      bool   `json:"quick,omitempty"`
	Size       Size   `json:"size,omitempty"`
	DecisionID string `json:"decision_id,omitempty"`
	Adopted    bool   `json:"adopted,omitempty"` // its plan was written by another tool, in that tool's shape
}

func (e Started) apply(s *State, at time.Time) {
	if s.Task == "" {
		s.Task = e.Task
		s.Quick = e.Quick
		s.Adopted = e.Adopted
		s.FixedSize = e.Size
		s.DecisionID = e.DecisionID
		s.Created = at
	}
}

// FolderAdded makes another folder readable.
type FolderAdded struct {
	Path string `json:"path"`
}

func (e FolderAdded) apply(s *State, _ time.Time) {
	if !slices.Contains(s.Folders, e.Path) {
		s.Folders = append(s.Folders, e.Path)
	}
}

// Branched means that the plan has a worktree and a branch of its own.
type Branched struct {
	Branch string `json:"branch"`
	Base   string `json:"base"`   // the branch that it came from, or "" for a detached HEAD
	Origin string `json:"origin"` // the root of the checkout that it came from
	// Ready means that an earlier stage has made the worktree ready, and Reopened that it was made anew for a kept branch.
	Ready    bool `json:"ready,omitempty"`
	Reopened bool `json:"reopened,omitempty"`
}

func (e Branched) apply(s *State, _ time.Time) {
	// What was learnt of another tree, or said in it, does not hold here.
	s.Branching, s.Git, s.Tree, s.Conversation = &e, nil, nil, ""
	s.Readied = e.Ready
}

// Referenced gives the text of an earlier plan as context.
type Referenced struct {
	Text string `json:"text"`
}

func (e Referenced) apply(s *State, _ time.Time) { s.Reference = e.Text }

// Grounded records where git stood.
type Grounded struct {
	Git Git `json:"git"`
}

func (e Grounded) apply(s *State, _ time.Time) { s.Git = &e.Git }

// Surveyed records the survey.
type Surveyed Survey

func (e Surveyed) apply(s *State, _ time.Time) { s.Survey = (*Survey)(&e) }

// Fingerprinted records the working tree before an agent reads it.
type Fingerprinted struct {
	Tree Fingerprint `json:"tree"`
}

func (e Fingerprinted) apply(s *State, _ time.Time) { s.Tree, s.Proof = &e.Tree, nil }

// Compared records what has changed in the working tree since.
type Compared Proof

func (e Compared) apply(s *State, _ time.Time) { s.Proof = (*Proof)(&e) }

// Conversed names the lead's agent and its conversation.
type Conversed struct {
	Agent string `json:"agent"`
	ID    string `json:"id"`
}

func (e Conversed) apply(s *State, _ time.Time) {
	if e.ID != s.Conversation {
		s.Opened = nil
	}
	s.Agent, s.Conversation = e.Agent, e.ID
}

// Opened means that the lead has read a file in its present conversation.
type Opened struct {
	Path string `json:"path"` // absolute, with links resolved
}

func (e Opened) apply(s *State, _ time.Time) { s.Opened = append(s.Opened, e.Path) }

// Identified names the model and the kind of login that requests go to from now on.
type Identified struct {
	Agent string `json:"agent,omitempty"`
	Model string `json:"model"`
	Login string `json:"login,omitempty"`
}

func (e Identified) apply(s *State, _ time.Time) { s.Account = e }

// ModelChosen sets the model of a role, for as long as that agent has the role.
// With no Model the settings hold again.
type ModelChosen struct {
	Role  Role   `json:"role"`
	Agent string `json:"agent"`
	Model string `json:"model,omitempty"`
}

func (e ModelChosen) apply(s *State, _ time.Time) {
	s.Models = slices.DeleteFunc(slices.Clone(s.Models), func(m ModelChosen) bool { return m.Role == e.Role })
	if e.Model != "" {
		s.Models = append(s.Models, e)
	}
}

// ModelOf is the model that the user has chosen in this plan for an agent in a role, or "".
func (s State) ModelOf(role Role, agent string) string {
	for _, chosen := range s.Models {
		if chosen.Role == role && chosen.Agent == agent {
			return chosen.Model
		}
	}
	return ""
}

// Spent adds to a lane's cost.
type Spent struct {
	Lane         string  `json:"lane"`
	USD          float64 `json:"usd"`
	Tokens       int64   `json:"tokens,omitempty"`
	PricedTokens int64   `json:"priced_tokens,omitempty"`
	CachedTokens int64   `json:"cached_tokens,omitempty"`
	Role         Role    `json:"role,omitempty"` // if absent, the one after which the lane is named
	Subscription bool    `json:"subscription,omitempty"`
	Extra        bool    `json:"extra_usage,omitempty"`
}

func (e Spent) apply(s *State, _ time.Time) {
	// No real call costs this much, and a forged sum must stay a number.
	const absurd = 1e9
	sane := func(tokens int64) int64 { return min(max(tokens, 0), absurd) }
	used := Usage{USD: min(max(e.USD, 0), absurd), Tokens: sane(e.Tokens), PricedTokens: sane(e.PricedTokens), CachedTokens: sane(e.CachedTokens)}
	if e.Extra {
		used.ExtraUSD = used.USD
	}
	named, _, _ := strings.Cut(e.Lane, "-")
	role := cmp.Or(e.Role, Role(named))
	s.Costs = With(s.Costs, e.Lane, s.Costs[e.Lane].Plus(used))
	s.RoleCosts = With(s.RoleCosts, role, s.RoleCosts[role].Plus(used))
	if e.Tokens == 0 {
		s.Subscription = e.Subscription && s.Usage().ExtraUSD == 0
	}
}

// Worked adds to the time that agents have been at work.
type Worked struct {
	Milliseconds int64 `json:"ms"`
}

func (e Worked) apply(s *State, _ time.Time) {
	s.Worked += time.Duration(e.Milliseconds) * time.Millisecond
}
