package execute

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/permit"
	"ultraplan/plan/disk"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
)

// maxSaved is the size in bytes of the largest file that an edit tool may change.
const maxSaved = 64 << 20

func isEdit(call agent.Call) bool {
	return call.Path != "" && permit.IsEditTool(call.Tool)
}

// readVersion reads a file of the working tree, which may be missing.
func readVersion(path string) (v state.FileVersion, content string, err error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return state.FileVersion{}, "", nil
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > maxSaved:
		err = fmt.Errorf("it is over %d MB", maxSaved>>20)
	default:
		var data []byte
		data, err = os.ReadFile(path)
		v, content = state.FileVersion{Hash: text.Hash(string(data)), Mode: info.Mode().Perm()}, string(data)
	}
	return v, content, disk.Explain(path, err)
}

// capture is readVersion that keeps a copy.
func (r *Run) capture(path string) (state.FileVersion, error) {
	v, content, err := readVersion(path)
	if err == nil && v.Hash != "" {
		_, err = r.journal.Versions().Keep(content)
	}
	return v, err
}

// load gives the content that capture kept under a hash, and for no hash nothing.
func (r *Run) load(hash string) (string, error) {
	if hash == "" {
		return "", nil
	}
	return r.journal.Versions().Load(hash)
}

// backUp journals a file as it is before an edit tool runs, so that even an edit
// cut short by a crash can be undone.
func (r *Run) backUp(t *turn, call agent.Call) error {
	path := permit.Resolve(call.Path)
	if _, underWay := t.edits[path]; !underWay {
		before, err := r.capture(path)
		if err != nil {
			return err
		}
		e := state.Edit{Path: path, Before: before}
		for dir := filepath.Dir(path); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			e.NewDirs++
		}
		if err := r.record(state.EditBegan{Step: t.step, Edit: e}); err != nil {
			return err
		}
		t.edits[path] = e
	}
	t.pending[path] = append(t.pending[path], call.ID)
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// endEdits journals and shows what a call changed. Calls that overlap on one file
// count as one edit, which ends with the last of them.
func (r *Run) endEdits(t *turn, over func(id string) bool) {
	for path, ids := range t.pending {
		t.pending[path] = slices.DeleteFunc(ids, over)
		if len(t.pending[path]) > 0 {
			continue
		}
		e := t.edits[path]
		delete(t.pending, path)
		delete(t.edits, path)
		after, err := r.capture(path)
		e.After = &after
		if err == nil {
			err = r.record(state.EditEnded{Step: t.step, Edit: e})
		}
		if err != nil {
			r.log.Add(conversation.Warning, err.Error())
		} else if after != e.Before {
			r.log.Add(conversation.Diff, r.diff(e))
		}
	}
}
