package execute

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

// This file sees to it that a step counts as done only on evidence: its files say so, and no command ticked its box.

// exists reports whether there is something of exactly that name, even on a disk that ignores case.
func (r *Run) exists(path string) bool {
	dir, name := filepath.Split(filepath.Join(r.job.Dir, path))
	entries, _ := os.ReadDir(dir) // a folder that is not there holds nothing
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == name })
}

// unmet lists the files that a step should have created or deleted, and did not.
func (r *Run) unmet(step int) (faults []string) {
	for _, change := range r.Work().Origin.Planned {
		if change.New == change.Deleted || !filepath.IsLocal(change.Path) || r.stepFor(change) != step {
			continue
		}
		switch exists := r.exists(change.Path); {
		case change.New && !exists && !r.created(change.Path):
			faults = append(faults, change.Path+" should have been created, and there is no such file")
		case change.Deleted && exists:
			faults = append(faults, change.Path+" should have been deleted, and is still there")
		}
	}
	return faults
}

// openName matches a path of which a tool or the agent is to choose a part, as the number of a migration.
var openName = text.NewPattern(`[<{*]|(?i:xxx|nnn|yyyy|timestamp)|(?:^|/)V?\d{3,}[_-]`)

// created reports whether the work made a file that a plan may mean by a shortened path, or by an open name.
func (r *Run) created(path string) bool {
	means := func(file string) bool { return plan.SameFile(file, path) }
	if open := openName().FindStringIndex(path); open != nil {
		folder := path[:strings.LastIndexByte(path[:open[0]+1], '/')+1]
		means = func(file string) bool {
			return strings.Contains("/"+file, "/"+folder) && filepath.Ext(file) == filepath.Ext(path)
		}
	}
	for _, piece := range r.Work().Pieces {
		if slices.ContainsFunc(checkpoint.Paths(slices.Concat(piece.Own, piece.Unsure)), func(file string) bool { return means(file) && r.exists(file) }) {
			return true
		}
	}
	return false
}

// stepFor is the step that creates or deletes a file: the last that says so, or else the last that names it, or 0.
func (r *Run) stepFor(change plan.Change) (number int) {
	if len(r.doc.Steps) <= 1 {
		return 1
	}
	says := false
	for _, ref := range r.doc.References {
		at := slices.IndexFunc(r.doc.Steps, func(s plan.Step) bool { return ref.PlanLine >= s.Line && ref.PlanLine <= s.EndLine })
		if at < 0 || !plan.SameFile(change.Path, ref.Path) {
			continue
		}
		if states := ref.Intent == plan.Create || ref.Intent == plan.Delete; states || !says {
			number, says = at+1, states
		}
	}
	return number
}

var claimsCreation = text.NewPattern("(?i)\\b(?:created|wrote|added(?: the)?(?: new)? file) `?([\\w./-]*/[\\w.-]*\\w\\.\\w+|[\\w-]+\\.\\w{2,4})\\b")

// sendBack gives the reason for which a step that the agent calls done goes back to it, once, or "".
// What the note claims is only a guess from its words, so it never blocks the step.
func (r *Run) sendBack(end ending) string {
	t := r.inTurn(func(*turn) {})
	if t == nil || !end.done() {
		return ""
	}
	faults := r.unmet(t.step)
	for later := t.step + 1; later <= end.Through; later++ {
		faults = append(faults, r.unmet(later)...)
	}
	for _, claim := range claimsCreation().FindAllStringSubmatch(end.Note, -1) {
		if path := claim[1]; len(faults) == 0 && plan.IsSource(path) && !r.exists(path) && !r.created(path) && !filepath.IsAbs(path) {
			faults = append(faults, "the note says that "+path+" was created, and there is no such file")
		}
	}
	if len(faults) == 0 || t.sentBack.Swap(true) {
		return ""
	}
	r.with(func() {
		r.log.Add(conversation.Warning, r.name(t.step)+" was sent back: "+strings.Join(faults, "; ")+".")
	})
	return strings.Join(faults, "; ")
}

// checked is the ending of a step as its files have it.
func (r *Run) checked(step int, end ending) ending {
	if faults := r.unmet(step); end.done() && len(faults) > 0 {
		return ending{Status: "blocked", Note: "The agent called it done, but " + strings.Join(faults, "; ") + "."}
	}
	return end
}

// watchedShell is the Grant's. A command ends with its turn at the latest, and can tick no box.
func (r *Run) watchedShell(ctx context.Context, command agent.ShellCommand, output io.Writer) (int, error) {
	var over bool
	t := r.inTurn(func(t *turn) {
		if over = t.commandsCtx.Err() != nil; !over {
			t.commands.Add(1)
		}
	})
	if t == nil || over {
		return 0, errNoStep
	}
	defer t.commands.Done()
	defer r.holdBoxes()()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.commandsCtx, cancel)()
	code, err := r.shell(ctx, command, output)
	// Of several calls with this text, the one that ends is as good as any.
	ended := false
	_ = r.endChange(t, func(call work.Call) bool { // a failure ends the turn
		match := !ended && call.Command == command.Text
		ended = ended || match
		return match
	})
	r.tellUnsure(t, output)
	return code, err
}

// holdBoxes disbelieves every box that is ticked or skipped in the file until release. The user's keys still work.
func (r *Run) holdBoxes() (release func()) {
	r.with(func() {
		r.readList()
		r.boxesHeld++
	})
	return func() {
		r.with(func() {
			err := r.reopenBoxes()
			r.boxesHeld--
			if r.readList(); err != nil && r.activity != nil {
				r.activity.cancel(err)
			}
		})
	}
}

// reopenBoxes opens the boxes that were closed in the file, and not by the run, while they were held.
func (r *Run) reopenBoxes() error {
	if r.boxesHeld == 0 || !r.job.Folder().Exists(track.ListFile) {
		return nil
	}
	believed := r.boxes()
	return track.Change(r.job.Folder(), track.ListFile, func(current string) (edits []text.Edit, _ error) {
		list := track.Parse(current)
		boxes, _ := match(r.steps, list.Items, unchanged, annotated)
		for i, box := range boxes {
			was := believed[i]
			switch {
			case was.Done || (!box.Done && (!box.Skipped() || was.Skipped())):
				continue
			case was.Skipped():
				edits = append(edits, box.Marked(track.SkipMark))
			default:
				edits = append(edits, list.Tick(box, false))
			}
			r.log.Add(conversation.Warning,
				fmt.Sprintf("The box of step %d was marked while a command ran, so that is not believed and is taken back.", i+1))
		}
		return edits, nil
	})
}
