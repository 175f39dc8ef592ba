package planpane

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/plan/check"
	"ultraplan/plan/diff"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// maxCited is the size, in bytes, of the largest file that is shown.
const maxCited = 4 << 20

// citedCode is a file of the repository, opened at the line that the plan cites.
type citedCode struct {
	pager
	reference check.Reference
	lines     []string
	folder    bool // the lines are the names in a folder
	// cite, if the file is one of several that the reference may mean, makes it mean this one.
	cite func()
}

func (c *citedCode) title() string {
	if c.reference.Line == 0 {
		return c.reference.Path
	}
	return fmt.Sprintf("%s:%d", c.reference.Path, c.reference.Line)
}

// banner shows the symbol's definition, which may be far from the cited line.
func (c *citedCode) banner(t theme.Theme, width int) (rows []string) {
	r := c.reference
	if r.Line > len(c.lines) {
		rows = widget.Brief(t.Bad.Render("✗ "), t.Bad, fmt.Sprintf("Line %d is cited, but the file has %s.", r.Line, text.Count(len(c.lines), "line")), width)
	}
	if r.Status == check.Moved {
		rows = append(rows, widget.Brief("", t.Warn, fmt.Sprintf("What line %d held is now at line %d.", r.Line, r.MovedTo), width)...)
	}
	if c.defined() {
		rows = append(rows, widget.Brief("", t.Muted, fmt.Sprintf("%s is defined at line %d:", r.Symbol, r.DefinitionLine), width)...)
		rows = append(rows, widget.Brief("  ", t.Code, strings.TrimSpace(c.lines[r.DefinitionLine-1]), width)...)
	}
	return rows
}

func (c *citedCode) defined() bool {
	return c.reference.DefinitionLine > 0 && c.reference.DefinitionLine <= len(c.lines)
}

func (p *Pane) codeRows(item int) []string {
	c, marks := p.code, "  "
	if line, r := c.line(item), c.reference; r.Line <= line && line <= max(r.Line, r.EndLine) {
		marks = " " + p.Area.Theme.Warn.Render("→")
	}
	rows := p.renderer.Rows(c.doc[item], p.Area.Width-gutter, markdown.Marks{Query: p.Search.Query, Focus: c.reference.Symbol})
	return p.withGutter(&c.pager, item, marks, rows)
}

func (p *Pane) codeActions() []keys.Action {
	c := p.code
	actions := append(
		p.backAction(),
		keys.Open.Do(c.toggleDefinition).As("definition").Unless(!c.defined(), "the plan names no symbol that this file defines"),
		keys.Edit.Do(p.editCode).Unless(c.folder, "this is a folder"),
	)
	if c.cite != nil {
		cite := keys.Fix.Do(func() {
			p.code = nil
			c.cite()
		})
		actions = append(actions, p.fixing(cite).As("cite this file"))
	}
	return actions
}

func (c *citedCode) toggleDefinition() {
	line := c.reference.DefinitionLine
	if c.line(c.Cursor) == line && c.reference.Line > 0 {
		line = c.reference.Line
	}
	c.Jump(c.doc.At(line))
}

func (p *Pane) editCode() {
	c := p.code
	file, err := p.options.Repo.Resolve(c.reference.Path)
	if p.host.Fail(err) {
		return
	}
	line := c.line(c.Cursor)
	p.host.Edit(file, line, func() { p.openFile(c.reference, c.cite, line) })
}

// openReference shows what the item under the cursor cites.
func (p *Pane) openReference() {
	mend := p.mender()
	references := p.page.margin(p.plan.Cursor).references
	if len(references) == 0 {
		p.host.Say("this item cites no file")
		return
	}
	label := func(r check.Reference) string { return fmt.Sprintf("%s (%s)", r.Text, r.Status) }
	frame.Pick(p.host, "Which reference?", references, label, func(r check.Reference) {
		switch r.Status {
		case check.Ambiguous:
			mend.pickCandidate(r, func(path string) {
				r.Path = path
				p.openFile(r, func() { mend.citeInstead(r, path) }, r.Line)
			})
		case check.New:
			p.host.Say(r.Text + " does not exist yet; the plan creates it")
		case check.Outside:
			p.host.Say(r.Text + " is outside the repository")
		default:
			p.openFile(r, nil, cmp.Or(r.MovedTo, r.Line, r.DefinitionLine))
		}
	})
}

func (p *Pane) openFile(r check.Reference, cite func(), line int) {
	repository := p.options.Repo
	renderer := p.renderer
	height := p.Area.Height
	frame.Go(p.host, func() (*citedCode, error) {
		source, folder, err := readCited(repository, r.Path)
		if err != nil {
			return nil, err
		}
		c := &citedCode{reference: r, lines: diff.Lines(source), folder: folder, cite: cite}
		if folder {
			c.doc = markdown.Source(source)
		} else {
			c.doc = markdown.Code(r.Path, source)
		}
		renderer.Style(c.doc.Around(c.doc.At(line), height))
		return c, nil
	}, func(c *citedCode, err error) {
		if p.host.Fail(err) || p.Typing() { // the user has gone on to something else
			return
		}
		c.drawWith(p.codeRows, p.bodyHeight)
		p.code = c
		p.Search.Clear()
		c.Center(c.doc.At(line))
		p.settle()
	})
}

// readCited returns a file's text, or the files that a folder or a pattern stands for.
func readCited(r *repo.Repo, name string) (source string, folder bool, err error) {
	info, err := r.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(name, "*?[{"), err == nil && info.IsDir():
		source, err = listCited(r, name)
		return source, true, err
	case errors.Is(err, fs.ErrNotExist):
		return "", false, fmt.Errorf("%s does not exist, so there is no code to show", name)
	case err != nil:
		return "", false, err
	case info.Size() > maxCited:
		return "", false, fmt.Errorf("%s is over %d MB, which is too large to show here; open it in your editor", name, maxCited>>20)
	}
	data, err := r.ReadFile(name)
	if err != nil {
		return "", false, err
	}
	if file, err := text.Decode(data); err == nil {
		return file.Text, false, nil
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", false, fmt.Errorf("%s is a binary file, so it is not shown", name)
	}
	return text.Safe(string(data)), false, nil // another encoding is still mostly readable
}

func listCited(r *repo.Repo, pattern string) (string, error) {
	files, err := r.Files(context.Background())
	var names []string
	for _, file := range files {
		if doublestar.MatchUnvalidated(pattern, file) || strings.HasPrefix(file, path.Clean(pattern)+"/") {
			names = append(names, text.Line(file))
		}
	}
	return strings.Join(names, "\n"), err
}
