package execute

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/agent/permit"
	"ultraplan/plan/disk"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
)

// Restoration is what undoing a step does to one file.
type Restoration struct {
	File    string
	Deletes bool
	// KeptAt names a copy of the file as it is now, if later changes to it are lost.
	KeptAt string

	path         string
	now, content string
	to           state.FileVersion
	newDirs      int
}

// PlanUndo says what Undo would do, and changes nothing.
func (r *Run) PlanUndo(step int) (restorations []Restoration, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.planUndo(step)
}

func (r *Run) planUndo(step int) ([]Restoration, error) {
	if r.activity != nil {
		return nil, errBusy
	}
	var restorations []Restoration
	for _, path := range r.history.Work[step].Paths() {
		restoration, err := r.planRestoration(step, path)
		if err != nil {
			return nil, fmt.Errorf("nothing was undone: %w", err)
		}
		restorations = append(restorations, restoration)
	}
	return restorations, nil
}

// planRestoration takes a step's edits back, the last first, around any changes
// that others made. Where they collide, the file goes back to how that edit found it.
func (r *Run) planRestoration(step int, path string) (Restoration, error) {
	if permit.Resolve(path) != path {
		return Restoration{}, fmt.Errorf("%s is now reached through a symbolic link; restore it by hand", r.short(path))
	}
	to, now, err := readVersion(path)
	if err != nil {
		return Restoration{}, err
	}
	out := Restoration{File: r.short(path), path: path, now: now, content: now, to: to}
	for _, e := range slices.Backward(r.history.Work[step].Edits) {
		if e.Path != path {
			continue
		}
		clean, err := r.takeBack(e, &out)
		if err != nil {
			return Restoration{}, err
		}
		if later := r.laterEditor(step, path); !clean && later > 0 {
			return Restoration{}, fmt.Errorf("%s changed the same lines of %s; undo that first", strings.ToLower(r.name(later)), out.File)
		}
		if !clean && now != "" {
			out.KeptAt = r.journal.Versions().Folder().Path(keptName(out))
		}
	}
	out.Deletes = out.to.Hash == ""
	return out, nil
}

func (r *Run) takeBack(e state.Edit, out *Restoration) (clean bool, err error) {
	before, err := r.load(e.Before.Hash)
	if err != nil {
		return false, err
	}
	out.newDirs = max(out.newDirs, e.NewDirs)
	clean = out.content == before
	if e.After != nil && !clean {
		after, err := r.load(e.After.Hash)
		if err != nil {
			return false, err
		}
		if clean = out.content == after; !clean && e.Before.Hash != "" && out.to.Hash != "" {
			if merged, ok := merge(after, before, out.content); ok {
				out.content = merged
				return true, nil
			}
		}
	}
	out.content, out.to = before, e.Before
	return clean, nil
}

func (r *Run) laterEditor(step int, path string) (later int) {
	for number, e := range r.history.Work {
		if number > max(step, later) && slices.Contains(e.Paths(), path) {
			later = number
		}
	}
	return later
}

func keptName(file Restoration) string {
	return "kept/" + text.Hash(file.now)[:8] + "-" + filepath.Base(file.path)
}

// Undo restores the files that the edit tools of a step or a fix changed, and opens
// the step's box. It never runs git, and cannot take back what a command did.
func (r *Run) Undo(step int) error {
	err := r.command(func() error {
		restorations, err := r.planUndo(step)
		if err != nil {
			return err
		}
		// The box opens first: after a crash the step is open, and can be undone again.
		if step >= 1 && step <= len(r.steps) {
			err = r.mark(step, Pending, "Undid")
		} else {
			err = r.addStatus("Undid "+strings.ToLower(r.name(step)), false)
		}
		if err != nil {
			return err
		}
		for _, file := range restorations {
			if err := r.restore(file); err != nil {
				return err
			}
		}
		r.halt = nil
		r.log.Add(conversation.Success, fmt.Sprintf("%s is undone: %s restored.", r.name(step), text.Count(len(restorations), "file")))
		return r.record(state.StepUndone{Step: step})
	})
	if err != nil {
		return err
	}
	// The agent remembers files that are no longer so, and the report tells of them.
	r.endConversation()
	return r.writeReport(r.Snapshot())
}

func (r *Run) restore(file Restoration) error {
	if file.KeptAt != "" {
		if err := r.journal.Versions().Folder().Write(keptName(file), []byte(file.now)); err != nil {
			return err
		}
		r.log.Add(conversation.Warning, fmt.Sprintf("%s had later changes; that version is kept as %s.", file.File, r.short(file.KeptAt)))
	}
	dir := filepath.Dir(file.path)
	if !file.Deletes {
		if err := disk.At(dir).Write(filepath.Base(file.path), []byte(file.content)); err != nil {
			return err
		}
		return disk.Explain(file.path, os.Chmod(file.path, file.to.Mode))
	}
	if err := os.Remove(file.path); err != nil && !os.IsNotExist(err) {
		return disk.Explain(file.path, err)
	}
	for range file.newDirs {
		_ = os.Remove(dir) // a folder that holds anything else stays
		dir = filepath.Dir(dir)
	}
	return nil
}
