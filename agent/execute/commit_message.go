package execute

import (
	"cmp"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// This file words the messages of commits.

// maxSubject is the length in characters that a commit's subject is cut to, and its body wrapped at.
const maxSubject = 72

// wording has what the messages are made from.
type wording struct {
	plan approvedPlan
	Snapshot
	style commitStyle
}

// message words the commit of some pieces.
func (w wording) message(pieces []state.Piece, request work.Request) string {
	switch {
	case request.PerStep:
	case request.Message != "":
		return request.Message
	case w.CommitMessage != "":
		return w.style.fit(w.CommitMessage)
	}
	return w.style.fit(w.ofSteps(pieces, request))
}

// ofSteps words a commit for which the agent has given no message. The first of the plan's work has the plan's title, unless it has stopped short.
func (w wording) ofSteps(pieces []state.Piece, request work.Request) string {
	var steps []Step
	for _, piece := range pieces {
		if len(piece.Files()) == 0 {
			continue
		}
		step := Step{Text: "Take back part of the earlier work"}
		if piece.Step > 0 {
			step = w.Step(piece.Step)
		}
		if !slices.ContainsFunc(steps, func(other Step) bool { return other.Number == step.Number }) {
			steps = append(steps, step)
		}
	}
	firstOfAll := !request.PerStep && len(w.Commits) == 0 && !w.Stopped
	if len(steps) == 0 || firstOfAll {
		return w.ofPlan(pieces)
	}
	message := strings.TrimSpace(request.Message+" "+steps[0].subject(w.plan.title)) + "\n\n"
	for i, step := range steps {
		if i > 0 {
			message += wrap("- "+step.subject(w.plan.title), "  ")
		} else if note := plainText(step.Note); note != "" && step.Kind == "" {
			message += wrap(note, "") + "\n"
		}
	}
	return message
}

// subject says in a line what a step did. Of an extra, only the agent's note tells.
func (s Step) subject(title string) string {
	switch s.Kind {
	case state.ByHand, state.Earlier:
		return title
	case state.Fix, state.FollowUp:
		return strings.TrimSuffix(plainText(cmp.Or(s.doneNote(), strings.TrimPrefix(s.Text, s.Name+": "))), ".")
	}
	return strings.TrimSuffix(plainText(s.Text), ".")
}

// doneNote is the agent's note, unless that tells why the step is blocked.
func (s Step) doneNote() string {
	if s.State != Done {
		return ""
	}
	return s.Note
}

// ofPlan words a commit of the whole plan. It lists no step of whose changes nothing is left.
func (w wording) ofPlan(pieces []state.Piece) string {
	changed := work.Net(pieces)
	isVoid := func(step Step) bool {
		remains := func(file string) bool { return changed[file].Old != changed[file].New }
		return len(step.Files) > 0 && !slices.ContainsFunc(step.Files, remains)
	}
	message := plainText(w.plan.title) + "\n\n"
	if goal := plainText(w.plan.doc.Goal); goal != "" && goal != w.plan.title {
		message += wrap(goal, "") + "\n"
	}
	for _, step := range w.Steps {
		if step.State == Done && len(w.plan.doc.Steps) > 1 && !isVoid(step) {
			message += wrap("- "+plainText(step.Text), "  ")
		}
	}
	for _, step := range w.FollowUps() {
		if len(step.Files) > 0 && !isVoid(step) {
			message += wrap("- "+step.subject(""), "  ")
		}
	}
	return message
}

var (
	lineReference = text.NewPattern(`(\w):\d+(-\d+)?\x60`)
	planMark      = text.NewPattern(`(?i) ?\((?:new|delete|run)\)|<!--.*?-->`)
)

// plainText drops markup, the marks of a plan, and the line numbers of references, which the change outdates.
func plainText(markdown string) string {
	markdown = lineReference().ReplaceAllString(planMark().ReplaceAllString(markdown, ""), "$1")
	return text.Line(strings.NewReplacer("`", "", "**", "").Replace(markdown))
}

func clipSubject(subject string) string {
	first, rest, _ := strings.Cut(wrap(subject, ""), "\n")
	if rest != "" {
		return strings.TrimRight(first, ",;:") + "…"
	}
	return first
}

// wrap breaks a line between words, with an indent before each further row, and ends it.
func wrap(line, indent string) string {
	var out strings.Builder
	width := 0
	for word := range strings.FieldsSeq(line) {
		switch length := len([]rune(word)); {
		case width == 0:
		case width+1+length >= maxSubject:
			out.WriteString("\n" + indent)
			width = len(indent)
		default:
			out.WriteString(" ")
			width++
		}
		out.WriteString(word)
		width += len([]rune(word))
	}
	return out.String() + "\n"
}
