package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// request is an agent's git command, taken apart and checked.
type request struct {
	repo      *Repo
	command   string
	flags     []string // whole spellings that the command's grammar allows
	revisions []string // made of commit ids only
	objects   []string // ID:PATH, for show
	paths     []string // from the root
	limit     int      // of the output, in bytes
}

// readsContent reports whether the output can depend on what files hold.
func (req *request) readsContent() bool {
	switch req.command {
	case "diff":
		return true
	case "show":
		return (!slices.Contains(req.flags, "-s") && !slices.Contains(req.flags, "--no-patch")) ||
			slices.ContainsFunc(req.flags, contentFlag().MatchString)
	}
	return slices.ContainsFunc(req.flags, contentFlag().MatchString)
}

var contentFlag = text.NewPattern(`^(-[pUSG]|--patch|--unified|--word-diff)`)

const toolCommands = "status, log, diff, show, blame and ls-files"

func parseRequest(ctx context.Context, r *Repo, args []string) (request, error) {
	if len(args) > 0 && args[0] == "git" {
		args = args[1:]
	}
	if len(args) == 0 {
		return request{}, errors.New("no git command given; the commands are " + toolCommands)
	}
	req := request{repo: r, command: args[0], limit: maxToolOutput}
	allowed, ok := grammars[req.command]
	if !ok {
		return request{}, fmt.Errorf("git %q is not available; the commands are %s, with each argument a string of its own",
			req.command, toolCommands)
	}
	before, paths := args[1:], []string(nil)
	if i := slices.Index(before, "--"); i >= 0 {
		before, paths = before[:i], before[i+1:]
	}
	flags, words, err := allowed.split(before)
	if err != nil {
		return request{}, fmt.Errorf("git %s: %w", req.command, err)
	}
	req.flags = flags
	for _, word := range words {
		if err := req.addWord(ctx, word); err != nil {
			return request{}, err
		}
	}
	for _, path := range paths {
		if err := req.addPath(path); err != nil {
			return request{}, err
		}
	}
	return req, nil
}

// addWord takes an argument before "--", which may be a revision or a path.
func (req *request) addWord(ctx context.Context, word string) error {
	if req.command == "status" || req.command == "ls-files" {
		return req.addPath(word)
	}
	if revision, path, ok := strings.Cut(word, ":"); ok && req.command == "show" {
		return req.addObject(ctx, revision, path)
	}
	revision, err := req.revision(ctx, word)
	if err != nil {
		return err
	}
	if revision != "" {
		req.revisions = append(req.revisions, revision)
		return nil
	}
	if err := req.addPath(word); err != nil {
		return err
	}
	if !disk.Exists(req.repo.absolute(word)) && !strings.Contains(word, "*") {
		return fmt.Errorf(`%q is neither a commit nor a file; put the path of a deleted file after "--"`, word)
	}
	return nil
}

// revision respells A, ^A, A..B or A...B with commit ids. It is "" for any other word.
func (req *request) revision(ctx context.Context, word string) (string, error) {
	for _, dots := range []string{"...", ".."} {
		from, to, isRange := strings.Cut(word, dots)
		if !isRange || from+to == "" {
			continue
		}
		ends := []string{from, to}
		for i, end := range ends {
			if end == "" {
				end = "HEAD"
			}
			id, err := req.repo.History().commit(ctx, end)
			if id == "" {
				return "", err
			}
			ends[i] = id
		}
		return strings.Join(ends, dots), nil
	}
	name, negated := strings.CutPrefix(word, "^")
	id, err := req.repo.History().commit(ctx, name)
	if negated && id != "" {
		id = "^" + id
	}
	return id, err
}

func (req *request) addObject(ctx context.Context, revision, path string) error {
	id, err := req.repo.History().knownCommit(ctx, revision)
	if err != nil {
		return err
	}
	rel, err := req.readable(path)
	if rel == "." {
		rel = ""
	}
	req.objects = append(req.objects, id+":"+req.repo.prefix+rel)
	return err
}

func (req *request) addPath(path string) error {
	rel, err := req.readable(path)
	req.paths = append(req.paths, rel)
	return err
}

// readable gives a path from the root, if neither it nor its target is outside, secret or hidden.
func (req *request) readable(path string) (string, error) {
	rel, err := req.repo.inRoot(path)
	if err != nil {
		return "", fmt.Errorf("%w; give a path inside %s", err, req.repo.Root)
	}
	switch target, _ := req.repo.Resolve(path); {
	case secret.IsFile(rel) || secret.IsFile(target):
		return "", fmt.Errorf("%s is named like a secret and cannot be read; do without its content", path)
	case req.repo.hides(req.repo.absolute(rel)) || req.repo.hides(target):
		return "", fmt.Errorf("%s is hidden by a deny rule and cannot be read; do without its content", path)
	}
	return rel, nil
}
