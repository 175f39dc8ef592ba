package frame

import (
	"slices"
	"time"
)

// Draft is a file for text that is still being typed.
type Draft interface {
	Path() string
	Text() string
	// Save replaces the text, or with "" forgets it.
	Save(typed string) error
}

// DraftText is a draft's text, with what has yet to be saved.
func (h *Host) DraftText(draft Draft) string {
	if typed, unsaved := h.drafts[draft.Path()]; unsaved {
		return typed
	}
	return draft.Text()
}

func (h *Host) noteDraft(draft Draft, typed string) {
	if h.drafts == nil {
		h.drafts = map[string]string{}
	}
	h.drafts[draft.Path()] = typed
}

// SaveDraft queues the saving of a draft. Of a burst of keys, only the last text is written.
func (h *Host) SaveDraft(draft Draft, typed string) {
	h.noteDraft(draft, typed)
	if last := h.lastCommand(); last != nil && last.draft == draft.Path() {
		last.needless.Store(true)
	}
	h.enqueue(&command{draft: draft.Path()}, func() error { return draft.Save(typed) })
}

// Submit queues a command that takes a typed text. The text's draft, which may be nil, goes only once that has succeeded.
func (h *Host) Submit(draft Draft, send func() error, done func(error)) {
	if draft == nil {
		h.CommandThen(send, done)
		return
	}
	h.noteDraft(draft, "")
	h.CommandThen(func() error {
		if err := send(); err != nil {
			return err
		}
		_ = draft.Save("") // the text is taken, and a draft that stays loses nothing
		return nil
	}, done)
}

// draftGrace is how long a slow disk can keep typed text off the screen.
const draftGrace = 150 * time.Millisecond

// frameDelay is how much longer the next frame may wait for a draft, so that a kill loses nothing that the user has seen.
// Keys are taken meanwhile. Once the disk has proved slow, there is no wait.
func (h *Host) frameDelay() time.Duration {
	if !slices.ContainsFunc(h.commands, func(c *command) bool { return c.draft != "" }) {
		return 0
	}
	return max(draftGrace-time.Since(h.commands[0].queued), 0)
}
