package check

import (
	"context"
	"errors"
	"io/fs"
	"strconv"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

const (
	// maxReturns is how often in a row an agent gets its plan back. After that the person decides.
	maxReturns = 2
	// returnsKept is how long the count of a conversation that was abandoned stays on disk.
	returnsKept = 7 * 24 * time.Hour
)

// Gate checks a plan that another program's agent is about to present. It returns
// the message to send the plan back with, or "" to let it through to the person.
// counts keeps, for each conversation, how often that has happened since its last sound plan.
func Gate(ctx context.Context, r *repo.Repo, counts disk.Folder, conversation, markdown string) (string, error) {
	report, err := Run(ctx, r, markdown, Options{})
	if err != nil {
		return "", err
	}
	name := text.Hash(conversation)
	if report.OK {
		if counts.Exists(name) {
			return "", counts.Remove(name)
		}
		return "", nil
	}
	saved, err := counts.Read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	returned, _ := strconv.Atoi(string(saved)) // no count is 0
	if returned >= maxReturns {
		return "", nil
	}
	// A return that cannot be counted could repeat for ever, so the count comes first.
	if err := counts.Write(name, []byte(strconv.Itoa(returned+1))); err != nil {
		return "", err
	}
	counts.Prune(time.Now().Add(-returnsKept), nil)
	return report.ForAgent(), nil
}
