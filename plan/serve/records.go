package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"ultraplan/plan/decide"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// OriginalFolders are where yggdrasil-mcp keeps its records unless it is told
// otherwise: the plansDirectory of ~/.claude.json, and ~/.claude/plans.
func OriginalFolders(home string) []disk.Folder {
	if home == "" {
		return nil
	}
	folders := []disk.Folder{disk.At(filepath.Join(home, ".claude", "plans"))}
	var config struct {
		PlansDirectory string `json:"plansDirectory"`
	}
	// That file is Claude Code's. If it cannot be read, it names no folder.
	if file, err := disk.At(home).ReadText(".claude.json", 10*text.MaxPlan); err == nil && json.Unmarshal([]byte(file.Text), &config) == nil && config.PlansDirectory != "" {
		folders = slices.Insert(folders, 0, disk.At(disk.FromHome(config.PlansDirectory, home)))
	}
	return folders
}

func (s *server) store() decide.Store { return decide.NewStore(s.folders[0]) }

// record is a session, and the store that it came from.
type record struct {
	decide.Session
	store decide.Store
}

func (s *server) find(id string) (record, error) {
	var missing error
	for _, folder := range s.folders {
		store := decide.NewStore(folder)
		session, err := store.Load(id)
		if !errors.Is(err, decide.ErrNotFound) {
			return record{session, store}, err
		}
		missing = err
	}
	return record{}, fmt.Errorf(`%w; list_plans gives the saved ones, and phase "init" starts a new one`, missing)
}

const asLines recordForm = "jsonl"

type getArguments struct {
	SessionID string     `json:"sessionId" jsonschema:"the id of a session, or of a plan that list_plans gave"`
	Format    recordForm `json:"format,omitempty" jsonschema:"markdown (the default) for the plan, or jsonl for every state of the session"`
}

func (s *server) get(_ context.Context, a getArguments) (string, error) {
	if err := oneOf("format", a.Format, recordForms); err != nil {
		return "", err
	}
	if a.SessionID == "" {
		return "", errors.New("sessionId is missing; list_plans gives the saved ones")
	}
	found, err := s.find(a.SessionID)
	if errors.Is(err, decide.ErrNotFound) {
		return s.getLoose(a.SessionID, err)
	}
	if err != nil {
		return "", err
	}
	if a.Format != asLines && found.Finalized() {
		if markdown, err := found.store.Markdown(found.Session); !errors.Is(err, fs.ErrNotExist) {
			return markdown, err
		}
	}
	return found.store.Record(found.Session)
}

// getLoose looks the id up in the listing, so it never becomes a path by itself.
func (s *server) getLoose(id string, missing error) (string, error) {
	all, _ := s.listing(fromClaude)
	plans := all.Plans
	i := slices.IndexFunc(plans, func(plan listed) bool { return plan.ID == id })
	if i < 0 {
		return "", missing
	}
	file, err := plans[i].folder.ReadText(id+".md", text.MaxPlan)
	return file.Text, err
}
