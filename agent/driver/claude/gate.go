package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/toolbox"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
)

// Every call passes a hook, even one that the CLI would run without a rule. The
// hook also stops all tools once this program is gone, since nobody answers it.
const hookEvent = "PreToolUse"

// batchEvent comes between an answer's calls and the next request, even if no call
// was fit to reach the other hook. Holding it holds the turn to the reader's pace.
const batchEvent = "PostToolBatch"

type hookAnswer struct {
	Output hookOutput `json:"hookSpecificOutput"`
}

type hookOutput struct {
	Event    string          `json:"hookEventName"`
	Decision string          `json:"permissionDecision,omitempty"`
	Reason   string          `json:"permissionDecisionReason,omitempty"`
	Context  string          `json:"additionalContext,omitempty"`
	Input    json.RawMessage `json:"updatedInput,omitempty"`
	Result   json.RawMessage `json:"updatedToolOutput,omitempty"`
}

type promptAnswer struct {
	Behavior string `json:"behavior"`
	Message  string `json:"message,omitempty"`
}

// serve answers a request of the CLI in the background.
func (s *session) serve(id string, r request) {
	ctx, cancel := context.WithCancel(s.Feed.Life())
	s.mu.Lock()
	s.requests[id] = cancel
	s.mu.Unlock()
	go func() {
		defer s.withdraw(id)
		switch {
		case r.Subtype == "mcp_message":
			reply(s.link, id, s.onToolMessage(ctx, r.Message))
		case r.Callback == batchEvent:
			reply(s.link, id, s.onBatch(ctx))
		case r.Callback == resultCallback:
			reply(s.link, id, s.onToolResult(r))
		case slices.Contains(pieceCallbacks, r.Callback):
			reply(s.link, id, s.onRead(r))
		case r.Subtype == "hook_callback":
			reply(s.link, id, s.onHook(ctx, r))
		case r.Subtype == "can_use_tool":
			reply(s.link, id, s.onPrompt(ctx, r))
		default:
			refusal := &response{Subtype: "error", RequestID: id, Error: "not supported"}
			s.link.write(outgoing{Type: "control_response", Response: refusal})
		}
	}()
}

type batchAnswer struct {
	Continue bool   `json:"continue"`
	Reason   string `json:"stopReason,omitempty"`
}

// closedReason is shown to the model after its next message, behind "hook stopped continuation:".
const closedReason = "your previous turn ended normally at its closing tool. Go on with the latest message."

