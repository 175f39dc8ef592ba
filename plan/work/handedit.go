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
	rewritten := d.mayBeByHand()
	if len(rewritten) == 0 {
		return nil
	}
	whole, err := d.work.Differ().ChangesIn(ctx, d.now, Scope{})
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
	others, err := d.work.Differ().Others(ctx, whole)
	if err != nil {
		return err
	}
	// The user's edits of other lines stay out whole.
	rewritten = slices.DeleteFunc(rewritten, func(c checkpoint.Change) bool {
		return slices.ContainsFunc(others, func(f File) bool { return f.Path == c.Path })
	})
	edited, err := d.wordsEdited(ctx, rewritten)
	for _, f := range others {
		before, after := strings.Join(f.Before, ""), strings.Join(f.After, "")
		isEdited := func(w string) bool { return edited[w] }
		lost, gained := slices.ContainsFunc(wordsOnlyIn(before, after), isEdited), slices.ContainsFunc(wordsOnlyIn(after, before), isEdited)
		// Prose shares a word by chance, so it must have swapped one.
		isAlike := swaps(before, after, edited) || ((lost || gained) && !code.IsProse(f.Path))
		isNamed := !f.Old.Exists() && edited[stemOf(f.Path)]
		isOpen := slices.Contains(d.p.Differs, f.Path) && !f.Ignored && !d.isDecided(f) && !slices.Contains(d.p.HalfEdited(), f.Path)
		switch {
		case !isOpen:
		case slices.Contains(whole.thinned, f.Path):
			d.p.LeftOut[IsPartlyEdited] = append(d.p.LeftOut[IsPartlyEdited], f.Path)
		case isNamed, isAlike:
			d.p.LeftOut[IsEditedAlike] = append(d.p.LeftOut[IsEditedAlike], f.Path)
		}
	}
	return err
}

// mayBeByHand lists the changes to the run's files between its pieces and after them, and those that came along with unsure ones.
func (d draft) mayBeByHand() (changes []checkpoint.Change) {
	left := map[string]checkpoint.Version{}
	for _, piece := range d.work.Pieces {
		for _, c := range checkpoint.OfFiles(piece.Own) {
			if was, known := left[c.Path]; known {
				changes = append(changes, checkpoint.Change{Path: c.Path, Old: was, New: c.Old})
			}
			if len(piece.Unsure) > 0 {
				changes = append(changes, c)
			}
			left[c.Path] = c.New
		}
	}
	for file, was := range left {
		changes = append(changes, checkpoint.Change{Path: file, Old: was, New: d.now.Get(file)})
	}
	return slices.DeleteFunc(changes, func(c checkpoint.Change) bool { return c.Old.ID == c.New.ID })
}

// isDecided reports whether the user has said that a file goes in, or stays out.
func (d draft) isDecided(f File) bool {
	return f.Pick != "" || slices.ContainsFunc(slices.Concat(d.p.With, d.p.Without), func(path string) bool { return covers(path, f.Path) })
}

// HalfEdited lists the files that hold a part of a hand edit which a proposal lacks.
func (p *Proposal) HalfEdited() []string {
	return slices.Concat(p.LeftOut[IsPartlyEdited], p.LeftOut[IsEditedAlike])
}

// wordsEdited gives the words that some changes bring into their files, or take out of them.
func (d draft) wordsEdited(ctx context.Context, changes []checkpoint.Change) (map[string]bool, error) {
	contents, err := d.contentsOf(ctx, changes)
	edited := map[string]bool{}
	for _, c := range changes {
		before, after := string(contents[c.Old.ID].Data), string(contents[c.New.ID].Data)
		maps.Copy(edited, setOf(append(wordsOnlyIn(before, after), wordsOnlyIn(after, before)...)))
	}
	return edited, err
}

// swaps reports whether a text has fewer of one of some words than before, and more of another.
func swaps(before, after string, words map[string]bool) bool {
	more := map[string]int{}
	for _, w := range word().FindAllString(before, -1) {
		more[w]--
	}
	for _, w := range word().FindAllString(after, -1) {
		more[w]++
	}
	var lost, gained bool
	for w := range words {
		lost, gained = lost || more[w] < 0, gained || more[w] > 0
	}
	return lost && gained
}

// wordsOnlyIn lists the words of one text that another lacks.
func wordsOnlyIn(one, other string) []string {
	inOther := setOf(word().FindAllString(other, -1))
	return slices.DeleteFunc(word().FindAllString(one, -1), func(w string) bool { return inOther[w] })
}
