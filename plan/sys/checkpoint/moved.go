package checkpoint

import (
	"context"
	"fmt"
	"slices"

	"ultraplan/plan/sys/text"
)

// Switched says in a sentence how git was moved from under the work between two
// checkpoints, or gives "". Further commits on the same branch are no such move.
func (s *Store) Switched(ctx context.Context, last, now Checkpoint) string {
	switch {
	case last.Branch != now.Branch:
		return fmt.Sprintf("git has gone from %s to %s", last.place(), now.place())
	case last.Commit == now.Commit, last.Commit == "":
		return ""
	case now.Commit == "" || !s.repo.Descends(ctx, now.Commit, last.Commit):
		return fmt.Sprintf("%s no longer holds commit %.7s, as after a reset or a rebase", now.place(), last.Commit)
	}
	return ""
}

func (c Checkpoint) place() string {
	switch {
	case c.Branch != "":
		return "the branch " + text.Line(c.Branch)
	case c.Commit != "":
		return fmt.Sprintf("commit %.7s", c.Commit)
	}
	return "no repository"
}

// Vanished reports whether the work of some spans has been taken out of the tree
// since the last of them, as git stash or git restore would: every file that it
// modified is as it found it. Those commands leave new files, so these count only
// where the work did nothing else.
func (s *Store) Vanished(now Checkpoint, spans []Span) (bool, error) {
	if len(spans) == 0 || now.Tree == spans[len(spans)-1].To.Tree {
		return false, nil
	}
	b := s.newBatch()
	work := map[string]Change{}
	for _, span := range spans {
		changes, err := b.changes(span.From, span.To)
		if err != nil {
			return false, err
		}
		for _, c := range changes {
			if earlier, known := work[c.Path]; known {
				c.Old = earlier.Old
			}
			if !slices.Contains(span.Except, c.Path) {
				work[c.Path] = c
			}
		}
	}
	var gone, kept [2]int // of files that were there before, and of new ones
	for path, c := range work {
		version, err := b.lookup(now.Tree, path)
		if err != nil {
			return false, err
		}
		kind := 0
		if !c.Old.Exists() {
			kind = 1
		}
		if c.Old != c.New && version.ID == c.Old.ID && version != c.New {
			gone[kind]++
		} else if c.Old != c.New {
			kept[kind]++
		}
	}
	return kept[0] == 0 && (gone[0] > 0 || gone[1] > 0 && kept[1] == 0), nil
}
