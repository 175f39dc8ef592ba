// Package comment holds a reviewer's comments on lines of a plan or of code, and follows
// those lines through later revisions.
package comment

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"

	"ultraplan/plan/diff"
)

// Comment is a remark on lines of one revision. It is stored, so the state declares it.
type Comment = state.Comment

// New starts a comment on lines start to end of a revision's text.
func New(text string, revision, start, end int) Comment {
	lines := diff.Lines(text)
	end = min(end, len(lines))
	start = max(min(start, end), 1)
	return Comment{
		ID: newID(), Revision: revision,
		Start: start, End: max(start, end), Quote: strings.Join(lines[start-1:end], "\n"),
	}
}

// OnFile starts a comment on a whole file, or with "" on the whole change. It has no lines.
func OnFile(path string) Comment { return Comment{ID: newID(), Path: path} }

func newID() string { return strings.ToLower(rand.Text()[:10]) }

// FromDraft reads the text in which a half-typed comment was kept. An empty one gives the zero Comment.
func FromDraft(draft string) (c Comment, err error) {
	if draft != "" {
		err = json.Unmarshal([]byte(draft), &c)
	}
	return c, err
}

// Unsent returns the comments that the next batch holds.
func Unsent(comments []Comment) []Comment {
	return slices.DeleteFunc(slices.Clone(comments), func(c Comment) bool { return c.Sent })
}

// maxQuote is how many lines of a long quote a batch repeats.
const maxQuote = 12

// Batch writes comments on the named file as markdown for an agent or a person.
// The line numbers are those of the text that the comments were located in.
func Batch(name string, comments []Placed) string { return batch(name, comments, false) }

// BatchWithIDs writes comments as markdown for an agent that replies to each by its ID.
func BatchWithIDs(name string, comments []Placed) string { return batch(name, comments, true) }

func batch(name string, comments []Placed, withIDs bool) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Comments on %s\n", name)
	for _, c := range comments {
		heading := c.Lines() + c.note()
		if withIDs {
			heading += " (id: " + c.ID + ")"
		}
		fmt.Fprintf(&out, "\n## %s\n\n", heading)
		quote := strings.Split(strings.ReplaceAll(c.Quote, "\r", ""), "\n")
		if c.Start == 0 {
			quote = nil
		}
		if len(quote) > maxQuote {
			quote = slices.Concat(quote[:maxQuote-2], []string{"[...]"}, quote[len(quote)-1:])
		}
		for _, line := range quote {
			out.WriteString(strings.TrimRight("> "+line, " ") + "\n")
		}
		fmt.Fprintf(&out, "\n%s\n", edgeSpace().ReplaceAllString(c.Body, ""))
	}
	return out.String()
}

// edgeSpace leaves the indentation of a body's first line, which may be code.
var edgeSpace = text.NewPattern(`^\s*\n|\s+$`)

func (p Placed) note() string {
	if p.Deleted {
		return " (as they were before the change, which deleted them)"
	}
	if p.Fate == Changed {
		return " (changed since the comment; quoted as it was)"
	}
	return ""
}
