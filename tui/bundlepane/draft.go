package bundlepane

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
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
	return draft{disk.Draft{Folder: p.saved.Folder.Sub(draftsFolder), Name: name}, p.saved.Folder}
}

// Save removes the folder of drafts with the last of them.
func (d draft) Save(typed string) error {
	err := d.Draft.Save(typed)
	if typed == "" {
		// This fails, as it should, while the folder holds other drafts.
		_ = d.bundle.Do(false, func(root *os.Root) error { return root.Remove(draftsFolder) })
	}
	return err
}

// editText hands one of the bundle's texts to the user's editor, or the draft of
// it that an earlier editor left.
func (p *Pane) editText(which bundle.Text) {
	original := *which.In(&p.bundle)
	typing := p.draft(which.String(), original)
	earlier := p.host.DraftText(typing)
	if earlier == "" {
		earlier = original
		// An editor needs a file, even for an empty text.
		p.host.SaveDraft(typing, cmp.Or(original, "\n"))
	}
	p.host.Edit(typing.Path(), 0, func() {
		edited, err := typing.Read()
		take := func() { p.takeText(which, original, edited, typing) }
		discard := func() { p.host.SaveDraft(typing, "") }
		switch {
		case p.host.Fail(err):
		// An editor ends the last line by itself, which is no edit.
		case strings.TrimSuffix(edited, "\n") == strings.TrimSuffix(original, "\n"):
			discard()
		case edited == earlier:
			p.host.Show(frame.Dialog{
				Title: "Take this text from an earlier edit?", Body: text.Safe(edited),
				Actions: []keys.Action{keys.Yes.Do(take).As("take it"), keys.No.Do(discard).As("discard it")},
			})
		default:
			take()
		}
	})
}

// takeText saves an edited text, unless the original has been replaced meanwhile.
func (p *Pane) takeText(which bundle.Text, original, edited string, typing draft) {
	what := "edited the " + strings.ToLower(which.String())
	commands := p.workspace.Bundle()
	save := func() error {
		if err := commands.Reload(); err != nil {
			return err
		}
		now := p.workspace.Snapshot().Bundle
		if now == nil || *which.In(&now.Content) != original {
			return bundle.ErrChanged
		}
		next := now.Content
		*which.In(&next) = edited
		return commands.Replace(what, now.Content, next)
	}
	p.command(func() error {
		if err := save(); err != nil {
			return fmt.Errorf("%w; your text is kept in %s", err, typing.Path())
		}
		return typing.Save("")
	}, p.host.Saying(what))
}
