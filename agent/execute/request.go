package execute

import (
	"context"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/plan/ask"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Request is what the agent waits for: answers to its Questions, or else leave for its Call.
type Request struct {
	Questions []ask.Question

	Call    string   // in full
	Change  string   // for an edit, what it would write, as the lines of a diff
	Reason  string   // why no rule decides it
	Suggest []string // the rules that Reply.Always would add; may be empty
	Outside bool     // the call is a command that asks to leave the sandbox

	// Weakenings, in place of a Call, are what a fix did to the verification. Change then has their files' diffs.
	Weakenings []state.Caveat

	reply chan Reply
}

// Reply answers a Request.
type Reply struct {
	Answers []ask.Answer // one for each question
	Allow   bool
	Always  bool   // for the rest of the run
	ForGood bool   // with Always: for every run in this repository
	Reason  string // for a no; told to the agent
}

// Reply answers a request. It has no effect on one that is answered or withdrawn.
func (r *Run) Reply(request *Request, reply Reply) {
	r.with(func() {
		if r.request == request {
			r.request = nil
			request.reply <- reply
		}
	})
}

// await is ask for a call of the agent. It ends with the turn.
func (r *Run) await(ctx context.Context, prepare func() *Request) (Reply, error) {
	var timing *clock
	t := r.inTurn(func(*turn) { timing = r.activity.clock })
	if t == nil {
		return Reply{}, errNoStep
	}
	defer timing.hold()() // the user's time is not the agent's
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	return r.ask(ctx, prepare)
}

func userSaidNo(reply Reply) string {
	return strings.TrimSuffix("the user said no: "+reply.Reason, ": ")
}

// ask puts one request at a time to the user. If by its turn there is nothing left
// to ask, prepare returns nil and the reply is a yes.
func (r *Run) ask(ctx context.Context, prepare func() *Request) (Reply, error) {
	select {
	case r.asking <- struct{}{}:
		defer func() { <-r.asking }()
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
	request := prepare()
	if request == nil {
		return Reply{Allow: true}, nil
	}
	request.reply = make(chan Reply, 1)
	r.with(func() { r.request = request })
	defer r.with(func() { r.request = nil })
	select {
	case reply := <-request.reply:
		if reply.Allow && reply.Always {
			return reply, r.grant(request.Suggest, reply.ForGood)
		}
		return reply, nil
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
}

// grant allows rules for the rest of the run, or for good. If they cannot be kept for good, they still hold for the run.
func (r *Run) grant(rules []string, forGood bool) error {
	if forGood && r.job.Allowed != nil {
		err := r.job.Allowed.Add(rules...)
		if err == nil {
			return nil
		}
		r.log.Add(conversation.Warning, "Allowed for this run only: "+err.Error())
	}
	return r.try(func() error { return r.record(state.Granted{Rules: rules}) })
}

// refreshGrants gives the policy what the user has allowed at prompts, less what they have removed since.
func (r *Run) refreshGrants() {
	rules := r.journal.State().Execution.Granted
	if r.job.Allowed != nil {
		rules = slices.Concat(rules, r.job.Allowed.Rules())
	}
	r.policy.SetGrants(rules)
}

// Draft keeps the text that is being typed for a purpose.
func (r *Run) Draft(purpose string) disk.Draft { return r.journal.Draft(text.Hash(purpose)) }
