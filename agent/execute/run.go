package execute

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

// maxEntries bounds the feed that is kept; a verification can print without end.
const maxEntries = 4000

// Run is the execution of one plan. It hands each of the user's commands to its owner, and is safe for concurrent use.
type Run struct {
	*core
	job Job

	scheduler *scheduler
	sequence  *sequence
	list      *checklist
	inbox     *inbox
	recording *recording
	shell     *shell
	judge     *judge
	prompts   *prompts
	executor  *executor
	undoer    undoer
	committer committer

	writing sync.Mutex // is held by a command that writes outside an activity, so that Close can wait for it
}

// Open takes up a job where it was left, until Close or the end of the journal's
// lease. It starts nothing, and writes only the tracking files that are missing or
// belong to another plan.
func Open(job Job) (*Run, error) {
	in, err := repo.At(job.Dir, job.Added...)
	if err != nil {
		return nil, err
	}
	job.Dir, job.Reviewer.Agent = in.Root, cmp.Or(job.Reviewer.Agent, job.Agent)
	c := newCore(job, in)
	job.checkouts = c.checkouts()
	r := &Run{core: c, job: job}
	watcher := disk.Watch(r.Context(), append([]string{job.Folder().Path(track.ListFile)}, job.Watch...)...)
	if err := r.load(); err != nil {
		r.jobs.Close()
		r.checkpoints.Close()
		return nil, err
	}
	r.jobs.Go(func() { r.followFiles(watcher) })
	if !job.Headless {
		r.sequence.stale.refresh(r.Context())
		r.jobs.Go(r.sequence.stale.follow)
	}
	return r, nil
}

func (r *Run) load() error {
	for _, warning := range r.job.Warnings {
		r.log.Add(conversation.Warning, warning)
	}
	if r.journal.Opened.Foreign[disk.Execution] {
		r.log.Add(conversation.Warning, "The record of an earlier run was not made by you in this folder, so it is ignored: "+
			"its edits cannot be undone, and its verification does not count.")
	}
	listFile := track.File{Folder: r.job.Folder(), Name: track.ListFile, State: r.job.State}
	listed, _ := listFile.Read() // one that cannot be read belongs to no plan
	if err := (opener{r.core, r.job}).open(listed); err != nil {
		return err
	}
	rules, err := rulesOf(r.core, r.job)
	if err != nil {
		return err
	}
	r.compose(rules, listFile)
	return r.list.open()
}

// compose makes the owners, each from those before it.
func (r *Run) compose(rules agent.Rules, listFile track.File) {
	c, job := r.core, r.job
	notes := &notebook{folder: job.Folder()}
	list := &checklist{core: c, file: listFile, notes: notes}

	policy := newPolicy(rules, job)
	r.shell = &shell{core: c, job: job, policy: policy, notes: notes, opened: time.Now(), secrets: environ.SecretsIn(job.Dir, os.Environ())}
	r.list, r.recording = list, newRecording(c, r.shell.mask, job.Agent == nil)
	policy.SetOptions(r.shell.policyOptions())
	r.judge = &judge{core: c, rules: rules, policy: policy, headless: job.Headless}
	r.shell.openings = r.judge.openings
	preparer := &preparer{core: c, job: job, shell: r.shell}
	calls := &calls{core: c, judge: r.judge, shell: r.shell, recording: r.recording, list: list}

	scratch := &scratch{core: c, job: job, shell: r.shell, deny: rules.Deny}
	reporter := reporter{c, job.ReviewNotes, new(sync.Mutex)}
	prover := &prover{core: c, scratch: scratch, reporter: reporter, job: job}
	verifier := &verifier{
		core: c, shell: r.shell, scratch: scratch, preparer: preparer, list: list, notes: notes, recording: r.recording,
		oldFailures: &oldFailures{core: c, scratch: scratch, always: job.provesUnasked()}, prover: prover,
		limit: job.Timeout, sandboxed: job.Sandbox.VerifiesInside(), hadAgent: job.Agent != nil || job.reopened,
	}

	tools := hostTools{core: c, turn: &calls.turn, files: stepFiles{c}, notes: notes, mask: r.shell.mask, headless: job.Headless}
	r.inbox, r.prompts = &inbox{core: c, notes: notes}, &prompts{core: c, job: job, notes: notes}
	r.executor = &executor{core: c, calls: calls, prompts: r.prompts, inbox: r.inbox, list: list}
	r.executor.configure(job, job.spec(rules), tools.all(policy.Unreadable()))
	steps := &steps{
		core: c, executor: r.executor, prompts: r.prompts, recording: r.recording, list: list, notes: notes, inbox: r.inbox,
		files: tools.files,
	}
	reviewer := &reviewer{core: c, job: job, notes: notes, prompts: r.prompts, prover: prover}

	r.undoer = undoer{core: c, list: list, notes: notes}
	r.committer = committer{core: c, verify: verifier.verifyTree, preparer: preparer, userState: job.State, superseded: job.Superseded}
	r.sequence = &sequence{
		core: c, list: list, notes: notes, steps: steps, recording: r.recording, vetter: vetter{c, job.Headless},
		verifier: verifier, prover: prover, stale: staleWatch{c}, judge: r.judge, hasAgent: job.Agent != nil,
	}
	r.scheduler = &scheduler{
		core: c, job: job, carryOut: r.sequence.carryOut, review: reviewer.review,
		shell: r.shell, preparer: preparer, executor: r.executor, prover: prover, reporter: reporter,
	}
}

// followFiles shows a box ticked in an editor, and pauses work on a plan or a bundle that has changed.
func (r *Run) followFiles(watcher disk.Watcher) {
	for range watcher.Changes {
		r.list.reread()
		if !r.status.snapshot().Busy() {
			continue
		}
		if err := r.intact(); err != nil {
			r.stop(err)
		}
	}
}

// Snapshot is the run as it was last published. It takes no lock, and never waits for the disk.
func (r *Run) Snapshot() Snapshot {
	s := r.status.snapshot()
	s.Feed = r.log.Entries()
	return s
}

// Job is the job that the run was opened with.
func (r *Run) Job() Job { return r.job }

// Work is the execution as it stands, with its tree.
func (r *Run) Work() *work.Work { return r.work() }

// Changes receives whenever the snapshot may differ, until Context ends. Each call makes a new channel.
func (r *Run) Changes() <-chan struct{} { return r.journal.Changes(r.Context()) }

// Context ends when the run begins to close.
func (r *Run) Context() context.Context { return r.jobs.Context() }

// Close stops any work, and returns once its processes have ended and its last
// events are recorded. It may be called twice.
func (r *Run) Close() {
	r.jobs.Close()
	r.writing.Lock()
	defer r.writing.Unlock()
	r.executor.dismiss()
	r.recording.recorder.Close()
	r.shell.close()
	r.checkpoints.Close()
}
