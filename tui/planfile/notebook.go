package planfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// notebook holds the user's comments. Until they have been printed it also keeps a
// copy in the user's state folder, from which the next run takes them after a
// kill or a lost terminal.
type notebook struct {
	copy disk.Draft

	mu   sync.Mutex // is never held over the disk
	now  notes
	seen int
}

// notes are what the copy holds.
type notes struct {
	Comments []comment.Comment `json:"comments"`
	Draft    comment.Comment   `json:"draft"`
}

func openNotebook(state disk.Folder, planPath string) (*notebook, error) {
	n := &notebook{seen: 1, copy: disk.Draft{Folder: state.Sub("view"), Name: text.Hash(planPath)[:32] + ".json"}}
	data, err := n.copy.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return n, nil
	} else if err != nil {
		return n, err
	}
	if err := json.Unmarshal([]byte(data), &n.now); err != nil {
		return n, fmt.Errorf("the comments kept in %s cannot be read: %w", n.copy.Path(), err)
	}
	// The revisions of that run are gone, so these comments are found by their quotes.
	for i := range n.now.Comments {
		n.now.Comments[i].Revision = 0
	}
	n.now.Draft.Revision = 0
	return n, nil
}

func (n *notebook) read() (now notes, seen int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.now, n.seen
}

func (n *notebook) update(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

// keep updates the copy. The comments are in memory whether or not that works.
func (n *notebook) keep() error {
	now, _ := n.read()
	if len(now.all()) == 0 {
		return n.forget()
	}
	data, err := json.Marshal(now)
	if err == nil {
		err = n.copy.Save(string(data))
	}
	if err != nil {
		return fmt.Errorf("your comments will be printed when you quit, but would not outlive a crash: %w", err)
	}
	return nil
}

func (n *notebook) forget() error { return n.copy.Save("") }

// all is the comments, with the one being typed.
func (n notes) all() []comment.Comment {
	if n.Draft.Body == "" {
		return n.Comments
	}
	return state.WithComment(n.Comments, n.Draft)
}

// SaveComment cannot fail, since the comment will be printed. The copy follows when its draft is dropped.
func (n *notebook) SaveComment(c comment.Comment) error {
	n.update(func() { n.now.Comments = state.WithComment(n.now.Comments, c) })
	return nil
}

// DeleteComment implements planpane.Backend.
func (n *notebook) DeleteComment(id string) error {
	n.update(func() { n.now.Comments = state.WithoutComment(n.now.Comments, id) })
	return n.keep()
}

// MarkSeen implements planpane.Backend.
func (n *notebook) MarkSeen(revision int) error {
	n.update(func() { n.seen = revision })
	return nil
}

// typing is the comment that is being typed, as a frame.Draft.
type typing struct{ in *notebook }

func (t typing) Path() string { return t.in.copy.Path() }

func (t typing) Text() string {
	now, _ := t.in.read()
	return now.Draft.Draft()
}

func (t typing) Save(typed string) error {
	c, err := comment.FromDraft(typed)
	if err != nil {
		return err
	}
	t.in.update(func() { t.in.now.Draft = c })
	return t.in.keep()
}