// onBatch stops the CLI after a closing call, unless the model has a message to read.
func (s *session) onBatch(ctx context.Context) batchAnswer {
	ends := s.Feed.EndsHere(ctx)
	s.Feed.AwaitReader(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if ends && len(s.unread) == 0 {
		return batchAnswer{Reason: closedReason}
	}
	return batchAnswer{Continue: true}
}

func (s *session) withdraw(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel, ok := s.requests[id]; ok {
		cancel()
		delete(s.requests, id)
	}
}

// onHook always gives a decision: after an error in its place the tool would run.
func (s *session) onHook(ctx context.Context, r request) hookAnswer {
	use := r.toolUse()
	verdict := s.decide(ctx, r.ToolUseID, use.Name, use.Input)
	s.mu.Lock()
	s.verdicts[r.ToolUseID] = verdict
	s.mu.Unlock()
	output := hookOutput{Event: hookEvent, Decision: behavior(verdict), Reason: verdict.Reason}
	if verdict.Allow && use.Name == "Write" {
		output.Input = keepLineEnds(s.describe(r.ToolUseID, use.Name, use.Input).Path, use.Input)
	}
	return hookAnswer{output}
}

// keepLineEnds gives the input of a Write with the line ends that its file has, or nil if it has those.
func keepLineEnds(path string, input json.RawMessage) json.RawMessage {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(input, &arguments) // input of another shape has no content
	content := asText(arguments["content"])
	kept := toolbox.KeepLineEnds(path, content)
	if kept == content {
		return nil
	}
	arguments["content"] = encode(kept)
	return encode(arguments)
}

// onPrompt handles the prompts that come in spite of the hook's allow: those of ask
// rules and of the CLI's own safety check. The judge is not asked twice.
func (s *session) onPrompt(ctx context.Context, r request) promptAnswer {
	s.mu.Lock()
	verdict, judged := s.verdicts[r.ToolUseID]
	s.mu.Unlock()
	switch {
	case s.Spec.Mode == agent.Plan:
		verdict = agent.Verdict{Reason: "Planning may only read the repository."}
	case !judged:
		verdict = s.decide(ctx, r.ToolUseID, r.ToolName, r.Input)
	}
	return promptAnswer{Behavior: behavior(verdict), Message: verdict.Reason}
}

func behavior(verdict agent.Verdict) string {
	if verdict.Allow {
		return "allow"
	}
	return "deny"
}

func (s *session) decide(ctx context.Context, id, name string, input json.RawMessage) agent.Verdict {
	ctx, done := s.Feed.Serve(ctx)
	defer done()
	s.Feed.AwaitReader(ctx)
	call := s.describe(id, name, input)
	switch {
	case ctx.Err() != nil || !s.expects(name):
		return agent.Verdict{Reason: "This tool is not available now."}
	case call.Host:
		return agent.Verdict{Allow: true}
	case s.Spec.Mode == agent.Execute:
		return s.judge(ctx, call)
	case name == "Read" && secret.IsFile(call.Path):
		return agent.Verdict{Reason: "This file is named like a secret."}
	case name == "Read" && s.Spec.AskFolder != nil:
		if _, err := s.Box.Admit(ctx, call.Path); err != nil {
			return agent.Verdict{Reason: err.Error()}
		}
	}
	// The deny rules and --restricted hold for what is allowed here.
	return agent.Verdict{Allow: true}
}

// judge also refuses to replace a file that was never read. The CLI itself refuses only one that has changed since.
func (s *session) judge(ctx context.Context, call agent.Call) agent.Verdict {
	verdict := s.Spec.Grant.Decide(ctx, call)
	if !verdict.Allow || call.Tool != "Write" {
		return verdict
	}
	if err := s.Box.Seen.CheckRead(call.Path); err != nil {
		return agent.Verdict{Reason: err.Error()}
	}
	return verdict
}

// closeCall forgets a call's verdict. The CLI applies some deny rules before
// the hook, so the judge hears of those calls here, for its record alone.
func (s *session) closeCall(call agent.Call, deniedByRule bool) {
	s.mu.Lock()
	_, judged := s.verdicts[call.ID]
	delete(s.verdicts, call.ID)
	delete(s.pieces, call.ID)
	s.mu.Unlock()
	if deniedByRule && !judged && s.Spec.Mode == agent.Execute && s.expects(call.Tool) {
		ctx, cancel := context.WithTimeout(s.Feed.Life(), time.Second)
		defer cancel()
		s.Spec.Grant.Decide(ctx, call)
	}
}

// resultCallback is asked after each call that succeeds, since the CLI's own tools and its remote MCP
// servers do not pass through the toolbox. No hook can replace the error of a call that fails.
const resultCallback = "result"

// onToolResult has the CLI replace a result that holds a secret. The replacement must have the tool's own shape.
func (s *session) onToolResult(r request) hookAnswer {
	use, output := r.toolUse(), hookOutput{Event: readEvent}
	if strings.HasPrefix(use.Name, hostPrefix) {
		return hookAnswer{output}
	}
	mask := s.Box.Mask()
	if use.Name == "Read" || use.Name == "Write" {
		var read struct {
			File struct {
				StartLine int
				Content   string
			}
		}
		_ = json.Unmarshal(use.Result, &read) // only a text that was read has these
		path := disk.Resolve(s.describe(r.ToolUseID, use.Name, use.Input).Path)
		s.Box.Seen.Note(path)
		s.Box.NoteRead(path, read.File.StartLine, mask.Text(read.File.Content))
	}
	if masked := mask.JSON(use.Result); !bytes.Equal(masked, use.Result) {
		output.Result = masked
	}
	return hookAnswer{output}
}
