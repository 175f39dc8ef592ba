package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/agent/execute"
	"ultraplan/agent/job"
	"ultraplan/agent/workspace"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// The files that a headless run leaves in the bundle folder.
const (
	executeResultFile = "execute-result.json"
	executeLogFile    = "execute-stderr.log"
)

// executionResult is execute-result.json, and the output of --json.
type executionResult struct {
	Complete     bool              `json:"complete"`
	IsError      bool              `json:"is_error"`
	Result       string            `json:"result"`
	Error        string            `json:"error,omitempty"`
	Verified     bool              `json:"verified"`
	Tests        *state.Tests      `json:"tests,omitempty"`
	Evidence     []state.Hunk      `json:"evidence"`
	Proof        state.ProofStatus `json:"proof"`
	ProofReason  string            `json:"proof_reason"`
	Caveats      []state.Caveat    `json:"caveats"`
	Sandboxed    bool              `json:"sandboxed"`
	Steps        []execute.Step    `json:"steps"`
	Fixes        []execute.Step    `json:"fixes"`
	FollowUps    []execute.Step    `json:"follow_ups"`
	Review       *codeReview       `json:"review,omitempty"`
	Verification []state.Result    `json:"verification"`
	Manual       []string          `json:"manual_checks"`
	Refused      []state.Refusal   `json:"refused"`
	CostUSD      float64           `json:"cost_usd"`
	Tokens       int64             `json:"tokens"`
	Report       string            `json:"report"`
}

// codeReview is the last review of the code.
type codeReview struct {
	Summary  string          `json:"summary"`
	Comments []reviewComment `json:"comments"`
}

type reviewComment struct {
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	EndLine int    `json:"end_line,omitempty"`
	Text    string `json:"text"`
}

func resultOfExecution(s *workspace.Run) executionResult {
	result := executionResult{
		Complete: s.Complete(), IsError: !s.AsFarAsAsked(), Result: s.Summary(), Verified: s.Passed() && s.Verification.Verified(),
		Tests: s.Verification.Tests(), Evidence: append([]state.Hunk{}, s.Evidence...),
		Proof: s.Verification.Proven().Status, ProofReason: s.Verification.Proven().Reason, Caveats: s.Verification.AllCaveats(),
		Steps: s.Steps, Fixes: s.Fixes(), FollowUps: s.FollowUps(), Verification: []state.Result{},
		Manual: append([]string{}, s.Checks.Manual...), Refused: append([]state.Refusal{}, s.Refusals...),
		Sandboxed: s.Sandbox.On, CostUSD: s.Cost.USD, Tokens: s.Cost.Tokens, Report: s.Folder.Path(execute.ReportFile),
	}
	if s.Verification != nil {
		result.Verification = s.Verification.Results
	}
	if n := len(s.Reviews); n > 0 {
		result.Review = &codeReview{Summary: s.Reviews[n-1].Summary, Comments: []reviewComment{}}
		for _, found := range s.Reviews[n-1].Comments {
			result.Review.Comments = append(result.Review.Comments, reviewComment{found.Path, found.Start, found.End, found.Body})
		}
	}
	if s.Halt != nil {
		result.Error = s.Halt.Message
	}
	return result
}

func (c *executeCommand) executeHeadless(ctx context.Context, w *workspace.Workspace) error {
	if err := c.flags.order().Give(w.Execution()); err != nil {
		return err
	}
	s, log := c.narrateExecution(w)
	if w.TakenOver() {
		s.Halt = job.HaltOf(journal.ErrTakenOver)
		c.warn("ultraplan: %s", s.Halt.Message)
	}
	result := resultOfExecution(s)
	encoded, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return err
	}
	saveErr := errors.Join(
		s.BundleFolder.Write(executeResultFile, []byte(text.EscapeJSON(string(encoded))+"\n")),
		s.BundleFolder.Write(executeLogFile, []byte(log)),
	)
	defer c.notifyEnd(ctx, s.Task, cmp.Or(result.Error, result.Result))
	defer c.noteSandbox(s)
	defer c.noteWithheld(w, s)
	if !c.flags.json {
		c.printReplies(s)
		err = c.printExecution(s)
	} else if err = c.printJSON(result); err == nil && !s.AsFarAsAsked() {
		err = errReported
	}
	return cmp.Or(ctx.Err(), saveErr, err, c.flags.unmet(s), c.flags.unproved(s))
}

const sandboxNeeds = "If it needs a host, a database or a secret file, name that with --reach, and a folder beside the repository in the setting sandbox_read; for anything else,"

