package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

const (
	maxToolOutput = 40 << 10
	maxToolTime   = time.Minute
)

// Git runs status, log, diff, show, blame or ls-files for an agent. None of args
// reaches git as given: the command is rebuilt from known flags, commit ids and
// paths inside the root. Files named like secrets are never printed. The output
// is bounded and safe to show, and an error says what to change.
func (r *Repo) Git(ctx context.Context, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, maxToolTime)
	defer cancel()
	req, err := parseRequest(ctx, r, args)
	if err != nil {
		return "", err
	}
	out, err := req.answer(ctx)
	if errors.Is(err, errCut) || len(out) > maxToolOutput {
		out = out[:min(len(out), maxToolOutput)]
		if end := strings.LastIndexByte(out, '\n'); end > 0 {
			out = out[:end]
		}
		out, err = out+fmt.Sprintf("\n[cut at %d KB; narrow it with a path, -n or --stat]\n", maxToolOutput>>10), nil
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("git %s: %w; narrow it with a path or -n", req.command, err)
	case err != nil:
		return "", err
	case strings.TrimSpace(out) == "":
		return "(no output)", nil
	}
	return text.Safe(out), nil
}

func (req *request) answer(ctx context.Context) (string, error) {
	switch req.command {
	case "status":
		return req.answerStatus(ctx)
	case "ls-files":
		out, err := req.repo.run(ctx, req.limit, req.command,
			slices.Concat(req.flags, []string{"-z", "--exclude-standard", "--"}, req.scope())...)
		files := Records(out)
		for i, file := range files {
			files[i] = strings.TrimPrefix(file, req.repo.prefix)
		}
		return strings.Join(files, "\n"), err
	case "blame":
		if len(req.paths) != 1 {
			return "", errors.New(`git blame takes exactly one file, as in ["blame", "-L10,20", "main.go"]`)
		}
		return req.repo.run(ctx, req.limit, req.command,
			slices.Concat(req.flags, req.revisions, []string{"--", req.repo.prefix + req.paths[0]})...)
	}
	return req.answerHistory(ctx)
}

func (req *request) answerStatus(ctx context.Context) (string, error) {
	lines, err := req.repo.status(ctx, append(req.scope(), req.repo.notOwnFolder())...)
	if err != nil {
		return "", err
	}
	branch, err := req.repo.run(ctx, req.limit, "symbolic-ref", "--quiet", "--short", "HEAD")
	if foundNothing(err) {
		branch, err = "HEAD (no branch)\n", nil
	}
	return "## " + branch + strings.Join(lines, "\n"), err
}

// answerHistory serves log, diff and show.
func (req *request) answerHistory(ctx context.Context) (string, error) {
	if len(req.objects) > 0 {
		if len(req.revisions)+len(req.paths) > 0 {
			return "", errors.New("git show takes either REVISION:PATH or commits and paths; make two calls")
		}
		return req.repo.run(ctx, req.limit, req.command, append(req.objects, "--")...)
	}
	args, pathspecs := slices.Concat(req.flags, req.revisions), req.scope()
	if req.repo.prefix != "" {
		args = append(args, "--relative="+req.repo.prefix)
	}
	// On a plain log, the exclusions would hide commits and protect nothing.
	if req.readsContent() {
		if slices.Contains(req.flags, "--follow") {
			return "", errors.New("git log --follow cannot be combined with patches or searches here; list the commits, then show one")
		}
		for _, glob := range secret.Names {
			pathspecs = append(pathspecs, ":(top,exclude,glob,icase)**/"+glob)
		}
		for _, glob := range req.repo.hidden {
			pathspecs = append(pathspecs, ":(top,exclude,glob,icase)"+glob)
		}
	}
	return req.repo.run(ctx, req.limit, req.command, slices.Concat(args, []string{"--"}, pathspecs)...)
}

// scope is the pathspecs of a request. With none, it still ends at the root.
func (req *request) scope() []string {
	if len(req.paths) == 0 && req.repo.prefix != "" {
		return []string{req.repo.pathspec(".")}
	}
	var pathspecs []string
	for _, path := range req.paths {
		if strings.Contains(path, "*") {
			pathspecs = append(pathspecs, ":(top)"+globSpecials.Replace(req.repo.prefix)+path)
		} else {
			pathspecs = append(pathspecs, req.repo.pathspec(path))
		}
	}
	return pathspecs
}

var globSpecials = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
