package review

import (
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/bundle"
	"ultraplan/plan/disk"
	"ultraplan/plan/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// draft is a file in the bundle folder for text that is still being typed, so that
// it outlives a dropped link. Its name depends on the text that it set out to
// replace, so it is never laid over a newer one.
type draft struct {
	bundle disk.Folder
	name   string
}

const draftsFolder = ".drafts"

func (p *Pane) draft(subject, original string) draft {
	return draft{p.review.Folder(), text.Slug(subject) + "-" + text.Hash(subject + original)[:8] + ".md"}
}

func (d draft) folder() disk.Folder { return d.bundle.Sub(draftsFolder) }

func (d draft) path() string { return d.folder().Path(d.name) }

func (d draft) read() (string, error) {
	file, err := d.folder().ReadText(d.name, text.MaxPlan)
	return file.Text, err
}

func (d draft) write(typed string) error { return d.folder().WriteUnsynced(d.name, []byte(typed)) }

func (d draft) drop() error {
	err := d.folder().Remove(d.name)
	// This fails, as it should, while the folder holds other drafts.
	_ = d.bundle.Do(false, func(root *os.Root) error { return root.Remove(draftsFolder) })
	return err
}

// editText hands one of the bundle's texts to the user's editor, or the draft of
// it that an earlier editor left.
func (p *Pane) editText(which bundle.Text) tea.Cmd {
	original := *which.In(&p.bundle)
	typing := p.draft(which.String(), original)
	earlier, err := typing.read()
	if err != nil {
		if earlier = original; p.host.Fail(typing.write(original)) {
			return nil
		}
	}
	return p.host.Edit(typing.path(), 0, func() tea.Cmd {
		edited, err := typing.read()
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
		if reloaded = p.reload(); *which.In(&p.bundle) == original {
			cmd, err = p.apply("edited the "+strings.ToLower(which.String()), func(b *bundle.Bundle) { *which.In(b) = edited })
		}
	}
	if err != nil {
		p.host.Fail(fmt.Errorf("%w; your text is kept in %s", err, typing.path()))
	} else {
		p.host.Fail(typing.drop())
	}
	return tea.Batch(reloaded, cmd)
}
