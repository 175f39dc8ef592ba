package agent

import (
	"context"

	"ultraplan/plan/sys/repo"
)

type gitArguments struct {
	Args []string `json:"args" jsonschema:"the subcommand and its arguments, such as [\"log\", \"--oneline\", \"-n10\", \"--\", \"src\"]"`
}

// GitTool reads a repository's history, and runs nothing that the repository configures.
func GitTool(r *repo.Repo) Tool {
	const description = "Read the repository's history with status, log, diff, show, blame or ls-files. " +
		"Only common read-only flags are accepted."
	return NewTool("git", description, func(ctx context.Context, a gitArguments) (string, error) { return r.Git(ctx, a.Args) })
}
