package work

import (
	"context"
	"slices"
	"strings"

	"ultraplan/plan/sys/checkpoint"
)

// noteHandEdits notes the files of a proposal in which the run's lines were edited since, and those
// that it leaves out though some of these lines were moved to them. It needs the proposal's Check.
func (d draft) noteHandEdits(ctx context.Context) error {
	var rewritten []checkpoint.Change
	for file, c := range net(d.work.Pieces) {
		if c.New.HasContent() && c.New.ID != d.now.Get(file).ID {
			rewritten = append(rewritten, c)
		}
	}
	if len(rewritten) == 0 && len(spansOf(d.work.Pieces)) == 1 {
		return nil
	}
	whole, err := d.work.ChangesIn(ctx, d.now, Scope{})
	if err != nil {
		return err
	}
	for _, f := range whole.Files {
		lacksSome := slices.Contains(d.p.Differs, f.Path) && !slices.Contains(d.p.converted, f.Path)
		switch {
		case !f.Edited, f.Ignored, d.isDecided(f):
		case lacksSome:
			d.p.LeftOut[IsPartlyEdited] = append(d.p.LeftOut[IsPartlyEdited], f.Path)
		case slices.ContainsFunc(d.p.Commits, func(c Commit) bool { return slices.Contains(c.Paths, f.Path) }):
			d.p.Edited = append(d.p.Edited, f.Path)
		}
	}
	others, err := d.work.Others(ctx, whole)
	if err != nil {
		return err
	}
	gone, err := d.linesGone(ctx, rewritten)
	for _, f := range others {
		if !d.isDecided(f) && hasGained(f, gone) {
			d.p.LeftOut[HasMovedLines] = append(d.p.LeftOut[HasMovedLines], f.Path)
		}
	}
	return err
}

// isDecided reports whether the user has said that a file goes in, or stays out.
func (d draft) isDecided(f File) bool {
	return f.Pick != "" || slices.ContainsFunc(slices.Concat(d.p.With, d.p.Without), func(path string) bool { return covers(path, f.Path) })
}

// Halves lists the files that hold a part of a hand edit which a proposal lacks.
func (p *Proposal) Halves() []string {
	return slices.Concat(p.LeftOut[IsPartlyEdited], p.LeftOut[HasMovedLines])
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
