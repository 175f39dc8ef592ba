package bundlepane

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/agent"
	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
)

// large has count entries, of which a fifth are skills and a fifth are tools.
func large(count int) bundle.Bundle {
	b := bundle.Bundle{Task: "Sort the mail", PlanMarkdown: "# Sort\n"}
	for i := range count {
		item := bundle.Item{Name: fmt.Sprintf("item-%03d", i), SourceURL: "https://example.org/", Rationale: strings.Repeat("It helps. ", 20), Enabled: true}
		switch i % 5 {
		case 0:
			b.Skills = append(b.Skills, bundle.Skill{Item: item, Origin: "github"})
		case 1:
			b.Tools = append(b.Tools, bundle.Tool{Item: item, Kind: bundle.MCP, Command: []string{"npx", "-y", item.Name}})
		case 2:
			b.Rules = append(b.Rules, bundle.Rule{Text: "Edit(" + item.Name + "/**)", List: bundle.Allow, Enabled: true})
		default:
			b.Rules = append(b.Rules, bundle.Rule{Text: "Bash(make " + item.Name + ":*)", List: bundle.Allow, Enabled: true})
		}
	}
	return b
}

type driver struct {
	testing.TB
	*Pane
}

// drive shows a bundle in the room that a terminal of 80x24 leaves.
func drive(t testing.TB, b bundle.Bundle, executor agent.Agent, options Options) driver {
	settings := workspace.Options{UserState: disk.At(t.TempDir()), Agent: executor}
	created, err := workspace.CreateBundle(disk.At(t.TempDir()), settings.Trust(), b)
	if err != nil {
		t.Fatal(err)
	}
	w := workspace.OpenToReview(t.Context(), settings, created)
	t.Cleanup(w.Close)
	p := New(t.Context(), &frame.Host{}, w, options)
	p.Layout(frame.Area{Theme: theme.New(true), Width: 76, Height: 19, Focused: true})
	p.Show(w.Snapshot())
	return driver{t, p}
}

// settle waits for the commands, and shows what they leave.
func (d driver) settle() {
	if err := d.host.Finish(); err != nil {
		d.Fatal(err)
	}
	d.Show(d.workspace.Snapshot())
}

// press sends keys as the shell would, and returns why the last one was off, if it was.
func (d driver) press(names ...string) (off string) {
	for _, name := range names {
		action, bound := keys.Find(d.Actions(), name)
		off = action.Off
		if !bound {
			d.Update(tea.KeyPressMsg{Code: rune(name[0]), Text: name})
		} else if off == "" {
			action.Run()
		}
		d.View()
	}
	return off
}

func (d driver) shows(parts ...string) {
	d.Helper()
	for _, part := range parts {
		if screen := ansi.Strip(d.View()); !strings.Contains(screen, part) {
			d.Errorf("%q is not on the screen:\n%s", part, screen)
		}
	}
}

func TestMovingAndFiltering(t *testing.T) {
	d := drive(t, large(500), nil, Options{})
	d.shows("Skills  100 of 100 on", "▸   [x] item-000")
	d.press("!")
	d.shows("▸ ! [x] item-001", "Tools 1/100", "unpinned")
	d.press("G")
	d.shows("▸   Task")
	d.press("g")
	d.shows("Skills  100 of 100 on")
	d.press("/", "M", "a", "k", "e", " ", "-", "4", "9", "enter", "j")
	d.shows("4 shown", "▸   [x] allow Bash(make item-494:*)")
	d.press(keys.ToggleAll.Key(), "esc")
	d.settle()
	d.shows("▸   [ ] allow Bash(make item-494:*)", "[x] allow Edit(item-492/**)")
	d.press("/", "z", "enter")
	d.shows("Nothing matches")
	if d.press("space") == "" {
		t.Error("space works with nothing selected")
	}
}

func TestEverySizeFits(t *testing.T) {
	for _, b := range []bundle.Bundle{{}, large(40)} {
		d := drive(t, b, nil, Options{})
		for _, size := range [][2]int{{46, 5}, {46, 9}, {46, 19}, {76, 19}, {104, 9}, {200, 60}} {
			d.Layout(frame.Area{Theme: theme.Colourless(), Width: size[0], Height: size[1]})
			for range 50 {
				rows := strings.Split(d.View(), "\n")
				wide := slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) > size[0] })
				if len(rows) > size[1] || wide || !strings.Contains(d.View(), "▸") {
					t.Fatalf("at %v:\n%s", size, d.View())
				}
				d.press("j")
			}
			d.press("g")
		}
	}
}

type cautious struct{ agent.Agent }

func (cautious) Name() string { return "cautious" }
func (cautious) Caveats(rules agent.Rules) []string {
	return []string{fmt.Sprintf("It reads %d rules more strictly.", len(rules.Allow))}
}

func TestAsAWorkbenchTab(t *testing.T) {
	d := drive(t, large(5), cautious{}, Options{PlanIsExport: true, Empty: "Approve first."})
	d.Show(workspace.Snapshot{})
	d.shows("Approve first.")
	if err := d.workspace.Bundle().Confirm(d.workspace.Snapshot().Bundle.Hash); err != nil {
		t.Fatal(err)
	}
	running := d.workspace.Snapshot()
	running.Run = &workspace.Run{Snapshot: execute.Snapshot{Stage: execute.Working}}
	d.Show(running)
	if off := d.press("space"); !strings.Contains(off, "a step is running") || !d.saved.Confirmed {
		t.Errorf("while locked: %q, confirmed %v", off, d.saved.Confirmed)
	}
	d.settle()
	d.press("l", "space", "l", "space")
	d.settle()
	if d.saved.Confirmed {
		t.Error("it is still confirmed")
	}
	d.press("l")
	d.shows("1 caveat with cautious", "It reads 2 rules more strictly.")
	if off := d.press("l", "e"); !strings.Contains(off, "plan.md") {
		t.Errorf("editing the plan gave %q", off)
	}
	d.Show(drive(t, large(20), cautious{}, Options{}).workspace.Snapshot())
	d.shows("▸   Plan")
}

func TestKeysTypedAheadOfTheDiskChangeWhatTheyShow(t *testing.T) {
	d := drive(t, large(15), nil, Options{})
	written := make(chan struct{})
	d.host.Command(func() error {
		<-written
		return nil
	})
	d.press("space", "space", "D", "space")
	d.shows("[x] item-010")
	close(written)
	d.settle()
	skills := d.saved.Content.Skills
	if len(skills) != 2 || skills[0].Name != "item-005" || skills[0].Enabled || !skills[1].Enabled {
		t.Errorf("the skills are %+v", skills)
	}
}

// BenchmarkKeys times a key and its frame with 500 entries at 80x24, beside the same with 10.
func BenchmarkKeys(b *testing.B) {
	measure := func(count int, script []string) float64 {
		d := drive(b, large(count), nil, Options{})
		defer d.settle() // before its folder is removed
		start := time.Now()
		for range 10 {
			d.press(script...)
		}
		return time.Since(start).Seconds() * 1000 / float64(10*len(script))
	}
	for name, script := range map[string][]string{
		"scroll": {"j", "ctrl+d", "l", "j", "l", "j", "ctrl+d", "k", "g"},
		"filter": {"/", "i", "t", "e", "m", "-", "0", "esc"},
		"toggle": {"space", "space"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				few, many := measure(10, script), measure(500, script)
				b.ReportMetric(many, "ms/key")
				b.ReportMetric(many/few, "x-10-entries")
			}
		})
	}
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			drive(b, large(500), nil, Options{}).View()
		}
	})
}
