package execute

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"ultraplan/agent"
	"ultraplan/plan/disk"
	"ultraplan/plan/text"
)

const (
	maxSaved = 64 << 20 // bytes of a file that an edit tool may change
	maxShown = 1 << 20  // bytes of a file whose changes are drawn
)

func isEdit(call agent.Call) bool {
	return call.Path != "" && slices.Contains([]string{"Edit", "Write", "MultiEdit", "NotebookEdit"}, call.Tool)
}

// resolve follows the symlinks of a path that need not exist yet.
func resolve(path string) string {
	return resolveWithin(path, 40)
}

func resolveWithin(path string, links int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return filepath.Clean(resolved)
	}
	dir := resolveWithin(filepath.Dir(path), links)
	if target, err := os.Readlink(path); err == nil && links > 0 {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return resolveWithin(target, links-1)
	}
	return filepath.Join(dir, filepath.Base(path))
}

// readVersion reads a file of the working tree, which may be missing.
func readVersion(path string) (v version, content string, err error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return version{}, "", nil
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > maxSaved:
		err = fmt.Errorf("it is over %d MB", maxSaved>>20)
	default:
		var data []byte
		data, err = os.ReadFile(path)
		v, content = version{Hash: text.Hash(string(data)), Mode: info.Mode().Perm()}, string(data)
	}
	return v, content, disk.Explain(path, err)
}

// capture is readVersion that keeps a copy.
func (r *Run) capture(path string) (version, error) {
	v, content, err := readVersion(path)
	if err == nil && v.Hash != "" {
		err = r.journal.save(content)
	}
	return v, err
}

// backUp journals a file as it is before an edit tool runs, so that even an edit
// cut short by a crash can be undone.
func (r *Run) backUp(t *turn, call agent.Call) error {
	path := resolve(call.Path)
	if _, underWay := t.edits[path]; !underWay {
		before, err := r.capture(path)
		if err != nil {
			return err
		}
		e := edit{Path: path, Before: before}
		for dir := filepath.Dir(path); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			e.NewDirs++
		}
		if err := r.record(event{Kind: editing, Step: t.step, Edit: &e}); err != nil {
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

// settle journals and shows what a call changed. Calls that overlap on one file
// count as one edit, which ends with the last of them.
func (r *Run) settle(t *turn, over func(id string) bool) {
	for path, ids := range t.pending {
		if t.pending[path] = slices.DeleteFunc(ids, over); len(t.pending[path]) > 0 {
			continue
		}
		e := t.edits[path]
		delete(t.pending, path)
		delete(t.edits, path)
		after, err := r.capture(path)
		if e.After = &after; err == nil {
			err = r.record(event{Kind: edited, Step: t.step, Edit: &e})
		}
		if err != nil {
			r.show(Warning, err.Error())
		} else if after != e.Before {
			r.show(Diff, r.diff(e))
		}
	}
}

// diff is the text of a Diff entry.
func (r *Run) diff(e edit) string {
	name := r.short(e.Path)
	if e.After == nil {
		return name + " (the edit was cut short)"
	}
	before, errBefore := r.journal.load(e.Before.Hash)
	after, errAfter := r.journal.load(e.After.Hash)
	switch {
	case errBefore != nil || errAfter != nil:
		return name + " (its saved copies are gone)"
	case agent.IsSecretFile(name):
		return name + " (named like a secret, so not shown)"
	case len(before)+len(after) > 2*maxShown || !utf8.ValidString(before+after):
		return name + " (too large to show, or not text)"
	case e.Before.Hash == "":
		name += " (new)"
	case e.After.Hash == "":
		name += " (deleted)"
	}
	return name + "\n" + hunks(before, after)
}

func hunks(before, after string) string {
	unified := udiff.Unified("", "", before, after)
	return strings.TrimSuffix(unified[max(strings.Index(unified, "@@"), 0):], "\n")
}

// Diffs are the edits of a step or a fix, each as the text of a Diff entry.
func (r *Run) Diffs(step int) []string {
	r.mu.Lock()
	edits := slices.Clone(r.history.efforts[step].edits)
	r.mu.Unlock()
	var diffs []string
	for _, e := range edits {
		diffs = append(diffs, r.diff(e))
	}
	return diffs
}

// proposed shows what an edit tool is about to write.
func proposed(call agent.Call) string {
	var input struct {
		Old     string  `json:"old_string"`
		New     string  `json:"new_string"`
		Content *string `json:"content"`
	}
	if !isEdit(call) || json.Unmarshal(call.Input, &input) != nil {
		return ""
	}
	if input.Content == nil {
		return hunks(input.Old+"\n", input.New+"\n")
	}
	_, now, _ := readVersion(resolve(call.Path)) // what cannot be read is shown as new
	return hunks(now, *input.Content)
}
