package serve

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/decide"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

const (
	complete   status = "complete"
	inProgress status = "in-progress"

	fromRecords source = "yggdrasil"
	fromClaude  source = "cc"
	fromAll     source = "all"
)

type listArguments struct {
	Status  status `json:"status,omitempty" jsonschema:"only the finalized sessions, or only the others"`
	Keyword string `json:"keyword,omitempty" jsonschema:"text to find in the problem, the title or the id, in any case"`
	Source  source `json:"source,omitempty" jsonschema:"yggdrasil (the default) for sessions, cc for the other markdown plans in the same folders, or all"`
	Limit   number `json:"limit,omitempty" jsonschema:"how many to give, from 1 to 50; default 20"`
	Offset  number `json:"offset,omitempty" jsonschema:"how many to skip"`
}

// listed has the fields of both generations of yggdrasil-mcp's listing.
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
	badLimit := limit < 1 || limit > 50
	if badLimit || offset < 0 || offset > math.MaxInt32 {
		return "", fmt.Errorf("limit %v with offset %v is out of range; send a limit from 1 to 50, and an offset from 0", limit, offset)
	}
	l, err := s.listing(cmp.Or(a.Source, fromRecords))
	if err != nil {
		return "", err
	}
	l.Plans = slices.DeleteFunc(l.Plans, func(plan listed) bool { return !a.wants(plan) })
	l.Count = len(l.Plans)
	l.Total = len(l.Plans)
	l.Offset = int(offset)
	l.Limit = int(limit)
	l.Plans = l.Plans[min(l.Offset, l.Total):min(l.Offset+l.Limit, l.Total)]
	return text.JSON(l)
}

type listing struct {
	Count      int      `json:"count"`
	Total      int      `json:"total"`
	Offset     int      `json:"offset"`
	Limit      int      `json:"limit"`
	Plans      []listed `json:"plans"`
	Unreadable []string `json:"unreadable,omitempty"`
}

// listing covers every folder, newest first. Of two with one id, the first folder's counts.
func (s *server) listing(from source) (listing, error) {
	all, seen := listing{Plans: []listed{}}, map[string]bool{}
	for i, folder := range s.folders {
		found, unreadable, err := plansIn(folder, from)
		if err != nil && i == 0 {
			return listing{}, err
		}
		all.Unreadable = append(all.Unreadable, unreadable...)
		if err != nil {
			all.Unreadable = append(all.Unreadable, err.Error())
		}
		for _, plan := range found {
			if !seen[plan.ID] {
				plan.Date = plan.created.UTC().Format(time.DateOnly)
				plan.folder = folder
				seen[plan.ID] = true
				all.Plans = append(all.Plans, plan)
			}
		}
	}
	slices.SortStableFunc(all.Plans, func(a, b listed) int { return b.created.Compare(a.created) })
	return all, nil
}

func plansIn(folder disk.Folder, from source) (plans []listed, unreadable []string, err error) {
	store, generated := decide.NewStore(folder), map[string]bool{}
	sessions, unreadable, err := store.Scan()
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
		return plans, unreadable, err
	}
	files, err := folder.List()
	for _, file := range files {
		if plan, ok := loosePlan(folder, file); ok && !generated[file.Name()] {
			plans = append(plans, plan)
		}
	}
	return plans, unreadable, err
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
