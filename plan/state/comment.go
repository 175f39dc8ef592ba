package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// Comment is a remark on lines of one revision. Its lines never change, wherever they stand in a later one.
type Comment struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	// Start and End are the first and the last line, counted from 1.
	Start int    `json:"start"`
	End   int    `json:"end"`
	Quote string `json:"quote"`
	Body  string `json:"body"`
	Sent  bool   `json:"sent,omitempty"`
	Reply string `json:"reply,omitempty"` // the lead's

	// A comment on code names its file, and the file's content in place of a revision.
	Path    string `json:"path,omitempty"`
	Content string `json:"content,omitempty"`
	// Deleted says that its lines are ones that the change took away.
	Deleted bool `json:"deleted,omitempty"`
	// Author is who wrote it, if not the user.
	Author string `json:"author,omitempty"`
}

// Where names the place of a comment on code, as it was made: "a.go:4", "a.go" or "The whole change".
func (c Comment) Where() string {
	if c.Start == 0 {
		return cmp.Or(c.Path, "The whole change")
	}
	return fmt.Sprintf("%s:%d", c.Path, c.Start)
}

// Draft is the comment as text to keep while it is typed. That of the zero Comment is empty.
func (c Comment) Draft() string {
	if c == (Comment{}) {
		return ""
	}
	encoded, _ := json.Marshal(c) // it holds only strings, numbers and flags
	return string(encoded)
}

// WithComment returns a new list in which c takes the place of the comment with its ID, or is the last.
func WithComment(comments []Comment, c Comment) []Comment {
	return Put(comments, c, func(other Comment) bool { return other.ID == c.ID })
}

// WithoutComment returns a new list that lacks the comment with an ID.
func WithoutComment(comments []Comment, id string) []Comment {
	return slices.DeleteFunc(slices.Clone(comments), func(c Comment) bool { return c.ID == id })
}
