package execute

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

func stepTexts(doc *plan.Doc, task string) []string {
	var texts []string
	for _, step := range doc.Steps {
		texts = append(texts, cmp.Or(track.Clean(text.Safe(step.Text)), fmt.Sprintf("Step %d", step.Number)))
	}
	if len(texts) == 0 {
		return []string{track.Clean("Carry out the plan: " + headline(doc, task))}
	}
	return texts
}

func headline(doc *plan.Doc, task string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	return text.Line(cmp.Or(first, doc.Title, "Untitled"))
}

// match finds the box of each step, or a zero Item, and the boxes that the user
// added. The agent is only ever given the approved text of a step.
func match(steps []string, items []track.Item, ways ...func(step, box string) bool) (boxes, added []track.Item) {
	boxes, added = make([]track.Item, len(steps)), slices.Clone(items)
	for _, fits := range ways {
		for i, step := range steps {
			if boxes[i].Number > 0 {
				continue
			}
			if at := slices.IndexFunc(added, func(box track.Item) bool { return fits(step, box.Text) }); at >= 0 {
				boxes[i] = added[at]
				added = slices.Delete(added, at, at+1)
			}
		}
	}
	return boxes, added
}

func unchanged(step, box string) bool { return step == box }

// annotated is a box to which the user has added a remark.
func annotated(step, box string) bool { return strings.HasPrefix(box, step+" ") }

func (r *Run) boxes() []track.Item {
	boxes, _ := match(r.steps, r.list.Items, unchanged, annotated)
	return boxes
}

func (r *Run) file() track.File {
	return track.File{Folder: r.job.Folder(), Name: track.ListFile, State: r.job.State}
}

func (r *Run) planID() string { return text.Hash(r.job.Plan)[:32] }

// readList writes no tracking file, since an editor may be in the middle of a save.
func (r *Run) readList() {
	if r.boxesHeld > 0 {
		return
	}
	list, err := r.file().Read()
	if errors.Is(err, fs.ErrNotExist) {
		return // it is put back when it is next needed
	}
	if err == nil && list.Front.Plan != r.planID() && list.Front.Plan != "" {
		err = fmt.Errorf("%s now belongs to another plan", r.file().Path())
	}
	r.listErr = err
	if err == nil {
		r.setList(list)
	}
}

func (r *Run) setList(list *track.List) {
	r.list, r.listErr = list, nil
	if data, err := r.job.Folder().Read(track.ListFile); err == nil && len(data) > 0 {
		r.listData = data
	}
	if verdict := r.history.Verification; verdict != nil && verdict.Boxes != r.marks() {
		r.listErr = r.record(state.VerificationOutdated{})
	}
	r.cancelIfSkipped()
}

// cancelIfSkipped ends the turn of a step whose box is skipped.
func (r *Run) cancelIfSkipped() {
	if r.activity != nil && r.activity.turn != nil {
		if turn := r.activity.turn; turn.step <= len(r.steps) && r.boxes()[turn.step-1].Skipped() {
			turn.cancel(errSkipped)
		}
	}
}

// marks has a letter for each step's box.
func (r *Run) marks() string {
	var marks strings.Builder
	for _, box := range r.boxes() {
		marks.WriteString(string(stateOf(box, state.StepWork{})[:1]))
	}
	return marks.String()
}

// syncList reads the list, and sees to it that it is this plan's, with a box for each step.
func (r *Run) syncList() error {
	if !r.job.Folder().Exists(track.NotesFile) {
		if err := r.job.Folder().Write(track.NotesFile, []byte(track.EmptyNotes)); err != nil {
			return err
		}
	}
	if err := r.putListBack(); err != nil {
		return err
	}
	list, err := r.file().Read()
	if errors.Is(err, fs.ErrNotExist) || (err == nil && list.Front.Plan != r.planID()) {
		err = r.rewriteList(list)
	}
	if err != nil {
		return err
	}
	return r.editList(func(list *track.List, boxes []track.Item) (edits []text.Edit) {
		for i, box := range boxes {
			if box.Number == 0 {
				edits = append(edits, list.Add(r.steps[i]))
				r.log.Add(conversation.Warning, fmt.Sprintf("Step %d had no box in %s, so one was added. To leave a step out, skip it.", i+1, track.ListFile))
			}
		}
		return edits
	})
}

