package frame

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/attach"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Field is a text field for prose. It completes a name after an @, folds a long paste
// and opens in the editor. Its owner passes on Update, Actions and Rows.
type Field struct {
	// ForAgent has the field say what its text attaches.
	ForAgent bool

	host       *Host
	area       *widget.Field
	onChange   func()
	completion completion
	attached   *attach.Found // nil until it is looked up for the present text
}

// NewField returns a focused field. onChange is called after each change but those of SetValue.
func (h *Host) NewField(placeholder, value string, onChange func()) *Field {
	f := &Field{host: h, area: widget.NewField(placeholder, ""), onChange: onChange}
	f.SetValue(value)
	return f
}

// Value is the text with its pastes folded. It serves as a draft, and Host.Unfold gives all of it.
func (f *Field) Value() string { return f.area.Value() }

// SetValue replaces the text. One that is too long to draw, or has tabs, is folded whole.
func (f *Field) SetValue(value string) {
	if whole, err := f.host.Unfold(value); (len(value) > maxUnfolded || hasTabs(value)) && err == nil {
		value = f.host.fold(whole)
	}
	f.area.SetValue(value)
	f.completion, f.attached = completion{}, nil
}

// Update takes a key or a paste.
func (f *Field) Update(msg tea.Msg) {
	paste, pasted := msg.(tea.PasteMsg)
	if pasted {
		msg = tea.PasteMsg{Content: f.forPaste(paste.Content)}
	}
	old := f.Value()
	if !f.area.Update(msg) {
		if _, isKey := msg.(tea.KeyPressMsg); isKey {
			f.completion = completion{}
		}
		return
	}
	typedBefore, typedAfter := f.area.Halves()
	before, after, deleted := keepLabelsWhole(old, typedBefore, typedAfter)
	if before != typedBefore || after != typedAfter {
		f.area.SetHalves(before, after)
	}
	if deleted {
		f.host.Say("The paste is deleted.")
	}
	f.changed()
	if !pasted {
		f.completion.follow(f.host, before)
	}
}

func (f *Field) changed() {
	f.completion, f.attached = completion{}, nil
	f.onChange()
}

// forPaste is what a paste puts in the field: the names of files that were dropped, a label, or its own text.
func (f *Field) forPaste(pasted string) string {
	pasted = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted)
	if files := attach.Dropped(pasted); len(files) > 0 && f.ForAgent {
		for i, file := range files {
			files[i] = attach.Spell(file) + " "
		}
		if before, _ := f.area.Halves(); strings.TrimRight(before, " \n") == before && before != "" {
			files[0] = " " + files[0]
		}
		return strings.Join(files, "")
	}
	const labelBytes = 40
	long := len(pasted) > foldBytes || strings.Count(pasted, "\n") > foldLines
	fits := len(pasted) < labelBytes || len(f.Value())+len(pasted) <= maxUnfolded
	if !long && fits && !hasTabs(pasted) {
		return pasted
	}
	if whole, _ := f.host.Unfold(f.Value()); len(whole)+len(pasted) > MaxText {
		f.host.Fail(fmt.Errorf("nothing was pasted: %w", errTooLong))
		return ""
	}
	return f.host.fold(text.Safe(pasted))
}

// Actions are the field's keys around its owner's. While names are offered, those for choosing one come first.
func (f *Field) Actions(owners ...keys.Action) []keys.Action {
	own := []keys.Action{
		keys.Newline.Do(func() { f.Update(tea.PasteMsg{Content: "\n"}) }),
		keys.EditText.Do(f.edit),
	}
	actions := slices.Concat(owners[:min(len(owners), 1)], own[:1], owners[min(len(owners), 1):], own[1:])
	choices, c := f.completion.current(f.host), &f.completion
	if len(choices) == 0 {
		return actions
	}
	return append([]keys.Action{
		keys.Open.On("tab", "enter").Do(func() { f.complete(choices[c.cursor]) }).As("take it"),
		keys.Down.On("down", "ctrl+n").As("next").Do(func() { c.cursor = (c.cursor + 1) % len(choices) }),
		keys.Up.On("up", "ctrl+p").Do(func() { c.cursor = (c.cursor + len(choices) - 1) % len(choices) }).Hidden(),
		keys.Back.Do(func() { *c = completion{} }).As("close the list"),
	}, actions...)
}

// complete puts a choice in place of the name that is being typed. A folder stays open for what is in it.
func (f *Field) complete(choice attach.Choice) {
	before, after := f.area.Halves()
	goesOn := choice.IsFolder() && choice.Path != f.completion.typed
	before = strings.TrimSuffix(before, "@"+f.completion.typed) + attach.Spell(choice.String())
	if !goesOn {
		before += " "
	}
	f.area.SetHalves(before, after)
	f.changed()
	f.completion.follow(f.host, before)
}

// edit opens the whole text in the user's editor, and takes back what they save.
func (f *Field) edit() {
	whole, err := f.host.Unfold(f.Value())
	if f.host.Fail(err) {
		return
	}
	dir, err := os.MkdirTemp("", "ultraplan-text-")
	if f.host.Fail(err) {
		return
	}
	path := filepath.Join(dir, "text.md")
	if _, err := editorCommand(f.host.getenv, path, 0); f.host.Fail(cmp.Or(err, os.WriteFile(path, []byte(whole), 0o600))) {
		os.RemoveAll(dir)
		return
	}
	f.host.Edit(path, 0, func() {
		saved, err := text.ReadFile(path, MaxText)
		if err != nil {
			f.host.Fail(fmt.Errorf("the field is as it was, and your edit stays in its file: %w", err))
			return
		}
		os.RemoveAll(dir)
		if edited := strings.TrimRight(strings.ReplaceAll(saved.Text, "\r\n", "\n"), "\n"); edited != strings.TrimRight(whole, "\n") {
			f.SetValue(text.Safe(edited))
			f.changed()
		}
	})
}

// Rows draws the field in at most height rows, with the names on offer or else what it attaches.
func (f *Field) Rows(t theme.Theme, width, height int) []string {
	var below []string
	if len(f.completion.current(f.host)) > 0 {
		below = f.completion.rows(t, width, max(height-1, 1))
	} else if f.ForAgent && f.host.Files != nil {
		if f.attached == nil {
			f.attached = new(f.host.Files.Find(f.Value(), attach.Typed))
		}
		below = attachmentRows(t, *f.attached, width)
		below = below[:min(len(below), max(height-1, 1))]
	}
	f.area.Layout(t, width, height-len(below))
	return append(f.area.Rows(), below...)
}
