package serve

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/check"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

const ownPlan = store.FolderName + "/" + store.PlanFile

type checkArguments struct {
	Markdown  string `json:"markdown,omitempty" jsonschema:"the plan's text"`
	Path      string `json:"path,omitempty" jsonschema:"the plan's file, from the repository's root"`
	SessionID string `json:"sessionId,omitempty" jsonschema:"a finalized deep_planning session, whose steps are checked"`
	Strict    bool   `json:"strict,omitempty" jsonschema:"also require the sections and the brevity of the workbench's plan format"`
}

// check is the tool check_plan. The repository is opened anew, since it changes between calls.
func (s *server) check(ctx context.Context, a checkArguments) (string, error) {
	if given := slices.DeleteFunc([]string{a.Markdown, a.Path, a.SessionID}, func(s string) bool { return s == "" }); len(given) > 1 {
		return "", errors.New("more than one plan was given; send only one of markdown, path and sessionId")
	}
	r, err := repo.At(s.root)
	if err != nil {
		return "", err
	}
	var file text.File
	var path string
	switch {
	case a.Markdown != "":
		file, err = text.Read(strings.NewReader(a.Markdown), text.MaxPlan)
	case a.SessionID != "":
		file.Text, err = s.planOf(a.SessionID)
	default:
		file, path, err = readPlan(r, cmp.Or(a.Path, ownPlan))
	}
	if err != nil {
		return "", fmt.Errorf("there is no plan to check: %w", err)
	}
	opts := store.Untrusting(r.Root).CheckOptions(path)
	opts.Strict = a.Strict
	report, err := check.Run(ctx, r, file.Text, opts)
	if err != nil {
		return "", err
	}
	return text.JSON(report)
}

func (s *server) planOf(id string) (string, error) {
	found, err := s.find(id)
	if err == nil && !found.Finalized() {
		err = fmt.Errorf("session %s has no steps yet; finalize it first", id)
	}
	return found.PlanMarkdown(), err
}

// readPlan is confined to the repository, less its secret files, since a report quotes its plan.
func readPlan(r *repo.Repo, name string) (file text.File, path string, err error) {
	var data []byte
	path, err = r.Resolve(name)
	if err == nil && r.Private(name) {
		err = errors.New("it is named like a secret")
	}
	if err == nil {
		data, err = r.ReadFile(path)
	}
	if err == nil {
		file, err = text.Read(bytes.NewReader(data), text.MaxPlan)
	}
	if err != nil {
		err = fmt.Errorf("%w; send another path, or the plan's text as markdown", disk.Explain(name, err))
	}
	return file, path, err
}
