package planning

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/decide"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/survey"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file opens a plan, and writes plan.md.

// load reads the files for the first time. Nothing else holds the engine yet, so it may wait for a save.
func (e *Engine) load() error {
	e.state = e.journal.State()
	e.explain(e.journal.Opened)
	e.recallFiles()
	known := e.file.Text
	if e.watching() {
		known = "" // it records nothing, so a save that it catches half way does no harm
	}
	if err := e.onDisk.AwaitSave(known); err != nil {
		return journal.Unreadable{Err: err}
	}
	if err := e.catchUp(); err != nil {
		return err
	}
	// Without a screen, running the command again is how the user asks for it.
	if errors.Is(e.problem, ErrPlanMissing) && e.options.Headless && !e.watching() {
		return e.putPlanBack()
	}
	return nil
}

// recallFiles takes plan.md and the baseline to be as they were last recorded.
func (e *Engine) recallFiles() {
	e.file, e.baseline = text.File{}, e.options.Store.Baseline()
	if kept, err := e.journal.Versions().Load(e.state.Current().Hash); err == nil {
		e.file, _ = text.Decode([]byte(kept)) // it was decoded before it was kept
	}
}

// catchUp records what has happened to the files since the journal's last event.
func (e *Engine) catchUp() error {
	if err := e.syncFiles(); err != nil {
		return err
	}
	return errors.Join(e.adopt(), e.openFolders(), e.reopenIfUnticked())
}

// explain tells the user what the replay could not use.
func (e *Engine) explain(replayed journal.Replay) {
	if damaged := replayed.Damaged; len(damaged) > 0 {
		e.notice("the journal is damaged at line %d, so %s had to be passed over, and an approval from before that must be given again; plan.md is whole",
			damaged[0], text.Count(len(damaged), "line"))
	}
	// A watcher may catch a line that is still being written.
	if replayed.Torn && !e.watching() {
		e.notice("the journal's last line was cut short, as by a crash or a full disk, and has been dropped; all before it stands")
	}
	if replayed.Foreign[disk.Approval] {
		e.notice("this plan's approval was given by another user or in another place, so it does not count here")
	}
	if replayed.Foreign[disk.AddedFolder] {
		e.notice("this plan names a folder that was added by another user or in another place; give --add-dir to let agents read it")
	}
}

func (e *Engine) revise(file text.File, author state.Author) error {
	if hash := text.Hash(file.Text); hash != e.state.Current().Hash {
		if !e.watching() {
			if _, err := e.journal.Versions().Keep(file.Text); err != nil {
				return err
			}
		}
		grows := author == state.ByProgram && isDraft(e.file.Text) && isDraft(file.Text)
		if err := e.record(state.Revised{Hash: hash, Author: author, Replaces: grows}); err != nil {
			return err
		}
		disk.Signal(e.recheck)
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
	file, err := e.onDisk.Edit(e.file, edits, func(edited text.File) error {
		return e.options.Store.Announce(len(e.state.Revisions)+1, edited.Text, author)
	})
	if err != nil {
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
		widened, err := repo.At(e.repo.Root, present...)
		if err != nil {
			return err
		}
		widened.Here = e.repo.Here
		e.repo = widened
	}
	return err
}