// noteSandbox names the ways out after a failure in the sandbox, whose doing cannot always be told from the output.
func (c *executeCommand) noteSandbox(s *workspace.Run) {
	blocked := slices.ContainsFunc(s.Steps, func(step execute.Step) bool { return step.State == execute.Blocked && step.Sandboxed })
	switch {
	case s.Verification.Failed() && s.Verification.Sandboxed:
		c.warn("Note: the verification ran in the sandbox. %s execute again with --verify-outside or --no-sandbox.", sandboxNeeds)
	case blocked && s.Sandbox.On:
		c.warn("Note: the step ran in the sandbox. %s execute again with --no-sandbox.", sandboxNeeds)
	}
}

// noteWithheld names the flag for each withheld variable that a failed verification speaks of.
func (c *executeCommand) noteWithheld(w *workspace.Workspace, s *workspace.Run) {
	if !s.Verification.Failed() {
		return
	}
	_, withheld := w.Secrets()
	for _, name := range withheld {
		if slices.ContainsFunc(s.Verification.Results, func(r state.Result) bool { return r.Fails() && strings.Contains(r.Output, name) }) {
			c.warn("Note: %s is withheld as a secret. If the verification needs it, add --pass-env %[1]s.", name)
		}
	}
}

// printReplies gives what --message and --review asked for.
func (c *executeCommand) printReplies(s *workspace.Run) {
	if last, found := c.flags.followUp(s); found && last.Note != "" {
		c.printf("The agent: %s\n", strings.ReplaceAll(last.Note, "\n", "\n    "))
	}
	reviewed := c.flags.review && s.ReviewFailure == nil && s.Halt == nil
	if n := len(s.Reviews); reviewed && n > 0 {
		c.printf("The reviewer: %s\n", text.Line(s.Reviews[n-1].Summary))
		for _, found := range s.Reviews[n-1].Comments {
			c.printf("  %s\n", text.Line(found.Where()+": "+found.Body))
		}
	}
}

// followUp is the step that --message made, if it made one.
func (f executeFlags) followUp(s *workspace.Run) (last execute.Step, found bool) {
	for _, step := range s.FollowUps() {
		last = step
	}
	return last, f.message != "" && strings.HasSuffix(last.Message, strings.TrimSpace(f.message))
}

// unmet is the failure of --message or --review in a run that is otherwise complete.
func (f executeFlags) unmet(s *workspace.Run) error {
	if last, found := f.followUp(s); found && last.State != execute.Done {
		return fmt.Errorf("the follow-up is %s", last.State)
	}
	if s.ReviewFailure != nil {
		return errReported
	}
	return nil
}

// unproved is the failure of --strict.
func (f executeFlags) unproved(s *workspace.Run) error {
	switch v := s.Verification; {
	case !f.strict:
	case v.Proven().Status != state.Proved:
		return errors.New("--strict: the change lacks evidence, since " + v.Proven().Reason)
	case !v.Verified():
		return errors.New("--strict: the change is not verified, since these tests fail as they did before it: " + text.Few(v.Failures()))
	case len(v.Caveats) > 0:
		return errors.New("--strict: the verification has " + text.Count(len(v.Caveats), "caveat"))
	}
	return nil
}

// narrateExecution prints the activity until the work stops, and returns it as a log. Scripts store both, so secrets are masked.
func (c *executeCommand) narrateExecution(w *workspace.Workspace) (*workspace.Run, string) {
	changes := w.Changes()
	mask, _ := w.Secrets()
	n := runNarrator{console: c.console, mask: mask, told: map[int]int{}}
	for {
		s := w.Snapshot().Run
		n.tell(s.Feed)
		if !s.Busy() {
			return s, n.log.String()
		}
		select {
		case <-changes:
		case <-w.Context().Done():
			w.Close()
		}
	}
}

// printExecution gives the outcome, and the error that sets the exit code.
func (c *executeCommand) printExecution(s *workspace.Run) error {
	c.printf("%s.\n", s.Summary())
	for _, step := range s.Steps {
		if step.State != execute.Done {
			c.printf("  step %d is %s: %s\n", step.Number, step.State, text.Line(cmp.Or(step.Note, step.Text)))
		}
	}
	if v := s.Verification; v != nil {
		c.printCaveats(v.Proof, v.Caveats)
	}
	for _, refusal := range s.Refusals {
		c.printf("  refused: %s\n", text.Line(refusal.Call))
	}
	for _, check := range s.Checks.Manual {
		c.printf("  still to do by hand: %s\n", text.Line(check))
	}
	if s.Folder.Exists(execute.ReportFile) {
		c.printf("Report: %s\n", short(s.Folder.Path(execute.ReportFile)))
	}
	if conversation.IsOverBudget(s.Halt.Cause()) {
		c.printf("Nothing is lost: execute again with %s to go on.\n", widerBound(s.Halt.Err))
	}
	if s.AgentName == "" && s.Next > 0 {
		c.printf("Tick a step with: ultraplan track %s --done %d\n", pasteable(s.Folder.Path(track.ListFile)), s.Next)
	}
	if !s.AsFarAsAsked() {
		return errReported
	}
	return nil
}
