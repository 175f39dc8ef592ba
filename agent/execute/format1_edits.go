package execute

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ultraplan/agent/conversation"
	"ultraplan/agent/permit"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Format 1 kept a copy of a file before and after each call of an edit tool. This
// file makes pieces of work of those, and undoes the ones that no checkpoint can hold.

// readVersion reads a file of the working tree, which may be missing.
func readVersion(path string) (v state.FileVersion, content string, err error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return state.FileVersion{}, "", nil
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > checkpoint.MaxSize:
		err = fmt.Errorf("it is over %d MB", checkpoint.MaxSize>>20)
	default:
		var data []byte
		data, err = os.ReadFile(path)
		v, content = state.FileVersion{Hash: text.Hash(string(data)), Mode: info.Mode().Perm()}, string(data)
	}
	return v, content, disk.Explain(path, err)
}

func (r *Run) loadFormat1(v state.FileVersion) (string, error) {
	if v.Hash == "" {
		return "", nil
	}
	return r.journal.Versions().Load(v.Hash)
}

// convertEdit gives the event for an edit. now is the tree as it is. An edit that a
// kill cut short counts as having made the file what it is now.
func (r *Run) convertEdit(step int, edit state.Edit, now checkpoint.Checkpoint) (state.Event, error) {
	path, inside := disk.Within(r.job.Dir, edit.Path)
	path = filepath.ToSlash(path)
	leftOut, err := r.checkpoints.LeftOut(now, path)
	if err != nil {
		return nil, err
	}
	before, errBefore := r.loadFormat1(edit.Before)
	version, after, errAfter := readVersion(edit.Path)
	if edit.After != nil {
		version = *edit.After
		after, errAfter = r.loadFormat1(version)
	}
	if !inside || leftOut || errBefore != nil || errAfter != nil {
		return state.EditImported{Step: step, Edit: edit}, nil
	}
	piece := state.Changed{Step: step, Files: []string{path}}
	piece.From, errBefore = r.checkpoints.Sketch(path, []byte(before), edit.Before.Mode)
	piece.To, errAfter = r.checkpoints.Sketch(path, []byte(after), version.Mode)
	return piece, errors.Join(errBefore, errAfter)
}

// format1Restoration gives a file the version that it had before an edit.
type format1Restoration struct {
	path string
	to   state.FileVersion
}

// planFormat1Undo adds to an undo the imported edits of its steps. Where a file has changed since, its copy is kept.
func (r *Run) planFormat1Undo(work Work, p *UndoPlan) {
	for _, step := range p.undo.Steps {
		for _, edit := range work.Work[step].Edits {
			if !slices.ContainsFunc(p.format1, func(other format1Restoration) bool { return other.path == edit.Path }) {
				p.format1 = append(p.format1, format1Restoration{edit.Path, edit.Before})
				p.Files = append(p.Files, Restoration{File: r.short(edit.Path), Deletes: edit.Before.Hash == ""})
			}
		}
	}
}

func (r *Run) undoFormat1(files []format1Restoration) error {
	for _, file := range files {
		if permit.Resolve(file.path) != file.path {
			return fmt.Errorf("%s is now reached through a symbolic link; restore it by hand", r.short(file.path))
		}
		before, errBefore := r.loadFormat1(file.to)
		version, now, errNow := readVersion(file.path)
		if err := errors.Join(errBefore, errNow); err != nil {
			return err
		}
		folder, name := disk.At(filepath.Dir(file.path)), filepath.Base(file.path)
		if version.Hash != "" {
			kept := "kept/" + version.Hash[:8] + "-" + name
			if err := r.journal.StateFolder().Write(kept, []byte(now)); err != nil {
				return err
			}
			r.log.Add(conversation.Warning, fmt.Sprintf("No checkpoint holds %s, so its last version is kept as %s.",
				r.short(file.path), r.short(r.journal.StateFolder().Path(kept))))
		}
		var err error
		if file.to.Hash == "" {
			err = folder.Remove(name)
		} else if err = folder.Write(name, []byte(before)); err == nil {
			err = disk.Explain(file.path, os.Chmod(file.path, file.to.Mode))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
