package work

import (
	"context"
	"slices"
	"strings"

	"ultraplan/plan/sys/checkpoint"
)

// noteHandEdits notes the files of a proposal in which the run's lines were edited since, and those
// that it leaves out though some of these lines were moved to them.
func (d draft) noteHandEdits(ctx context.Context) error {
	var rewritten []checkpoint.Change
	for file, c := range net(d.p.pieces) {
		if c.New.HasContent() && c.New.ID != d.now.Get(file).ID {
			rewritten = append(rewritten, c)
		}
	}
	if len(rewritten) == 0 {
		return nil
	}
	whole, err := d.work.ChangesIn(ctx, d.now, Scope{})
	if err != nil {
		return err
	}
	for _, f := range whole.Files {
		if f.Edited && slices.ContainsFunc(d.p.Commits, func(c Commit) bool { return slices.Contains(c.Paths, f.Path) }) {
			d.p.Edited = append(d.p.Edited, f.Path)
		}
	}
	others, err := d.work.Others(ctx, whole)
	if err != nil {
		return err
	}
	gone, err := d.linesGone(ctx, rewritten)
	for _, f := range others {
		isDecided := f.Pick != "" || slices.Contains(d.p.Taken, f.Path) || slices.Contains(d.p.Without, f.Path)
		if !isDecided && hasGained(f, gone) {
			d.p.LeftOut[HasMovedLines] = append(d.p.LeftOut[HasMovedLines], f.Path)
		}
	}
	return err
}

// linesGone lists the lines that some changes added, and that their files no longer have. A line such as "}" does not count.
func (d draft) linesGone(ctx context.Context, changes []checkpoint.Change) (gone []string, err error) {
	const shortest = 8
	var versions []checkpoint.Version
	for _, c := range changes {
		versions = append(versions, c.Old, c.New, d.now.Get(c.Path))
	}
	contents, err := d.work.Store.Contents(ctx, versions...)
	for _, c := range changes {
		was, is := countLines(contents[c.Old.ID].Data), countLines(contents[d.now.Get(c.Path).ID].Data)
		for line := range countLines(contents[c.New.ID].Data) {
			if len(line) >= shortest && was[line] == 0 && is[line] == 0 {
				gone = append(gone, line)
			}
		}
	}
	return gone, err
}

func hasGained(f File, lines []string) bool {
	before, after := countLines([]byte(strings.Join(f.Before, ""))), countLines([]byte(strings.Join(f.After, "")))
	return slices.ContainsFunc(lines, func(line string) bool { return after[line] > before[line] })
}
