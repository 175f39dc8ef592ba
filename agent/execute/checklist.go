package execute

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// checklistView is task_plan.md at one moment, matched with the plan's steps.
type checklistView struct {
	boxes []track.Item // one for each step; a zero Item if it has none
	added []track.Item // the user's own, which no agent is given
}

// match finds the box of each step, by each way in turn.
func match(steps []string, items []track.Item, ways ...func(step, box string) bool) checklistView {
	v := checklistView{boxes: make([]track.Item, len(steps)), added: slices.Clone(items)}
	for _, fits := range ways {
		for i, step := range steps {
			if v.boxes[i].Number > 0 {
				continue
			}
			if at := slices.IndexFunc(v.added, func(box track.Item) bool { return fits(step, box.Text) }); at >= 0 {
				v.boxes[i] = v.added[at]
				v.added = slices.Delete(v.added, at, at+1)
			}
		}
	}
	return v
}

func unchanged(step, box string) bool { return step == box }

// annotated is a box to which the user has added a remark.
func annotated(step, box string) bool { return strings.HasPrefix(box, step+" ") }

func isOpen(box track.Item) bool { return !box.Done && !box.Skipped() }

// next is the first step whose box is open, or 0.
func (v checklistView) next() int { return 1 + slices.IndexFunc(v.boxes, isOpen) }

// marks has a letter for each step's box, as a verification stores them.
func (v checklistView) marks() string {
	var marks strings.Builder
	for _, box := range v.boxes {
		marks.WriteString(string(stateOf(box, state.StepWork{})[:1]))
	}
	return marks.String()
}

// checklist keeps task_plan.md, whose boxes say which steps are done. A method whose name ends in Locked needs mu.
type checklist struct {
	*core
	file  track.File
	notes *notebook

	mu       sync.Mutex
	believed checklistView
	lastRead []byte
	holds    int                     // how many commands are running, during which no tick in the file is believed
	running  int                     // the step at which the agent works, or 0
	skip     context.CancelCauseFunc // ends that work
}

// listEdits works out changes to the list as it is on disk.
type listEdits func(list *track.List, boxes []track.Item) []text.Edit

func (c *checklist) view() checklistView {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.believed
}

// open reads the list for the first time, and warns of ticks that were made for another folder.
func (c *checklist) open() error {
	if _, err := c.sync(); err != nil {
		return err
	}
	list, err := c.file.Read()
	if err != nil {
		return err
	}
	tickedElsewhere := list.Front.Directory != c.repo.Root && list.Done() > 0
	if tickedElsewhere && len(c.execution().Work) == 0 {
		c.log.Add(conversation.Warning,
			fmt.Sprintf("The ticks in %s were made for %s. Untick any step that is not done in %s.", track.ListFile, list.Front.Directory, c.repo.Root))
	}
	return nil
}

// reread takes in what an editor has saved.
func (c *checklist) reread() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rereadLocked()
}

// sync sees to it that the list is this plan's, with a box for each step.
func (c *checklist) sync() (checklistView, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.syncLocked()
	return c.believed, err
}

// mark sets a step's box to Done, Skipped or Pending, with a status update.
func (c *checklist) mark(step int, to State, verb string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.syncLocked(); err != nil {
		return err
	}
	return c.editLocked(func(list *track.List, boxes []track.Item) []text.Edit {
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

// flip ticks or unticks one of the user's own boxes, unless it has changed in the file.
func (c *checklist) flip(item track.Item) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.editLocked(func(list *track.List, _ []track.Item) []text.Edit {
		if now, err := list.Item(item.Number); err == nil && now.Text == item.Text {
			return []text.Edit{list.Tick(now, !item.Done)}
		}
		return nil
	})
}

// addUpdate adds a status update, and says whether the whole task is now completed.
func (c *checklist) addUpdate(message string, completed bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.editLocked(func(list *track.List, _ []track.Item) []text.Edit {
		return append(list.Update(time.Now(), message), list.SetCompleted(completed && list.Complete())...)
	})
}

// cancelOnSkip has the work on a step cancelled as soon as its box is skipped. Step 0 ends that.
func (c *checklist) cancelOnSkip(step int, cancel context.CancelCauseFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running, c.skip = step, cancel
	c.cancelIfSkippedLocked()
}

// hold disbelieves every box that is ticked or skipped in the file until release. The user's keys still work.
func (c *checklist) hold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rereadLocked()
	c.holds++
}

func (c *checklist) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.reopenBoxesLocked(); err != nil {
		c.stop(err)
	}
	c.holds--
	c.rereadLocked()
}

// rereadLocked writes no tracking file, since an editor may be in the middle of a save.
func (c *checklist) rereadLocked() {
	if c.holds > 0 {
		return
	}
	list, err := c.file.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return // it is put back when it is next needed
	}
	if err == nil && list.Front.Plan != c.plan.id && list.Front.Plan != "" {
		err = fmt.Errorf("%s now belongs to another plan", c.file.Path())
	}
	if err != nil {
		c.status.change(func(m *moment) { m.listHalt = job.HaltOf(err) })
		return
	}
	c.believeLocked(list)
}

