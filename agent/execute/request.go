package execute

import (
	"context"

	"ultraplan/plan/ask"
	"ultraplan/plan/state"
)

// Request is what the agent waits for: answers to its Questions, or else leave for its Call.
type Request struct {
	Questions []ask.Question

	Call    string   // in full
	Change  string   // for an edit, what it would write, as the lines of a diff
	Reason  string   // why no rule decides it
	Suggest []string // the rules that Reply.Always would add; may be empty
	Outside bool     // the call is a command that asks to leave the sandbox

	// Lasting, unless empty, is a question about Call whose yes or no is remembered for the repository.
	Lasting  string
	Editable bool // the user may put another command in Call's place

	// Weakenings, in place of a Call, are what a fix did to the verification. Change then has their files' diffs.
	Weakenings []state.Caveat

	allowed func() bool // for a Call: whether an answer given meanwhile covers it
}

// Reply answers a Request.
type Reply struct {
	Answers []ask.Answer // one for each question
	Allow   bool
	Always  bool   // for the rest of the run
	ForGood bool   // with Always: for every run in this repository
	Edited  string // with a yes: the command in place of an Editable one
	Reason  string // for a no; told to the agent
}

// knownReply is a yes, if the request no longer needs the user.
func (r *Request) knownReply() (reply Reply, known bool) {
	return Reply{Allow: true}, r.allowed != nil && r.allowed()
}

func (r Reply) refusalReason() string {
	if r.Reason == "" {
		return "the user said no"
	}
	return "the user said no: " + r.Reason
}

// askUser waits for the reply to a request, or for the end of ctx. The user's time is not the agent's.
func (c *core) askUser(ctx context.Context, request *Request) (Reply, error) {
	release := c.clock.hold()
	defer release()
	return c.status.requests.Ask(ctx, request)
}
