package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/decide"
	"ultraplan/plan/disk"
	"ultraplan/plan/text"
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
		folders = slices.Insert(folders, 0, FolderAt(config.PlansDirectory, home))
	}
	return folders
}

// FolderAt expands a leading ~, since an MCP client starts a server without a shell.
func FolderAt(dir, home string) disk.Folder {
	if home != "" && (dir == "~" || strings.HasPrefix(dir, "~/")) {
		dir = home + dir[1:]
	}
	return disk.At(dir)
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

const (
	complete   status = "complete"
	inProgress status = "in-progress"

	fromRecords source = "yggdrasil"
	fromClaude  source = "cc"
	fromAll     source = "all"

	asLines recordForm = "jsonl"
)

type listArguments struct {
	Status  status `json:"status,omitempty" jsonschema:"only the finalized sessions, or only the others"`
	Keyword string `json:"keyword,omitempty" jsonschema:"text to find in the problem, the title or the id, in any case"`
	Source  source `json:"source,omitempty" jsonschema:"yggdrasil (the default) for sessions, cc for the other markdown plans in the same folders, or all"`
	Limit   number `json:"limit,omitempty" jsonschema:"how many to give, from 1 to 50; default 20"`
	Offset  number `json:"offset,omitempty" jsonschema:"how many to skip"`
}

// listed has the fields of both generations of the original's listing.
type listed struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionId,omitempty"`
	Source    source `json:"source"`
	Title     string `json:"title"`
	Date      string `json:"date"`
	*decide.Entry

	created time.Time
	folder  disk.Folder
}

func (a listArguments) wants(plan listed) bool {
	if a.Status != "" && (plan.Entry == nil || (plan.Phase == decide.Done) != (a.Status == complete)) {
		return false
	}
	return strings.Contains(strings.ToLower(plan.Title+"\n"+plan.ID), strings.ToLower(a.Keyword))
}

func (s *server) list(_ context.Context, a listArguments) (string, error) {
	limit, offset := a.Limit.or(20), a.Offset.or(0)
	if err := cmp.Or(oneOf("status", a.Status, statuses), oneOf("source", a.Source, sources)); err != nil {
		return "", err
	}
	if limit < 1 || limit > 50 || offset < 0 || offset > math.MaxInt32 {
		return "", fmt.Errorf("limit %v with offset %v is out of range; send a limit from 1 to 50, and an offset from 0", limit, offset)
	}
	plans, err := s.plans(cmp.Or(a.Source, fromRecords))
	if err != nil {
		return "", err
	}
	plans = slices.DeleteFunc(plans, func(plan listed) bool { return !a.wants(plan) })
	return indented(struct {
		Count  int      `json:"count"`
		Total  int      `json:"total"`
		Offset int      `json:"offset"`
		Limit  int      `json:"limit"`
		Plans  []listed `json:"plans"`
	}{len(plans), len(plans), int(offset), int(limit), plans[min(int(offset), len(plans)):min(int(offset)+int(limit), len(plans))]})
}

// plans lists every folder, newest first. Of two with one id, the first folder's counts.
func (s *server) plans(from source) ([]listed, error) {
	plans, seen := []listed{}, map[string]bool{}
	for i, folder := range s.folders {
		found, err := plansIn(folder, from)
		if err != nil && i == 0 {
			return nil, err
		}
		for _, plan := range found {
			if !seen[plan.ID] {
				plan.Date, plan.folder, seen[plan.ID] = plan.created.UTC().Format(time.DateOnly), folder, true
				plans = append(plans, plan)
			}
		}
	}
	slices.SortStableFunc(plans, func(a, b listed) int { return b.created.Compare(a.created) })
	return plans, nil
}

func plansIn(folder disk.Folder, from source) (plans []listed, err error) {
	store, generated := decide.NewStore(folder), map[string]bool{}
	sessions, err := store.List()
	for _, session := range sessions {
		entry := store.Entry(session)
		if entry.FilePaths.Markdown != nil {
			generated[*entry.FilePaths.Markdown] = true
		}
		if from != fromClaude {
			plans = append(plans, listed{
				ID: session.SessionID, SessionID: session.SessionID, Source: fromRecords,
				Title: session.Problem, Entry: &entry, created: session.CreatedAt,
			})
		}
	}
	if err != nil || from == fromRecords {
		return plans, err
	}
	files, err := folder.List()
	for _, file := range files {
		if plan, ok := loosePlan(folder, file); ok && !generated[file.Name()] {
			plans = append(plans, plan)
		}
	}
	return plans, err
}

// loosePlan describes a markdown file that no session wrote, such as Claude Code's plans.
func loosePlan(folder disk.Folder, file fs.DirEntry) (listed, bool) {
	id, isMarkdown := strings.CutSuffix(file.Name(), ".md")
	info, err := file.Info()
	if !isMarkdown || err != nil {
		return listed{}, false
	}
	content, err := folder.ReadText(file.Name(), text.MaxPlan)
	_, heading, _ := strings.Cut("\n"+content.Text, "\n# ")
	heading, _, _ = strings.Cut(heading, "\n")
	return listed{ID: id, Source: fromClaude, Title: cmp.Or(heading, id), created: info.ModTime()}, err == nil
}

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
	plans, _ := s.plans(fromClaude)
	i := slices.IndexFunc(plans, func(plan listed) bool { return plan.ID == id })
	if i < 0 {
		return "", missing
	}
	file, err := plans[i].folder.ReadText(id+".md", text.MaxPlan)
	return file.Text, err
}