// believeLocked publishes a list. A verification of other boxes no longer counts.
func (c *checklist) believeLocked(list *track.List) {
	c.believed = match(c.plan.steps, list.Items, unchanged, annotated)
	if data, err := c.file.Folder.Read(track.ListFile); err == nil && len(data) > 0 {
		c.lastRead = data
	}
	var err error
	if v := c.execution().Verification; v != nil && v.Boxes != c.believed.marks() {
		err = c.record(state.VerificationOutdated{})
	}
	c.status.change(func(m *moment) { m.list, m.listHalt = c.believed, job.HaltOf(err) })
	c.cancelIfSkippedLocked()
}

func (c *checklist) cancelIfSkippedLocked() {
	hasBox := c.running >= 1 && c.running <= len(c.believed.boxes)
	if hasBox && c.believed.boxes[c.running-1].Skipped() {
		c.skip(errSkipped)
	}
}

func (c *checklist) syncLocked() error {
	if err := errors.Join(c.notes.create(), c.putBackLocked()); err != nil {
		return err
	}
	list, err := c.file.Read()
	ofAnotherPlan := err == nil && list.Front.Plan != c.plan.id
	if ofAnotherPlan || errors.Is(err, fs.ErrNotExist) {
		err = c.rewriteLocked(list)
	}
	if err != nil {
		return err
	}
	return c.editLocked(func(list *track.List, boxes []track.Item) (edits []text.Edit) {
		for i, box := range boxes {
			if box.Number == 0 {
				edits = append(edits, list.Add(c.plan.steps[i]))
				c.log.Add(conversation.Warning, fmt.Sprintf("Step %d had no box in %s, so one was added. To leave a step out, skip it.", i+1, track.ListFile))
			}
		}
		return edits
	})
}

// putBackLocked restores a list that was deleted while the run was open, as `git clean -X` does.
func (c *checklist) putBackLocked() error {
	if c.lastRead == nil || c.file.Folder.Exists(track.ListFile) {
		return nil
	}
	return c.file.Folder.Write(track.ListFile, c.lastRead)
}

// rewriteLocked makes the list anew. Of an earlier one, which may be nil, it keeps a copy, the status
// updates and the ticks of the steps whose text is unchanged.
func (c *checklist) rewriteLocked(earlier *track.List) error {
	draft := track.Draft{Project: c.repo.Name(), Directory: c.repo.Root, Plan: c.plan.id, Task: c.plan.task}
	message := "Took " + text.Count(len(c.plan.steps), "step") + " from the approved plan"
	isDone := func(i int) bool { return c.execution().Work[i+1].Done }
	if earlier != nil {
		kept, err := keepCopy(c.file.Folder, track.ListFile)
		if err != nil {
			return err
		}
		boxes := match(c.plan.steps, earlier.Items, unchanged).boxes
		isDone = func(i int) bool { return boxes[i].Done }
		draft.Updates = earlier.Updates()
		message = "The plan was revised: unchanged steps keep their ticks, and the earlier list is in " + kept
		c.log.Add(conversation.Warning, message+".")
	}
	var items []track.Item
	for i, step := range c.plan.steps {
		items = append(items, track.Item{Text: step, Done: isDone(i)})
	}
	draft.Phases = []track.Phase{{Name: "Implementation", Items: items}}
	return c.file.Folder.Write(track.ListFile, []byte(draft.Markdown(time.Now(), message)))
}

// keepCopy copies a tracking file that is about to be replaced, and returns the copy's name.
func keepCopy(folder disk.Folder, name string) (string, error) {
	data, err := folder.Read(name)
	if err != nil {
		return "", err
	}
	kept := strings.TrimSuffix(name, ".md") + "." + text.Hash(string(data))[:8] + ".md"
	return kept, folder.Write(kept, data)
}

// editLocked changes the list, and reads it back.
func (c *checklist) editLocked(edits listEdits) error {
	if err := errors.Join(c.putBackLocked(), c.reopenBoxesLocked()); err != nil {
		return err
	}
	if err := c.writeLocked(edits); err != nil {
		return err
	}
	list, err := c.file.Read()
	if err == nil {
		c.believeLocked(list)
	}
	return err
}

func (c *checklist) writeLocked(edits listEdits) error {
	return track.Change(c.file.Folder, track.ListFile, func(current string) ([]text.Edit, error) {
		list := track.Parse(current)
		return edits(list, match(c.plan.steps, list.Items, unchanged, annotated).boxes), nil
	})
}

// reopenBoxesLocked opens the boxes that were closed in the file, and not by the run, while they were held.
func (c *checklist) reopenBoxesLocked() error {
	if c.holds == 0 || !c.file.Folder.Exists(track.ListFile) {
		return nil
	}
	return c.writeLocked(func(list *track.List, boxes []track.Item) (edits []text.Edit) {
		for i, box := range boxes {
			switch was := c.believed.boxes[i]; {
			case was.Skipped() && box.Done:
				edits = append(edits, box.Marked(track.SkipMark))
			case isOpen(was) && !isOpen(box):
				edits = append(edits, list.Tick(box, false))
			default:
				continue
			}
			c.log.Add(conversation.Warning,
				fmt.Sprintf("The box of step %d was marked while a command ran, so that is not believed and is taken back.", i+1))
		}
		return edits
	})
}

// StillDone are the steps of a revised plan that keep their ticks, and so will not be done again.
func StillDone(x state.Execution, markdown string) (steps []string) {
	if x.Origin == nil {
		return nil
	}
	for _, step := range readPlan(markdown, "", nil).steps {
		if was := slices.Index(x.Origin.Steps, step); was >= 0 && x.Work[was+1].Done {
			steps = append(steps, step)
		}
	}
	return steps
}
