package review

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// draft is a file in the bundle folder for text that is still being typed, so that
// it outlives a dropped link. Its name depends on the text that it set out to
// replace, so it is never laid over a newer one.
type draft struct {
	disk.Draft
	bundle disk.Folder
}

const draftsFolder = ".drafts"

func (p *Pane) draft(subject, original string) draft {
	name := text.Slug(subject) + "-" + text.Hash(subject + original)[:8] + ".md"
	return draft{disk.Draft{Folder: p.review.Folder().Sub(draftsFolder), Name: name}, p.review.Folder()}
}

func (d draft) drop() error {
	err := d.Save("")
	// This fails, as it should, while the folder holds other drafts.
	_ = d.bundle.Do(false, func(root *os.Root) error { return root.Remove(draftsFolder) })
	return err
}

// editText hands one of the bundle's texts to the user's editor, or the draft of
// it that an earlier editor left.
func (p *Pane) editText(which bundle.Text) tea.Cmd {
	original := *which.In(&p.bundle)
	typing := p.draft(which.String(), original)
	earlier, err := typing.Read()
	if err != nil {
		earlier = original
		// An editor needs a file, even for an empty text.
		if p.host.Fail(typing.Save(cmp.Or(original, "\n"))) {
			return nil
		}
	}
	return p.host.Edit(typing.Path(), 0, func() tea.Cmd {
		edited, err := typing.Read()
		take := func() tea.Cmd { return p.takeText(which, original, edited, typing) }
		discard := func() { p.host.Fail(typing.drop()) }
		switch {
		case p.host.Fail(err):
		// An editor ends the last line by itself, which is no edit.
		case strings.TrimSuffix(edited, "\n") == strings.TrimSuffix(original, "\n"):
			discard()
		case edited == earlier:
			p.host.Show(shell.Dialog{
				Title: "Take this text from an earlier edit?", Body: text.Safe(edited),
				Actions: []keys.Action{keys.Yes.Do(take).As("take it"), keys.No.Call(discard).As("discard it")},
			})
		default:
			return take()
		}
		return nil
	})
}

// takeText saves an edited text, unless the original has been replaced meanwhile.
func (p *Pane) takeText(which bundle.Text, original, edited string, typing draft) tea.Cmd {
	var reloaded, cmd tea.Cmd
	err := bundle.ErrChanged
	if p.review != nil && p.locked == "" {
		reloaded = p.reload()
		if *which.In(&p.bundle) == original {
			cmd, err = p.apply("edited the "+strings.ToLower(which.String()), func(b *bundle.Bundle) { *which.In(b) = edited })
		}
	}
	if err != nil {
		p.host.Fail(fmt.Errorf("%w; your text is kept in %s", err, typing.Path()))
	} else {
		p.host.Fail(typing.drop())
	}
	return tea.Batch(reloaded, cmd)
}
