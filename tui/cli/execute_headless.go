package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"ultraplan/bundle/execute"
	"ultraplan/plan/text"
	"ultraplan/plan/track"
)

// The files that a headless run leaves in the bundle folder.
const (
	executeResultFile = "execute-result.json"
	executeLogFile    = "execute-stderr.log"
	maxExecuteLog     = 8 << 20
)

// executionResult is execute-result.json, and the output of --json.
type executionResult struct {
	Complete     bool              `json:"complete"`
	IsError      bool              `json:"is_error"`
	Result       string            `json:"result"`
	Error        string            `json:"error,omitempty"`
	Verified     bool              `json:"verified"`
	Steps        []execute.Step    `json:"steps"`
	Fixes        []execute.Step    `json:"fixes"`
	Verification []execute.Result  `json:"verification"`
	Manual       []string          `json:"manual_checks"`
	Refused      []execute.Refusal `json:"refused"`
	CostUSD      float64           `json:"cost_usd"`
	Report       string            `json:"report"`
}

func resultOfExecution(job execute.Job, s execute.Snapshot) executionResult {
	result := executionResult{
		Complete: s.Complete(), IsError: !s.Complete(), Result: s.Summary(), Verified: s.Verification.Passed(),
		Steps: s.Steps, Fixes: append([]execute.Step{}, s.Fixes...), Verification: []execute.Result{},
		Manual: append([]string{}, s.Checks.Manual...), Refused: append([]execute.Refusal{}, s.Refusals...),
		CostUSD: s.Cost.USD, Report: job.Folder.Path(execute.ReportFile),
	}
	if s.Verification != nil {
		result.Verification = s.Verification.Results
	}
	if s.Halt != nil {
		result.Error = s.Halt.Error()
	}
	return result
}

func (a *app) executeHeadless(ctx context.Context, job execute.Job, run *execute.Run, f executeFlags) error {
	defer run.Close()
	if err := run.Start(f.verifyFirst); err != nil {
		return err
	}
	s, log := a.narrateExecution(run)
	result := resultOfExecution(job, s)
	encoded, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return err
	}
	saveErr := errors.Join(
		job.Bundle.Write(executeResultFile, []byte(text.EscapeJSON(string(encoded))+"\n")),
		job.Bundle.Write(executeLogFile, []byte(log)),
	)
	if !f.json {
		err = a.printExecution(job, s)
	} else if err = a.printJSON(result); err == nil && !s.Complete() {
		err = errReported
	}
	return cmp.Or(ctx.Err(), saveErr, err)
}

// narrateExecution prints the activity until the work stops, and returns it as a log.
func (a *app) narrateExecution(run *execute.Run) (execute.Snapshot, string) {
	var log strings.Builder
	for seen := 0; ; <-run.Changes() {
		s := run.Snapshot()
		for _, entry := range s.Feed {
			if entry.Seq <= seen {
				continue
			}
			line := narration(entry)
			if missed := entry.Seq - seen - 1; missed > 0 {
				line = fmt.Sprintf("  (%s came too fast to show)\n%s", text.Count(missed, "line"), line)
			}
			seen = entry.Seq
			if entry.Kind == execute.Problem {
				a.warn("%s", line)
			} else {
				a.progress("%s", line)
			}
			if log.Len() < maxExecuteLog || entry.Kind != execute.Output {
				log.WriteString(text.Safe(line) + "\n")
			}
		}
		if !s.Busy() {
			return s, log.String()
		}
	}
}

// narration indents all that an agent or a command wrote, so that none of it passes for the program's words.
func narration(entry execute.Entry) string {
	if entry.Kind == execute.Heading {
		return "== " + text.Line(entry.Text)
	}
	prefix := map[execute.Kind]string{
		execute.Said: "  ", execute.Called: "  > ", execute.Diff: "  ± ", execute.Output: "  | ",
		execute.Success: "✓ ", execute.Warning: "! ", execute.Problem: "✗ ",
	}[entry.Kind]
	return prefix + strings.ReplaceAll(strings.TrimRight(entry.Text, " "), "\n", "\n    ")
}

// printExecution gives the outcome, and the error that sets the exit code.
func (a *app) printExecution(job execute.Job, s execute.Snapshot) error {
	a.printf("%s.\n", s.Summary())
	for _, step := range s.Steps {
		if step.State != execute.Done {
			a.printf("  step %d is %s: %s\n", step.Number, step.State, text.Line(cmp.Or(step.Note, step.Text)))
		}
	}
	for _, refusal := range s.Refusals {
		a.printf("  refused: %s\n", text.Line(refusal.Call))
	}
	for _, check := range s.Checks.Manual {
		a.printf("  still to do by hand: %s\n", text.Line(check))
	}
	if job.Folder.Exists(execute.ReportFile) {
		a.printf("Report: %s\n", short(job.Folder.Path(execute.ReportFile)))
	}
	if job.Agent == nil && s.Next > 0 {
		a.printf("Tick a step with: ultraplan track %s --done %d\n", pasteable(job.Folder.Path(track.ListFile)), s.Next)
	}
	if !s.Complete() {
		return errReported
	}
	return nil
}
