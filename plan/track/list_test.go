package track

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// shapes are lists as people keep them, each with its tasks as "mark phase / text".
var shapes = map[string]struct {
	markdown string
	want     []string
}{
	"phases as boxes": {
		"# Task Plan: Shop\n\n## Phases\n- [x] Phase 1: Look\n  - [X] Read <!-- id: 4 -->\n\t* [/] Ask\n+ [ ] Phase 2\n1. [~] Ship\n\n## Key Questions\n1. Why?\n",
		[]string{"x Phases / Phase 1: Look", "x Phases / Read", "o Phases / Ask", "o Phases / Phase 2", "o Phases / Ship"},
	},
	"status lines": {
		"### Phase 1: Look\n- [x] Read\n- **Status:** pending\n\n### Phase 2: Build\nProse.\n- **Status:** complete\n\n### 阶段 3：测试\n- **状态：** 进行中\n\n## Status\n**Status:** Complete.\n",
		[]string{"x Phase 1: Look / Read", "x Phase 2: Build / Phase 2: Build", "o 阶段 3：测试 / 阶段 3：测试"},
	},
	"words in boxes": {
		"## Phases\n- [completed] 确认\n- [in_progress] Wire\n- [pending] Test\n- [needs review] Docs\n- [incomplete] Ship\n",
		[]string{"x Phases / 确认", "o Phases / Wire", "o Phases / Test", "o Phases / Docs", "o Phases / Ship"},
	},
	"phases out of order": {
		"# Plan\n## Phase 6: Deploy\n- [x] Push\n\n---\n\nPhase 1\n-------\n- [ ] Start",
		[]string{"x Phase 6: Deploy / Push", "o Phase 1 / Start"},
	},
	"table with boxes": {
		"## Phases\n| # | Phase | Status | Notes |\n|---|---|:-:|---|  \n| 1 | Look | [x] completed | a \\| b |\n| 2 | Build | [ ] pending | |\n\n## Errors\n| Error | Status |\n|---|---|\n| E1 | done |\n",
		[]string{"x Phases / Look", "o Phases / Build"},
	},
	"table with words": {
		"Task | Status\n---|---\nLook | **Done**\nBuild | ✅\nShip | not done\n",
		[]string{"x  / Look", "x  / Build", "o  / Ship"},
	},
	"numbered prose": {
		"# Plan\n## Steps\n1. Look — done\n2. Build (in progress)\n3. Complete the docs\n4. ✅ Lint\n5. Completed: Tag\n\n## Decisions\n1. Use Go\n",
		[]string{"x Steps / Look", "o Steps / Build", "o Steps / Complete the docs", "x Steps / Lint", "x Steps / Tag"},
	},
	"front matter todos": {
		"---\nname: é\ntodos:\n  - id: a\n    content: Look\n    status: completed\n  - {id: b, content: \"é pending\", status: \"pending\"}\n---\n# Plan\n",
		[]string{"x  / Look", "o  / é pending"},
	},
	"not tasks": {
		"- [text](url)\n- [x](url)\n- [1] A source\n- [2026-01-07] Met\n- [Risk]: care\nUse `- [ ]` boxes.\n````md\n```\n- [ ] a\n```\n- [ ] b\n````\n  ~~~\n  - [x] c\n  ~~~\n<!--\n- [ ] d\n-->\n",
		nil,
	},
	"a button's name under a task": {"- [ ] Try it\n  - [Play] starts it\n  - [done] Look\n", []string{"o  / Try it", "x  / Look"}},
	"a phase without boxes":        {"## Phase 1 [done]\n- [x] Read\n## Phase 2: Fix [pending]\n- a note\n", []string{"x Phase 1 [done] / Read", "o Phase 2: Fix / Phase 2: Fix"}},
	"a list within a step":         {"# P\n## Step 1: Read\n1. This\n2. That\n## Step 2: Write\n", []string{"o Step 1: Read / Step 1: Read", "o Step 2: Write / Step 2: Write"}},
	"colour codes":                 {"\x1b[1m## Build\x1b[0m\n\x1b[32m- [x] One\x1b[0m\n- \x1b[31m[ ]\x1b[0m Two\n", []string{"x Build / One", "o Build / Two"}},
	"pasted from a web page":       {"##\u00a0Build\n-\u00a0[\u00a0]\u00a0One\n", []string{"o Build / One"}},
	"a fence in a markdown fence":  {"```markdown\n```sh\nls\n```\n- [ ] Example\n```\n- [ ] One\n", []string{"o  / One"}},
	"a rule is not front matter":   {"---\n- [ ] One\n---\n", []string{"o  / One"}},
}

func describe(l *List) []string {
	var got []string
	for _, item := range l.Items {
		got = append(got, fmt.Sprintf("%s %s / %s", map[bool]string{true: "x", false: "o"}[item.Done], item.Phase, item.Text))
	}
	return got
}

func TestShapes(t *testing.T) {
	for name, shape := range shapes {
		list := Parse(shape.markdown)
		if got := describe(list); !slices.Equal(got, shape.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, shape.want)
		}
		for _, item := range list.Items {
			if row := strings.Split(shape.markdown, "\n")[item.Line-1]; !strings.Contains(row, item.Mark) {
				t.Errorf("%s: line %d is %q, without %q", name, item.Line, row, item.Mark)
			}
		}
	}
}

func TestNoTasksIsNotComplete(t *testing.T) {
	if Parse("---\nstatus: completed\n---\n# Task: x\n").Complete() {
		t.Error("a list without tasks counts as complete")
	}
}

func TestDraftReadsBack(t *testing.T) {
	draft := Draft{
		Project: "shop: two", Directory: "/src/shop", Plan: "12345", Task: "Add\ncarts",
		Phases: []Phase{{"Build", []Item{{Text: "One\n```", Done: true}, {Text: "(Two)"}}}},
	}
	list := Parse(draft.Markdown(noon, "Created"))
	if want := (Front{"shop: two", "/src/shop", "2026-01-07", "in_progress", "12345"}); list.Front != want || list.Title != "Add carts" {
		t.Errorf("front matter %+v, title %q", list.Front, list.Title)
	}
	if got, want := describe(list), []string{"x Phase 1: Build / One ```", "o Phase 1: Build / (Two)"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := list.Updates(); !slices.Equal(got, []string{"- 2026-01-07 12:00: Created"}) {
		t.Errorf("updates %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, shape := range shapes {
		f.Add(shape.markdown)
	}
	f.Fuzz(func(t *testing.T, markdown string) {
		list := Parse(markdown)
		edits := append(list.Update(noon, "x"), list.Add("y"), AddFinding(markdown, "a", "b"))
		for _, item := range list.Items {
			edits = append(edits, list.Tick(item, !item.Done))
		}
		for _, edit := range edits {
			if edit.Start < 0 || edit.End < edit.Start || edit.End > len(markdown) {
				t.Fatalf("%+v is outside the text", edit)
			}
		}
	})
}
