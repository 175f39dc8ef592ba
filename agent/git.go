package agent

import (
	"context"
	"os"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/repo"
)

type gitArguments struct {
	Args []string `json:"args" jsonschema:"the subcommand and its arguments, such as [\"log\", \"--oneline\", \"-n10\", \"--\", \"src\"]"`
}

// GitTool reads a repository's history, and runs nothing that the repository configures.
func GitTool(r *repo.Repo) Tool {
	const description = "Read the repository's history with status, log, diff, show, blame or ls-files. " +
		"Only common read-only flags are accepted."
	return NewTool("git", description, func(ctx context.Context, a gitArguments) (string, error) {
		if len(a.Args) == 1 && !strings.ContainsAny(a.Args[0], `"'`) { // a whole command line
			a.Args = strings.Fields(a.Args[0])
		}
		if len(a.Args) > 0 && a.Args[0] == "git" {
			a.Args = a.Args[1:]
		}
		output, err := r.Git(ctx, a.Args)
		return environ.MaskIn(r.Root, os.Environ()).Text(output), err
	})
}

// Subjects are the latest commits, each as its id and its subject with no secret in it.
func Subjects(ctx context.Context, r *repo.Repo) []string { return masked(r, r.History().Latest(ctx)) }

// GitContext is where the work stands in git, with no secret in its commits' subjects.
func GitContext(ctx context.Context, r *repo.Repo) (repo.Context, error) {
	git, err := r.Context(ctx)
	git.Commits = masked(r, git.Commits)
	return git, err
}

func masked(r *repo.Repo, lines []string) []string {
	mask := environ.MaskIn(r.Root, os.Environ())
	for i, line := range lines {
		lines[i] = mask.Text(line)
	}
	return lines
}
