package frame

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/attach"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// This file completes the names after an @, and attaches what a text names.

const (
	maxChoices = 6
	// indexLife is how long the list of the repository's names serves before it is made again.
	indexLife = time.Minute
)

// names is the list that completions come from. It is made when a field first wants it.
type names struct {
	index   attach.Index
	made    time.Time
	edition int // rises with each new index
}

// wantNames has the list made in the background, the files first and then their symbols.
func (h *Host) wantNames() {
	if time.Since(h.names.made) < indexLife {
		return
	}
	h.names.made = time.Now()
	source := *h.Files
	take := func(index attach.Index, err error) {
		if !h.Fail(err) {
			h.names.index = index
			h.names.edition++
		}
	}
	files := func() (attach.Index, error) { return source.Files(h.life()) }
	Go(h, files, func(index attach.Index, err error) {
		if h.names.edition == 0 || err != nil {
			take(index, err)
		}
		Go(h, func() (attach.Index, error) { return source.WithSymbols(h.life(), index) }, take)
	})
}

// openMention matches the name that is being typed at the end of a text.
var openMention = text.NewPattern(`(?:^|[\s(\[])@([^\s"@]*)$`)

// completion is the list of choices under a field.
type completion struct {
	open    bool
	typed   string // after the @
	edition int    // of the names that choices came from
	choices []attach.Choice
	cursor  int
}

// follow opens or closes the list for the text before the cursor.
func (c *completion) follow(h *Host, before string) {
	*c = completion{}
	if match := openMention().FindStringSubmatch(before); match != nil && h.Files != nil {
		h.wantNames()
		*c = completion{open: true, typed: match[1], edition: -1}
	}
}

// current are the choices. A name that is typed out in full has none, so that enter sends the text.
func (c *completion) current(h *Host) []attach.Choice {
	if c.open && c.edition != h.names.edition {
		c.edition, c.cursor = h.names.edition, 0
		c.choices = h.Files.Complete(h.names.index, c.typed, maxChoices)
		if slices.ContainsFunc(c.choices, func(choice attach.Choice) bool { return choice.String() == c.typed && !choice.IsFolder() }) {
			c.choices = nil
		}
	}
	return c.choices
}

func (c *completion) rows(t theme.Theme, width, height int) (rows []string) {
	first := max(c.cursor-height+1, 0)
	for i, choice := range c.choices[first:min(first+height, len(c.choices))] {
		name := text.Line(choice.String())
		if over := ansi.StringWidth(name) - (width - 2); over > 0 {
			name = ansi.TruncateLeft(name, over+1, "…")
		}
		style := t.Muted
		if first+i == c.cursor {
			style = t.Accent
		}
		rows = append(rows, widget.Pointer(t, first+i == c.cursor)+style.Render(name))
	}
	return rows
}

// Attachments gives the search for what a field's value names. Anyone may have written a long paste, so that counts as quoted.
func (h *Host) Attachments(value string) (find func() attach.Found) {
	files := h.Files
	var pastes []string
	for _, label := range pasteLabel().FindAllString(value, -1) {
		pasted, _ := h.pasted(label) // Unfold reports one that is lost
		pastes = append(pastes, pasted)
	}
	return func() (found attach.Found) {
		if files == nil {
			return found
		}
		found = files.Find(value, attach.Typed)
		for _, pasted := range pastes {
			found.Add(attach.Found{Attachments: files.Find(pasted, attach.Quoted).Attachments})
		}
		return found
	}
}

// Attaching gives a command that attaches what a field's value names, and then runs send.
func (h *Host) Attaching(value string, send func() error) func() error {
	keep, find := h.Attach, h.Attachments(value)
	if keep == nil {
		return send
	}
	return func() error {
		if err := keep(find().Attachments); err != nil {
			return err
		}
		return send()
	}
}

// attachmentRows say under a field what will go with its text, and what will not.
func attachmentRows(t theme.Theme, found attach.Found, width int) (rows []string) {
	var names []string
	for _, a := range found.Attachments {
		names = append(names, a.Label())
	}
	if len(names) > 0 {
		rows = widget.Hang(t.Muted.Render("Attached: "), t.Code.Render(text.Line(strings.Join(names, ", "))), width)
	}
	for _, sentence := range found.Refused {
		rows = append(rows, widget.Hang(t.Warn.Render("! "), t.Warn.Render(text.Line(sentence)), width)...)
	}
	return rows
}
