package conversation

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/plan/attach"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
)

// attachments gives one session what the user has attached, each thing once and only where it is needed. A thing goes with
// the first message or result of a host tool that names it, and the lead also gets what came by a flag. To the other roles,
// the background of the plan names nothing: they get its images, but for explorers, and are told where its files are.
type attachments struct {
	life    context.Context
	spec    agent.Spec
	role    state.Role
	journal *journal.Journal
	log     *Log

	mu      sync.Mutex
	session agent.Session
	sent    map[int]bool // by index in the state's list
	pointed bool         // it has been told where the others are
}

// due takes the attachments that go with a text, and those that a message is only to point at.
func (a *attachments) due(text string, isMessage bool) (due, pointed []state.Attachment) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.journal.State()
	if a.role != state.Lead {
		for _, words := range now.Background() {
			text = strings.ReplaceAll(text, strings.TrimSpace(words), "")
		}
	}
	for i, each := range now.Attachments {
		namedEarlier := each.Hash != "" && now.Says(each.Name)
		ofPlan := isMessage && (each.Given || namedEarlier)
		needed := a.role == state.Lead || (each.MediaType != "" && a.role != state.Explorer)
		key := i // a file of the repository goes again when it is attached again, since it may have changed
		if each.Hash != "" {
			key = slices.Index(now.Attachments, each)
		}
		switch {
		case a.sent[key]:
		case strings.Contains(text, each.Name), ofPlan && needed:
			a.sent[key] = true
			if !slices.Contains(due, each) {
				due = append(due, each)
			}
		case ofPlan && !a.pointed && !slices.Contains(pointed, each):
			pointed = append(pointed, each)
		}
	}
	a.pointed = a.pointed || isMessage
	return due, pointed
}

// show writes out the attachments that go with a text. Discovery reaches the web, and so gets none.
func (a *attachments) show(text string, isMessage bool) (words string, images []agent.Image) {
	due, pointed := a.due(text, isMessage)
	if len(due)+len(pointed) == 0 || a.spec.Mode == agent.Discover {
		return "", nil
	}
	r, err := repo.At(a.spec.Dir)
	if err != nil {
		a.log.Add(Warning, "The attachments cannot be read: "+err.Error())
		return "", nil
	}
	source := attach.Source{Repo: r, Home: a.spec.Access.Home, Unreadable: a.spec.Access.Unreadable}
	shown := source.Show(a.life, a.journal.Place, due, pointed)
	for _, sentence := range shown.Failed {
		a.log.Add(Warning, sentence)
	}
	for _, image := range shown.Images {
		images = append(images, agent.Image(image))
	}
	return environ.MaskIn(a.spec.Dir, os.Environ()).Text(shown.Text), images
}

// wrap has the result of each tool bring the attachments that it names, as an answer to a question may.
func (a *attachments) wrap(tools []agent.Tool) []agent.Tool {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		tools[i].Run = func(ctx context.Context, arguments json.RawMessage) (string, error) {
			result, err := tool.Run(ctx, arguments)
			if err != nil || ctx.Err() != nil {
				return result, err
			}
			words, images := a.show(result, false)
			switch {
			case len(images) > 0:
				// A result is only text. A message in mid-turn reaches the model in the same request.
				a.mu.Lock()
				session := a.session
				a.mu.Unlock()
				return result, session.Send(words, images...)
			case words != "":
				result += "\n\n" + words
			}
			return result, nil
		}
	}
	return tools
}

// forget makes everything due again.
func (a *attachments) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.sent)
	a.pointed = false
}

// started names the session, before anything is sent to it.
func (a *attachments) started(session agent.Session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.session = session
}

// Send sends a message with the attachments that go with it.
func (s *session) Send(message string, images ...agent.Image) error {
	words, attached := s.attachments.show(message, true)
	if words != "" {
		message += "\n\n" + words
	}
	return s.Session.Send(message, append(images, attached...)...)
}
