package planning

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/decide"
	"ultraplan/plan/disk"
	"ultraplan/plan/repo"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/survey"
	"ultraplan/plan/text"
)

// This file keeps the engine and the files in step.

func (e *Engine) load() (err error) {
	if _, err := e.options.Store.Plan(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return store.Unreadable{Err: err}
	}
	var replayed store.Replay
	if e.options.Watch {
		replayed, err = e.options.Store.Replay()
	} else {
		e.journal, replayed, err = e.options.Store.Open()
	}
	if err != nil {
		return err
	}
	e.state = replayed.State
	e.explain(replayed)
	e.file, e.baseline = text.File{}, e.options.Store.Baseline()
	if kept, err := e.options.Store.Revision(e.state.Current().Hash); err == nil {
		e.file, _ = text.Decode([]byte(kept)) // it was decoded before it was kept
	}
	if err := e.syncFiles(); err != nil {
		return err
	}
	return errors.Join(e.adopt(), e.openFolders(), e.heedTicks())
}

// explain tells the user what the replay could not use.
func (e *Engine) explain(replayed store.Replay) {
	if damaged := replayed.Damaged; len(damaged) > 0 {
		e.notice("the journal is damaged at line %d, so %s had to be passed over, and an approval from before that must be given again; plan.md is whole",
			damaged[0], text.Count(len(damaged), "line"))
	}
	// A watcher may catch a line that is still being written.
	if replayed.Torn && !e.options.Watch {
		e.notice("the journal's last line was cut short, as by a crash or a full disk, and has been dropped; all before it stands")
	}
	if replayed.Foreign[disk.Approval] {
		e.notice("this plan's approval was given by another user or in another place, so it does not count here")
	}
	if replayed.Foreign[disk.AddedFolder] {
		e.notice("this plan names a folder that was added by another user or in another place; give --add-dir to let agents read it")
	}
}

// syncFiles makes a revision of a plan.md that differs from the journal's, and
// puts back one that is missing.
func (e *Engine) syncFiles() error {
	if err := e.restore(); err != nil {
		return err
	}
	file, err := e.options.Store.Folder.ReadSaved(store.PlanFile, text.MaxPlan, e.file.Text)
	e.problem = nil
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && e.file.Text == "":
		return nil
	case missing && e.journal != nil:
		e.notice("plan.md was deleted, so it has been put back; 'ultraplan --fresh' archives a plan")
		return e.options.Store.WritePlan(e.file.Text, e.file.Apply())
	case err != nil:
		e.problem = err
		return nil
	}
	author := state.ByUser
	if file.Text != e.file.Text {
		author = e.options.Store.AuthorOf(len(e.state.Revisions)+1, file.Text)
	}
	return e.revise(file, author)
}

// restore puts back the journal, the findings and the current revision if their folder was deleted.
func (e *Engine) restore() error {
	if e.journal == nil {
		return nil
	}
	restored, err := e.journal.Restore()
	if !restored || err != nil {
		return err
	}
	e.notice("%s/ was deleted or replaced while in use, so the journal, the plan and the findings have been put back; its other files may be gone", store.FolderName)
	for _, finding := range e.state.Findings {
		e.note(finding)
	}
	_, err = e.options.Store.Keep(e.file.Text)
	return err
}

func (e *Engine) revise(file text.File, author state.Author) error {
	if hash := text.Hash(file.Text); hash != e.state.Current().Hash {
		if e.journal != nil {
			if _, err := e.options.Store.Keep(file.Text); err != nil {
				return err
			}
		}
		if err := e.record(state.Revised{Hash: hash, Author: author}); err != nil {
			return err
		}
		signal(e.recheck)
	}
	e.file = file
	return nil
}

// write changes plan.md, keeping its encoding. The file goes first: after a crash
// between the two, the journal catches up from it.
func (e *Engine) write(author state.Author, edits ...text.Edit) error {
	if e.problem != nil {
		return e.problem
	}
	data := e.file.Apply(edits...)
	file, err := text.Decode(data)
	if err != nil {
		return err
	}
	if len(data) > text.MaxPlan {
		return fmt.Errorf("the plan would be over the limit of %d MB; shorten it", text.MaxPlan>>20)
	}
	if err := e.options.Store.Announce(len(e.state.Revisions)+1, file.Text, author); err != nil {
		return err
	}
	if err := e.options.Store.WritePlan(e.file.Text, data); err != nil {
		return err
	}
	return e.revise(file, author)
}

func (e *Engine) rewrite(author state.Author, markdown string) error {
	return e.write(author, text.Edit{End: len(e.file.Text), New: markdown})
}

// adopt makes a plan of a bare plan.md, whoever wrote it.
func (e *Engine) adopt() error {
	if e.state.Task != "" || strings.TrimSpace(e.file.Text) == "" {
		return nil
	}
	doc := plan.Parse(e.file.Text)
	started := state.Started{Task: cmp.Or(doc.Title, doc.Goal, "Finish the plan in plan.md"), Quick: doc.Format == plan.Quick, DecisionID: decide.NewWorkbenchID()}
	if isDraft(e.file.Text) || len(doc.Steps)+len(doc.Changes) == 0 {
		return e.record(started)
	}
	return e.record(state.Presented{Outline: survey.IsOutline(e.file.Text)}, started)
}

// openFolders joins the folders of this run with those that the plan had before.
func (e *Engine) openFolders() (err error) {
	for _, folder := range e.options.Repo.Added {
		if !slices.Contains(e.state.Folders, folder) {
			if err := e.record(state.FolderAdded{Path: folder}); err != nil {
				return err
			}
		}
	}
	present := slices.DeleteFunc(slices.Clone(e.state.Folders), func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || !info.IsDir()
	})
	if !slices.Equal(present, e.repo.Added) {
		e.repo, err = repo.At(e.repo.Root, present...)
	}
	return err
}

func (e *Engine) watch() disk.Watcher {
	files := []string{e.options.Store.PlanPath(), e.options.Store.TakeoverPath()}
	if e.options.Watch {
		files = e.options.Store.Watched()
	} else {
		_ = e.options.Store.Prepare() // so that there are folders to watch; load reports a failure
	}
	watcher := disk.Watch(e.ctx, files...)
	if watcher.Degraded != nil {
		e.notice("files cannot be watched (%v), so edits show after a second; raise fs.inotify.max_user_watches and max_user_instances", watcher.Degraded)
	}
	return watcher
}

func (e *Engine) follow(watcher disk.Watcher) {
	for range watcher.Changes {
		e.update(func() error {
			if e.options.Watch {
				notices := e.notices
				defer func() { e.notices = notices }()
				signal(e.recheck)
				return e.load()
			}
			if e.options.Store.Wanted() {
				e.takenOver = true
				// Not spawned, since Close waits for all that is.
				go e.Close()
			}
			return e.syncFiles()
		})
	}
}
