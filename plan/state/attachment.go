package state

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// Attachment is a file, a folder or a part of a file that the user wants agents to see.
type Attachment struct {
	// Name is how the user's text spells it, such as @cart/cart.go#Total.
	Name string `json:"name"`
	// Path is from the repository's root, with slashes, or else absolute.
	Path   string `json:"path"`
	Symbol string `json:"symbol,omitempty"`
	First  int    `json:"first,omitempty"`
	Last   int    `json:"last,omitempty"`
	// MediaType is set for an image.
	MediaType string `json:"media_type,omitempty"`
	// Hash is that of the copy, which is kept of an image and of a file outside the repository.
	Hash string `json:"hash,omitempty"`
	// Given means that it came by a flag, so that no text need name it.
	Given bool `json:"given,omitempty"`
}

// Label names the attachment for a person.
func (a Attachment) Label() string {
	switch {
	case a.MediaType != "":
		return path.Base(a.Path) + " (image)"
	case a.Symbol != "":
		return a.Path + "#" + a.Symbol
	case a.First > 0:
		return fmt.Sprintf("%s:%d-%d", a.Path, a.First, a.Last)
	}
	return a.Path
}

// Attached adds an attachment. It is vouched, since it has a file sent to the model.
type Attached Attachment

func (e Attached) apply(s *State, _ time.Time) { s.Attachments = append(s.Attachments, Attachment(e)) }

// Background is the task, the answers, the messages to the lead and its summary of them.
func (s State) Background() []string {
	texts := append([]string{s.Task}, s.Messages...)
	for _, round := range s.Rounds {
		for _, answer := range round.Answers {
			texts = append(texts, answer.Text)
		}
	}
	if s.Brief != nil {
		texts = append(texts, s.Brief.Summary)
	}
	return texts
}

// Says reports whether the background holds some words.
func (s State) Says(words string) bool {
	return slices.ContainsFunc(s.Background(), func(text string) bool { return strings.Contains(text, words) })
}
