package execute

import (
	"context"
	"fmt"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/state"
)

const proofJob = "proof"

// prover has each hunk of a verified change judged. On the screen that is no activity: it goes on beside a review or
// a commit, and gives way to anything else. A method whose name ends in Locked needs the lock of the jobs.
type prover struct {
	*core
	scratch  *scratch
	reporter reporter
	job      Job

	// These need the lock of the jobs.
	asked   bool
	ended   chan struct{} // is closed once the last search in the background is over
	partial state.Judged  // the marks of a search that was cut short
}

// ask has the next pass proved, even if it has been.
func (p *prover) ask() { p.jobs.Do(func() { p.asked = true }) }

func (p *prover) dueLocked() bool {
	v := p.execution().Verification
	return v.Passed() && (p.asked || (p.job.provesUnasked() && v.Proof == nil))
}

// proveIfDue is a part of the work only without a screen. Only a pause or the journal makes it fail.
func (p *prover) proveIfDue(ctx context.Context) error {
	due := false
	p.jobs.Read(func() { due = p.job.Headless && p.dueLocked() })
	if !due {
		return nil
	}
	p.status.setVerifying(true)
	defer p.status.setVerifying(false)
	return p.prove(ctx)
}

// resumeLocked starts a search in the background, if one is due.
func (p *prover) resumeLocked() {
	if p.job.Headless || !p.dueLocked() {
		return
	}
	ended := make(chan struct{})
	search := func(ctx context.Context) error {
		if err := p.prove(ctx); err != nil {
			return err
		}
		return p.reporter.write()
	}
	started := p.jobs.Start(proofJob, search, func(result job.Result) error {
		close(ended)
		p.status.now.proving = ""
		if result.Stopped != nil {
			return nil
		}
		return result.Err
	})
	if started {
		p.ended, p.status.now.proving = ended, "setting up"
	}
}

// giveWay returns once no command of a search is running.
func (p *prover) giveWay(ctx context.Context) {
	p.jobs.Do(func() { p.jobs.Cancel(proofJob, job.ErrInterrupted) })
	p.await(ctx)
}

// await returns once the search in the background is over, or ctx is.
func (p *prover) await(ctx context.Context) {
	var ended chan struct{}
	p.jobs.Read(func() { ended = p.ended })
	if ended == nil {
		return
	}
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

func (p *prover) prove(ctx context.Context) error {
	v := p.execution().Verification
	if !v.Passed() {
		return nil
	}
	p.log.Add(conversation.Heading, "Evidence")
	earlier := p.execution().Judged
	p.jobs.Read(func() {
		if p.partial.Hunks != nil {
			earlier = p.partial
		}
	})
	search := &hunkSearch{prover: p, of: v}
	defer p.status.change(func(m *moment) { m.judged, m.proving = state.Judged{}, "" })
	ended, err := search.run(ctx, earlier)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		ended = state.ProofEnded{Proof: state.ChangeProof{Status: state.NotRun, Reason: err.Error()}}
	}
	p.jobs.Do(func() { p.asked, p.partial = false, state.Judged{} })
	kind := conversation.Warning
	if ended.Proof.Status == state.Proved {
		kind = conversation.Success
	}
	p.log.Add(kind, ended.Proof.Sentence())
	logCaveats(p.log, ended.Caveats)
	return p.record(ended)
}

// TestRequest is the follow-up that asks for tests of the hunks which none notices. It is "" if there are none.
func (s Snapshot) TestRequest() string {
	var list strings.Builder
	for _, h := range s.Unnoticed() {
		fmt.Fprintf(&list, "\n- %s: %s", code(h.Place()), h.Reason)
	}
	if list.Len() == 0 {
		return ""
	}
	return "Add a test for each of these places, which no test notices. It must be one that the verification's commands run, and " +
		"fail an assertion if the code there is wrong. Change no other test. If the code there is not needed, say so." + list.String()
}

// Unnoticed are the hunks that no test notices.
func (s Snapshot) Unnoticed() []state.Hunk { return state.Marked(s.Evidence, state.Unnoticed) }
