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
}

// message words the commit of some pieces. The first of the plan's work has the plan's title.
func (w wording) message(pieces []state.Piece, request work.Request) string {
	if request.Message != "" && !request.PerStep {
		return request.Message
	}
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
	firstOfAll := !request.PerStep && len(w.Commits) == 0
	if len(steps) == 0 || firstOfAll {
		return w.ofPlan()
	}
	subject := strings.TrimSpace(request.Message + " " + steps[0].subject(w.plan.title))
	message := clipSubject(subject) + "\n\n"
	if message != subject+"\n\n" {
		message += wrap(subject, "") + "\n"
	}
	for i, step := range steps {
		if i > 0 {
			message += wrap("- "+step.subject(w.plan.title), "  ")
		} else if note := plainText(step.Note); note != "" && step.Kind == "" {
			message += wrap(note, "") + "\n"
		}
	}
	return strings.TrimSpace(message) + "\n"
}

// subject says in a line what a step did. Of an extra, only the agent's note tells.
func (s Step) subject(title string) string {
	switch s.Kind {
	case state.ByHand:
		return title
	case state.Fix, state.FollowUp:
		return strings.TrimSuffix(plainText(cmp.Or(s.Note, s.Text)), ".")
	}
	return strings.TrimSuffix(plainText(s.Text), ".")
}

func (w wording) ofPlan() string {
	message := clipSubject(w.plan.title) + "\n\n"
	if goal := plainText(w.plan.doc.Goal); goal != "" && goal != w.plan.title {
		message += wrap(goal, "") + "\n"
	}
	for _, step := range w.Steps {
		if step.State == Done && len(w.plan.doc.Steps) > 1 {
			message += wrap("- "+plainText(step.Text), "  ")
		}
	}
	return strings.TrimSpace(message) + "\n"
}

var lineReference = text.NewPattern(`(\w):\d+(-\d+)?\x60`)

// plainText drops markup, and the line numbers of references, which the change outdates.
func plainText(markdown string) string {
	markdown = lineReference().ReplaceAllString(markdown, "$1")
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
