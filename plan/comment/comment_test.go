package comment_test

import (
	"io/fs"
	"strings"
	"testing"

	"ultraplan/plan/comment"
)

const plan = "# Title\n- run the tests\n- add a limit of ten requests\n- run the tests\n- write the docs\n"

func original(int) (string, error) { return plan, nil }
func lost(int) (string, error)     { return "", fs.ErrNotExist }

func TestFollowsItsText(t *testing.T) {
	const limit = "- add a limit of ten requests\n"
	swap := func(old, text string) string { return strings.Replace(plan, old, text, 1) }
	for _, c := range []struct {
		name        string
		start, end  int
		now         string
		revision    func(int) (string, error)
		first, last int
		fate        comment.Fate
	}{
		{"untouched", 3, 3, plan, original, 3, 3, comment.Unchanged},
		{"pushed down", 3, 4, "a\nb\n" + plan, original, 5, 6, comment.Unchanged},
		{"second of two copies", 4, 4, "a\nb\n" + plan, original, 6, 6, comment.Unchanged},
		{"moved", 3, 3, swap(limit, "") + limit, original, 5, 5, comment.Unchanged},
		{"reworded after a new line", 3, 3, swap(limit, "- log it\n- add a limit of five requests\n"), original, 4, 4, comment.Changed},
		{"rewritten", 3, 3, swap(limit, "* throttle\n"), original, 0, 0, comment.Removed},
		{"grown inside", 3, 4, swap(limit, limit+"- log it\n"), original, 3, 5, comment.Changed},
		{"removed", 3, 3, swap(limit, ""), original, 0, 0, comment.Removed},
		{"plan emptied", 3, 3, "", original, 0, 0, comment.Removed},
		{"revision lost", 3, 3, "a\n" + plan, lost, 4, 4, comment.Unchanged},
		{"revision lost, reworded", 3, 3, "a\n" + swap("ten", "five"), lost, 4, 4, comment.Changed},
		{"revision lost, removed", 5, 5, "a\n", lost, 0, 0, comment.Removed},
	} {
		made := comment.New(plan, 1, c.start, c.end)
		got := comment.Locate([]comment.Comment{made}, c.now, c.revision)[0]
		if got.First != c.first || got.Last != c.last || got.Fate != c.fate || got.Comment != made {
			t.Errorf("%s: got %+v, want lines %d-%d and fate %d", c.name, got, c.first, c.last, c.fate)
		}
	}
}

func TestACommentOnLinesThatAreGoneStaysWhereTheyStood(t *testing.T) {
	const then = "# Title\n- one\n- add a limit\n- three\n"
	made := []comment.Comment{comment.New(then, 1, 3, 3)}
	for now, want := range map[string]int{"# Title\nnew\n- one\n* throttle\n- three\n": 4, "# Title\n- one\n- three\n": 2, "": 0} {
		if got := comment.Locate(made, now, func(int) (string, error) { return then, nil })[0]; got.Under() != want {
			t.Errorf("in %q it hangs under line %d, want %d", now, got.Under(), want)
		}
	}
}

func TestALabelInCommonMakesNoRewording(t *testing.T) {
	const then = "- **File**: `api/router.go:11`\n- **Change**: wrap it\n- **File**: `api/main.go:3`\n- **Change**: call it\n"
	made := []comment.Comment{comment.New(then, 1, 1, 1)}
	for now, want := range map[string]int{"api/router.go:14": 1, "api/limit.go:11": 0} {
		got := comment.Locate(made, strings.Replace(then, "api/router.go:11", now, 1), func(int) (string, error) { return then, nil })
		if got[0].First != want {
			t.Errorf("with %s the comment is on line %d, want %d", now, got[0].First, want)
		}
	}
}

func TestBatchUsesPresentLineNumbers(t *testing.T) {
	docs, limit, sent := comment.New(plan, 1, 4, 5), comment.New(plan, 1, 3, 3), comment.New(plan, 1, 1, 1)
	docs.Body, limit.Body, sent.Sent = "Which docs?\n", "Too low.", true
	now := "Intro\n" + strings.Replace(plan, "ten", "two", 1)
	got := comment.Batch("plan.md", comment.Locate(comment.Unsent([]comment.Comment{docs, sent, limit}), now, original))
	const want = `# Comments on plan.md

## Line 4 (changed since the comment; quoted as it was)

> - add a limit of ten requests

Too low.

## Lines 5-6

> - run the tests
> - write the docs

Which docs?
`
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestCommentOnAnEmptyPlan(t *testing.T) {
	if c := comment.New("", 1, 1, 1); c.Start != 1 || c.End != 1 || c.Quote != "" {
		t.Errorf("got %+v", c)
	}
}
