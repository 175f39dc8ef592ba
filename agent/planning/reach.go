package planning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/job"
	"ultraplan/agent/web"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Leave is an agent's wish to read a web page, or else a folder outside the repository.
type Leave struct{ Lane, URL, Folder string }

// reach owns what the agents may read. The user is asked before that is anything but the repository.
type reach struct {
	core     *core
	access   agent.Access
	headless bool
	given    []string // the added folders of this run

	repo    *repo.Repo // with all the folders that are open; replaced, and never changed
	asks    *job.Questions[Leave, bool]
	refused []string       // the folders that the user would not open
	cited   check.Baseline // the lines that the grounded texts cited, as they then were
}

func newReach(c *core, o Options) *reach {
	r := &reach{core: c, access: o.Access, headless: o.Headless, given: o.Repo.Added, repo: o.Repo}
	r.asks = job.NewQuestions(c.Core, r.knownAnswer)
	return r
}

// openFolders joins the folders of this run with those that the plan had before.
func (r *reach) openFolders() error {
	for _, folder := range r.given {
		if slices.Contains(r.core.now().Folders, folder) {
			continue
		}
		if err := r.core.record(state.FolderAdded{Path: folder}); err != nil {
			return err
		}
	}
	present := slices.DeleteFunc(slices.Clone(r.core.now().Folders), func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || !info.IsDir()
	})
	if slices.Equal(present, r.repo.Added) {
		return nil
	}
	widened, err := repo.At(r.repo.Root, present...)
	if err != nil {
		return err
	}
	widened.Here = r.repo.Here
	r.repo = widened
	return nil
}

// forAgents is the repository less the files that the user's deny rules keep from agents.
func (r *reach) forAgents() *repo.Repo { return r.access.Restrict(r.repo) }

// grounded refuses a text that cites what is not there. It takes the lock.
func (r *reach) grounded(ctx context.Context, markdown string) error {
	var in *repo.Repo
	r.core.Read(func() { in = r.forAgents() })
	report, err := check.Run(ctx, in, markdown, check.Options{MayWaive: func(string) bool { return false }})
	if err != nil {
		return err
	}
	if report.OK {
		r.core.Read(func() { r.cited.Cited = append(r.cited.Cited, report.Baseline.Cited...) })
		return nil
	}
	return errors.New("nothing was saved, because of these references:\n" + report.Listed(false) +
		"Look each up in the code, and call again. Write (new) after a file or name that does not exist yet.")
}

// renumbered is a state whose findings and approaches cite their lines where those are now, if this process has grounded them.
func (r *reach) renumbered(s state.State) state.State {
	follow := func(words string) string {
		moved, _ := check.Renumbered(r.core.Context(), r.repo, words, r.cited) // without an answer they stay
		return cmp.Or(moved, words)
	}
	s.Findings, s.Approaches = slices.Clone(s.Findings), slices.Clone(s.Approaches)
	for i, finding := range s.Findings {
		s.Findings[i].Text = follow(finding.Text)
	}
	for i, approach := range s.Approaches {
		s.Approaches[i].Description = follow(approach.Description)
	}
	return s
}

func (r *reach) gitTool() agent.Tool { return agent.GitTool(r.forAgents()) }

func (r *reach) fetchTool(lane string) agent.Tool {
	return web.Tool(func(ctx context.Context, url string) error {
		if r.headless {
			return errors.New("nobody is here to approve a URL; go on without it")
		}
		allowed, err := r.asks.Ask(ctx, Leave{Lane: lane, URL: url})
		if err == nil && !allowed {
			return errors.New("the user refused this URL; go on without it")
		}
		return err
	})
}

// askFolder returns nil once the user has opened a folder. It takes the lock.
func (r *reach) askFolder(ctx context.Context, lane, dir string) error {
	allowed, err := r.asks.Ask(ctx, Leave{Lane: lane, Folder: dir})
	if err == nil && !allowed {
		return fmt.Errorf("the user would not open %s; go on without it", dir)
	}
	return err
}

// knownAnswer makes one answer about a folder hold for every agent. Each URL needs its own.
func (r *reach) knownAnswer(leave Leave) (allowed, known bool) {
	if leave.Folder == "" {
		return false, false
	}
	allowed = slices.ContainsFunc(r.core.now().Folders, func(folder string) bool {
		_, inside := disk.Within(folder, leave.Folder)
		return inside
	})
	return allowed, allowed || slices.Contains(r.refused, leave.Folder)
}

// wanted is the first wish that waits for the user, or nil.
func (r *reach) wanted() *Leave {
	if waiting := r.asks.Waiting(); len(waiting) > 0 {
		return &waiting[0]
	}
	return nil
}

func (r *reach) answer(leave Leave, allow bool) error {
	switch {
	case !r.asks.Waits(leave):
		return errors.New("the agent no longer waits for that")
	case leave.Folder == "":
	case !allow:
		r.refused = append(r.refused, leave.Folder)
	default:
		if err := r.core.record(state.FolderAdded{Path: leave.Folder}); err != nil {
			return err
		}
	}
	r.asks.Answer(leave, allow)
	return r.openFolders()
}