// putListBack restores a list that was deleted while the run was open, as `git clean -X` does.
func (r *Run) putListBack() error {
	if r.listData == nil || r.job.Folder().Exists(track.ListFile) {
		return nil
	}
	return r.job.Folder().Write(track.ListFile, r.listData)
}

// rewriteList makes the list anew. Of an earlier one it keeps a copy, the status
// updates and the ticks of the steps whose text is unchanged.
func (r *Run) rewriteList(earlier *track.List) error {
	items := make([]track.Item, len(r.steps))
	draft := track.Draft{Project: r.repo.Name(), Directory: r.job.Dir, Plan: r.planID(), Task: headline(r.doc, r.job.Task)}
	message := "Took " + text.Count(len(r.steps), "step") + " from the approved plan"
	if earlier != nil {
		kept, err := r.keep(track.ListFile)
		if err != nil {
			return err
		}
		items, _ = match(r.steps, earlier.Items, unchanged)
		draft.Updates = earlier.Updates()
		message = fmt.Sprintf("The plan was revised: unchanged steps keep their ticks, and the earlier list is in %s", kept)
		r.log.Add(conversation.Warning, message+".")
	}
	for i, step := range r.steps {
		items[i] = track.Item{Text: step, Done: items[i].Done || (earlier == nil && r.history.Work[i+1].Done)}
	}
	draft.Phases = []track.Phase{{Name: "Implementation", Items: items}}
	return r.job.Folder().Write(track.ListFile, []byte(draft.Markdown(time.Now(), message)))
}

// keep copies a tracking file that is about to be replaced, and returns the copy's name.
func (r *Run) keep(name string) (string, error) {
	data, err := r.job.Folder().Read(name)
	if err != nil {
		return "", err
	}
	kept := strings.TrimSuffix(name, ".md") + "." + text.Hash(string(data))[:8] + ".md"
	return kept, r.job.Folder().Write(kept, data)
}

// editList changes the list as it is on disk now, and reads it back.
func (r *Run) editList(edits func(list *track.List, boxes []track.Item) []text.Edit) error {
	if err := cmp.Or(r.putListBack(), r.reopenBoxes()); err != nil {
		return err
	}
	err := track.Change(r.job.Folder(), track.ListFile, func(current string) ([]text.Edit, error) {
		list := track.Parse(current)
		boxes, _ := match(r.steps, list.Items, unchanged, annotated)
		return edits(list, boxes), nil
	})
	if err != nil {
		return err
	}
	list, err := r.file().Read()
	if err == nil {
		r.setList(list)
	}
	return err
}

// mark sets a step's box to Done, Skipped or Pending, with a status update.
func (r *Run) mark(step int, to State, verb string) error {
	if err := r.syncList(); err != nil {
		return err
	}
	return r.editList(func(list *track.List, boxes []track.Item) []text.Edit {
		edits := list.Update(time.Now(), fmt.Sprintf("%s step %d", verb, step))
		switch box := boxes[step-1]; {
		case box.Number == 0:
		case to == Skipped:
			edits = append(edits, box.Marked(track.SkipMark))
		default:
			edits = append(edits, list.Tick(box, to == Done))
		}
		if to != Done {
			edits = append(edits, list.SetCompleted(false)...)
		}
		return edits
	})
}

// addStatus adds a status update, and says whether the whole task is now completed.
func (r *Run) addStatus(message string, completed bool) error {
	return r.editList(func(list *track.List, _ []track.Item) []text.Edit {
		return append(list.Update(time.Now(), message), list.SetCompleted(completed && list.Complete())...)
	})
}

// nextStep is the first whose box is open, or 0.
func (r *Run) nextStep() int {
	return 1 + slices.IndexFunc(r.boxes(), func(box track.Item) bool { return !box.Done && !box.Skipped() })
}

func (r *Run) note(edit func(notes string) text.Edit) error {
	return track.Change(r.job.Folder(), track.NotesFile, func(notes string) ([]text.Edit, error) { return []text.Edit{edit(notes)}, nil })
}

func (r *Run) noteError(kind, happened, resolution string) error {
	return r.note(func(notes string) text.Edit { return track.AddError(notes, kind, happened, resolution) })
}
