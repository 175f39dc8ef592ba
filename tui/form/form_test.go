package form

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/ask"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
)

var batch = []ask.Question{
	{Question: "Which one?", Options: []ask.Option{{Label: "Red"}, {Label: "Blue"}}},
	{Question: "Which ones?", MultiSelect: true, Options: []ask.Option{{Label: "Cup"}, {Label: "Pot"}}},
	{Question: "Why?"},
}

// filling is a form with what it has told its owner.
type filling struct {
	*Form
	saved, sent string
}

func (f *filling) Path() string { return "draft" }
func (f *filling) Text() string { return f.saved }

func (f *filling) Save(typed string) error {
	f.saved = typed
	return nil
}

func fill(questions []ask.Question, draft string) *filling {
	f := &filling{saved: draft}
	f.Form = New(questions, Options{Host: &frame.Host{}, Draft: f, Send: func(answers []ask.Answer) error {
		f.sent = fmt.Sprintf("%q", answers)
		return nil
	}})
	return f
}

// press routes keys as the shell does. A word that is no key's name is typed.
func (f *filling) press(words string) {
	for word := range strings.FieldsSeq(words) {
		if action, bound := keys.Find(f.Actions(), word); !bound {
			f.Update(tea.KeyPressMsg{Text: word})
		} else if action.Off == "" {
			action.Run()
		}
		_ = f.options.Host.Finish() // neither command fails
	}
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct{ keys, want string }{
		"each kind":                {"j enter space j space enter tea enter enter", `["Blue" "Cup; Pot" "tea"]`},
		"nothing before summary":   {"enter enter tea enter", ""},
		"untick":                   {"enter space j space k space enter tea enter enter", `["Red" "Pot" "tea"]`},
		"own words":                {"e green enter space e jug enter tea enter enter", `["green" "Cup; jug" "tea"]`},
		"letters are text":         {"enter enter u j l enter enter", `["Red" "Cup" "ujl"]`},
		"a new line":               {"enter enter tea ctrl+j time enter enter", `["Red" "Cup" "tea\ntime"]`},
		"going back":               {"enter enter tea shift+tab left j enter right enter enter", `["Blue" "Cup" "tea"]`},
		"delegated or passed over": {"- right esc - enter", `["you decide" "you decide" "you decide"]`},
		"an empty text waits":      {"enter enter enter enter", ""},
	} {
		f := fill(batch, "")
		f.press(c.keys)
		if f.sent != c.want {
			t.Errorf("%s: sent %s, want %s", name, f.sent, c.want)
		}
	}
}

func TestOneQuestionNeedsNoSummary(t *testing.T) {
	f := fill(batch[:1], "")
	f.press("enter")
	if f.sent != `["Red"]` {
		t.Errorf("sent %s", f.sent)
	}
}

func TestTheDraftRestoresTheFormAfterEveryKey(t *testing.T) {
	f := fill(batch, "")
	for key := range strings.FieldsSeq("j enter space j space enter te a enter") {
		f.press(key)
		f = fill(batch, f.saved)
	}
	f.press("enter")
	if f.sent != `["Blue" "Cup; Pot" "tea"]` {
		t.Errorf("sent %s", f.sent)
	}
}

func TestADamagedDraftDoesNoHarm(t *testing.T) {
	for _, draft := range []string{"{", `{"answers": [{}]}`, `{"answers": [{"chosen": ["Gone"]}, {}, {}], "page": -4, "row": 99}`} {
		if shown := strings.Join(fill(batch, draft).Rows(theme.Colourless(), 40, 20), "\n"); !strings.Contains(shown, "Which one?") {
			t.Errorf("%s shows:\n%s", draft, shown)
		}
	}
}

func TestTheCursorShowsInALowPane(t *testing.T) {
	f := fill([]ask.Question{{Question: strings.Repeat("A long question \x1b]0;forged\a. ", 20), Options: batch[0].Options}}, "")
	for _, want := range []string{"▸ ( ) Red", "▸ ( ) Blue", "▸ ( ) Type your own", "▸ ( ) You decide"} {
		rows := f.Rows(theme.Colourless(), 40, 6)
		if shown := strings.Join(rows, "\n"); len(rows) > 6 || !strings.Contains(ansi.Strip(shown), want) || strings.Contains(shown, "\a") {
			t.Errorf("want %q in six safe rows:\n%q", want, rows)
		}
		f.press("j")
	}
}
