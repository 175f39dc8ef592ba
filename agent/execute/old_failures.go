package execute

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// oldFailures learns which failures are old, by verifying the first checkpoint once a verification has failed.
// No agent is then at work, with which it could share a port. One activity uses it at a time.
type oldFailures struct {
	*core
	scratch *scratch
	always  bool // even of a failure that names no test
	tried   bool
}

// learn does nothing if the files as they were have been verified, or that could tell nothing about a failure.
func (o *oldFailures) learn(ctx context.Context, failed state.Result, sandboxed bool) {
	earlier, ran := resultOf(o.execution().Before, failed.Command)
	known := ran && (earlier.Passed() || earlier.Tests != nil || failed.Tests == nil)
	wanted := o.always || len(failed.Failures) > 0
	if wanted && !known {
		o.tryFirst(ctx, sandboxed)
	}
}

// newSkips gives a caveat if a pass skips more tests than the files as they were do.
func (o *oldFailures) newSkips(ctx context.Context, v *state.Verification) []state.Caveat {
	now := v.Tests()
	if !v.Passed() || now == nil || now.Skipped == 0 {
		return nil
	}
	if o.execution().Before == nil {
		o.tryFirst(ctx, v.Sandboxed)
	}
	before := o.execution().Before
	if before.Tests() == nil || len(before.Results) < len(v.Results) || now.Skipped <= before.Tests().Skipped {
		return nil
	}
	message := fmt.Sprintf("%s skipped, and before the change %d did", text.Count(now.Skipped, "test"), before.Tests().Skipped)
	return []state.Caveat{{Kind: state.TestsNotRun, Message: message}}
}

// tryFirst verifies the files as they were, once.
func (o *oldFailures) tryFirst(ctx context.Context, sandboxed bool) {
	if o.tried || len(o.execution().Pieces) == 0 {
		return
	}
	o.status.setDoing("Verifying the files as they were, to learn which failures are old")
	err := o.verifyFirst(ctx, sandboxed)
	o.tried = ctx.Err() == nil
	if err != nil && o.tried {
		o.log.Add(conversation.Warning, "Which failures and skips are old is not known: "+err.Error()+".")
	}
}

func (o *oldFailures) verifyFirst(ctx context.Context, sandboxed bool) error {
	now, err := o.checkpoints.Last(ctx)
	if err != nil {
		return err
	}
	first, err := o.checkpoints.At(ctx, o.execution().First, now)
	if err != nil {
		return err
	}
	v, err := o.scratch.verify(ctx, first, checking{inside: sandboxed, oldData: true, goesOn: namesTests})
	if err != nil {
		return err
	}
	if v.Failed() {
		o.log.Add(conversation.Warning, "On the files as they were before the first step: "+unfinishedVerdict(v)+".")
	}
	return o.record(state.VerifiedBefore(*v))
}

func namesTests(failed state.Result) bool { return len(failed.Failures) > 0 }

func resultOf(v *state.Verification, command string) (state.Result, bool) {
	if v != nil {
		for _, result := range v.Results {
			if result.Command == command {
				return result, true
			}
		}
	}
	return state.Result{}, false
}

var subtestCase = text.NewPattern(` [(\[].*`)

// markOld notes which of a command's failed tests did so before the work too, and whether nothing else is wrong with it.
// A test that the command singles out is what the work is to mend, and so are all if none passes.
// hidesMore means that a new failure could go unseen: the runner stopped early, or our own limits fail the tests.
func markOld(result *state.Result, before *state.Verification, hidesMore bool) {
	earlier, _ := resultOf(before, result.Command)
	for _, id := range result.Failures {
		test := subtestCase().ReplaceAllString(id, "")
		name := test[strings.LastIndexAny(test, ". ")+1:]
		isSingledOut := strings.HasPrefix(strings.ToLower(name), "test") && strings.Contains(result.Command, name)
		if slices.Contains(earlier.Failures, id) && !isSingledOut {
			result.Tests.FailedBefore++
		}
	}
	result.Old = failsAsBefore(*result, before) && (result.Tests.Passed > 0 || result.Uncounted) && !hidesMore
}

// failsAsBefore reports whether a command ended as it did before the work, and with no other failed test.
func failsAsBefore(result state.Result, before *state.Verification) bool {
	earlier, _ := resultOf(before, result.Command)
	endsAlike := !result.TimedOut && result.ExitCode == earlier.ExitCode
	return endsAlike && result.Tests != nil && result.Tests.Failed > 0 && result.Tests.FailedBefore == result.Tests.Failed
}
