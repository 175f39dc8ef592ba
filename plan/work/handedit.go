package work

import (
	"context"
	"maps"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/checkpoint"
)

// noteHandEdits notes the files of a proposal in which the run's lines were edited since, and those
// that it leaves out though they gained or lost a word with such an edit, as in a move or a rename. It needs the proposal's Check.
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
	// The user's edits of other lines stay out whole.
	rewritten = slices.DeleteFunc(rewritten, func(c checkpoint.Change) bool {
		return slices.ContainsFunc(others, func(f File) bool { return f.Path == c.Path })
	})
	edited, err := d.wordsEdited(ctx, rewritten)
	for _, f := range others {
		words := wordsInOne(strings.Join(f.Before, ""), strings.Join(f.After, ""))
		isAlike := slices.ContainsFunc(words, func(w string) bool { return edited[w] })
		isNamed := !f.Old.Exists() && edited[stemOf(f.Path)]
		if (isNamed || (isAlike && !code.IsProse(f.Path))) && !d.isDecided(f) && !slices.Contains(d.p.Halves(), f.Path) {
			d.p.LeftOut[IsEditedAlike] = append(d.p.LeftOut[IsEditedAlike], f.Path)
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
	return slices.Concat(p.LeftOut[IsPartlyEdited], p.LeftOut[IsEditedAlike])
}

// wordsEdited gives the words that have come into the files of some changes since, or have gone from them.
func (d draft) wordsEdited(ctx context.Context, changes []checkpoint.Change) (map[string]bool, error) {
	var versions []checkpoint.Version
	for _, c := range changes {
		versions = append(versions, c.New, d.now.Get(c.Path))
	}
	contents, err := d.work.Store.Contents(ctx, versions...)
	edited := map[string]bool{}
	for _, c := range changes {
		maps.Copy(edited, setOf(wordsInOne(string(contents[c.New.ID].Data), string(contents[d.now.Get(c.Path).ID].Data))))
	}
	return edited, err
}

// wordsInOne lists the words that only one of two texts has.
func wordsInOne(one, other string) []string {
	inOne, inOther := word().FindAllString(one, -1), word().FindAllString(other, -1)
	hasOne, hasOther := setOf(inOne), setOf(inOther)
	return slices.DeleteFunc(append(inOne, inOther...), func(w string) bool { return hasOne[w] && hasOther[w] })
}
