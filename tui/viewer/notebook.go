package viewer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"ultraplan/plan/comment"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// notebook holds the user's comments. Until they have been printed it also keeps a
// copy in the user's state folder, from which the next run takes them after a
// kill or a lost terminal.
type notebook struct {
	Comments []comment.Comment `json:"comments"`
	Draft    comment.Comment   `json:"draft"`

	seen int
	copy disk.Draft
}

func openNotebook(state disk.Folder, planPath string) (*notebook, error) {
	n := &notebook{seen: 1, copy: disk.Draft{Folder: state.Sub("view"), Name: text.Hash(planPath)[:32] + ".json"}}
	data, err := n.copy.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return n, nil
	} else if err != nil {
		return n, err
	}
	if err := json.Unmarshal([]byte(data), n); err != nil {
		return n, fmt.Errorf("the comments kept in %s cannot be read: %w", n.copy.Path(), err)
	}
	// The revisions of that run are gone, so these comments are found by their quotes.
	for i := range n.Comments {
		n.Comments[i].Revision = 0
	}
	n.Draft.Revision = 0
	return n, nil
}

// keep updates the copy. The comments are in memory whether or not that works.
func (n *notebook) keep() error {
	if len(n.Comments) == 0 && n.Draft.Body == "" {
		return n.forget()
	}
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return n.copy.Save(string(data))
}

func (n *notebook) forget() error { return n.copy.Save("") }

// all is the comments, with the one being typed.
func (n *notebook) all() []comment.Comment {
	if n.Draft.Body == "" {
		return n.Comments
	}
	return comment.With(n.Comments, n.Draft)
}

// SaveComment implements reader.Backend. It cannot fail, since the comment will
// be printed; the SaveDraft that follows it reports a copy that cannot be kept.
func (n *notebook) SaveComment(c comment.Comment) error {
	n.Comments = comment.With(n.Comments, c)
	return nil
}

// DeleteComment implements reader.Backend.
func (n *notebook) DeleteComment(id string) error {
	n.Comments = comment.Without(n.Comments, id)
	return n.keep()
}

// SaveDraft implements reader.Backend.
func (n *notebook) SaveDraft(c comment.Comment) error {
	n.Draft = c
	if err := n.keep(); err != nil {
		return fmt.Errorf("your comments will be printed when you quit, but would not outlive a crash: %w", err)
	}
	return nil
}

// LoadDraft implements reader.Backend.
func (n *notebook) LoadDraft() (comment.Comment, error) { return n.Draft, nil }

// MarkSeen implements reader.Backend.
func (n *notebook) MarkSeen(revision int) error {
	n.seen = revision
	return nil
}
