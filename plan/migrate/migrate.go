// Package migrate brings the executions that earlier releases stored into today's form, once and whole.
// Nothing else knows those forms.
package migrate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// Source is a folder that may hold such an execution.
type Source struct {
	journal.Place
	UserState disk.Folder
	// Bundled gives the task and the plan of the folder's bundle, or "".
	Bundled func() (task, plan string)
	// OwnPaths gives the program's own paths within a working directory.
	OwnPaths func(dir string) []string
}

// Run migrates the folder's last execution, if it is of an earlier format. It takes the lease for that,
// and does nothing while another process has it. The journal as it was stays beside the new one.
func Run(ctx context.Context, source Source) error {
	if !source.mayNeed() {
		return nil
	}
	lease, err := source.Lease()
	if errors.As(err, new(*journal.Busy)) {
		return nil
	} else if err != nil {
		return err
	}
	defer lease.Release()
	replayed, err := source.Replay()
	if err != nil {
		return nil // whoever opens the journal reports that
	}
	m := &migration{Source: source, ctx: ctx, replayed: replayed}
	if origin := replayed.State.Execution.Origin; origin != nil && origin.ID == "" {
		err = m.fromFormat2()
	} else {
		err = m.fromFormat1()
	}
	if err != nil {
		return fmt.Errorf("the execution in %s was stored by an earlier release, and cannot be taken over: %w", source.Folder.Path(""), err)
	}
	return nil
}

// mayNeed looks without the lease, which would keep others from it for a moment.
func (s Source) mayNeed() bool {
	if logs, _ := filepath.Glob(filepath.Join(s.format1Folder().Path(""), "*.jsonl")); len(logs) > 0 {
		return true
	}
	if s.Format() != 2 {
		return false
	}
	peeked, _ := journal.Peek(s.Folder)
	return peeked.Execution.Origin != nil
}

// migration is the work on one folder.
type migration struct {
	Source
	ctx      context.Context
	replayed journal.Replay

	// Once the execution's origin is known:
	*work.Work
	now checkpoint.Tree
}

// plans are the texts that the folder's executions may have had, by the IDs under which they name them.
func (m *migration) plans() map[string]string {
	_, bundled := m.Bundled()
	plans := map[string]string{text.Hash(bundled)[:32]: bundled}
	for _, revision := range m.replayed.State.Revisions {
		if plan, err := m.Versions().Load(revision.Hash); err == nil {
			plans[revision.Hash[:32]] = plan
		}
	}
	return plans
}

// open looks at the tree of an execution, and gives what its origins have in common today. It gives nil if that tree is gone.
func (m *migration) open(origin state.Origin, followed []string) (*state.Origin, error) {
	in, err := repo.At(origin.Dir)
	if err != nil {
		return nil, nil
	}
	in.Mark()
	origin.ID, origin.Place = rand.Text(), repo.PlaceKey(in.Root)
	origin.Store, origin.Own = checkpoint.StoreName(in, time.Now()), m.OwnPaths(in.Root)
	origin.Task, _ = m.Bundled()
	origin.Task, origin.Text = cmp.Or(m.replayed.State.Task, origin.Task), m.plans()[origin.Plan]
	origin.Sandboxed = slices.ContainsFunc(m.replayed.Records, func(record state.Record) bool {
		verified, is := record.Event.(state.Verified)
		return is && verified.Sandboxed
	})
	m.Work = work.Open(state.Execution{Origin: &origin}, in, m.UserState)
	m.Store.Follow(followed...)
	m.now, err = m.Look(m.ctx)
	return &origin, err
}

// finish replaces the journal.
func (m *migration) finish(records []state.Record) error {
	name := filepath.Base(m.Path())
	if earlier, err := m.StateFolder().Read(name); err == nil {
		if err := m.StateFolder().Write(name+".before-format-3", earlier); err != nil {
			return err
		}
	}
	return cmp.Or(m.Prepare(), m.Replace(records))
}

// stamped gives events the times that follow one, a nanosecond apart, since a claim counts only once.
func stamped(at time.Time, events ...state.Event) []state.Record {
	records := make([]state.Record, len(events))
	for i, event := range events {
		records[i] = state.Record{Time: at.Add(time.Duration(i)), Event: event}
	}
	return records
}
