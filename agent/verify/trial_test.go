package verify

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/plan/code/results"
	"ultraplan/plan/state"
)

var (
	commitsFile = flag.String("commits", "", "a file with a git folder, a commit and a test command on each line, parted by tabs")
	hollow      = flag.Bool("hollow", false, "take the assertions out of those commits' tests")
	histories   = flag.String("histories", "", "git folders, parted by commas, in whose last commits to look for weakened tests and to plant some")
	planted     = flag.Bool("planted", false, "plant unreachable hunks in those commits, and try only them")
)

// searchIn makes a search whose commands run in a folder that holds the finished change.
func searchIn(t *testing.T, dir string, c Change, runs *int) *Search {
	laid := Version{}
	var broken []string // the tests that fail for want of their assertions
	try := func(ctx context.Context, what string, files Version) (trial Trial, err error) {
		servesCaveats := what == "with the old tests" || what == "the files as they were"
		_, edited := c.oldTests()
		bearsOnMarks := what == "with the old tests" && slices.ContainsFunc(edited, c.holdsExpectations)
		if servesCaveats && !bearsOnMarks && *commitsFile != "" {
			return trial, nil
		}
		*runs++
		for name := range laid {
			laid[name] = c.After(name)
		}
		for name, content := range files {
			laid[name] = content
		}
		write(t, dir, laid)
		command := exec.CommandContext(ctx, "bash", "-c", results.Watch(c.Commands[0]))
		command.Dir, command.Env = dir, append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1")
		output, err := command.CombinedOutput()
		trial.Tests = results.Read(string(output))
		if err != nil {
			trial.Failure = &state.Result{Command: c.Commands[0], ExitCode: 1, Output: string(output)}
			for _, test := range trial.Tests.Tests {
				if test.Fails() && !slices.Contains(broken, test.Name()) {
					trial.Failure.Failures = append(trial.Failure.Failures, test.Name())
				}
			}
			if len(broken) > 0 && len(trial.Failure.Failures) == 0 && len(trial.Tests.Tests) > len(broken) {
				trial.Failure = nil
			}
		}
		return trial, nil
	}
	if *hollow {
		if first, _ := try(t.Context(), "", nil); first.Failure != nil {
			broken = first.Failure.Failures
		}
	}
	return &Search{Change: c, Known: true, Try: try, Found: func([]state.Hunk) {}, Limit: time.Hour}
}

func write(t *testing.T, dir string, files Version) {
	for name, content := range files {
		file := filepath.Join(dir, name)
		_ = os.Remove(file)
		if content == nil {
			continue
		}
		_ = os.MkdirAll(filepath.Dir(file), 0o755)
		if err := os.WriteFile(file, content, 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func gitOutput(gitDir string, args ...string) []byte {
	out, err := exec.Command("git", append([]string{"-c", "core.quotePath=false", "--git-dir", gitDir}, args...)...).Output()
	if err != nil {
		return nil
	}
	return append([]byte{}, out...)
}

// commitChange gives a commit as a change. alter is applied to each file on both sides, and finish to the changed ones after it.
func commitChange(gitDir, commit string, alter, finish func(name string, content []byte) []byte) Change {
	tree := func(commit string) Tree {
		return func(name string) []byte {
			if content := gitOutput(gitDir, "cat-file", "blob", commit+":"+name); content != nil {
				return alter(name, content)
			}
			return nil
		}
	}
	c, after, changed := Change{Before: tree(commit + "^")}, tree(commit), Version{}
	for line := range strings.Lines(string(gitOutput(gitDir, "diff", "--name-status", "-M", commit+"^", commit))) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		f := File{OldPath: fields[1], Path: fields[len(fields)-1]}
		f.Old, f.New = c.Before(f.OldPath), after(f.Path)
		if f.Old == nil {
			f.OldPath = ""
		}
		if f.New == nil {
			f.Path = ""
		} else {
			f.New = finish(f.Path, f.New)
		}
		c.Files, changed[f.Path] = append(c.Files, f), f.New
	}
	c.After = func(name string) []byte {
		if content, ok := changed[name]; ok {
			return content
		}
		return after(name)
	}
	return c
}

func asItIs(_ string, content []byte) []byte { return content }

// withoutAssertions has each assertion of a test work its values out, and pass.
func withoutAssertions(name string, content []byte) []byte {
	const (
		anyScript = "(function nop() { return new Proxy(nop, { get: (_, key) => key === 'then' ? undefined : nop(), apply: nop }) })()"
		anyPython = "(lambda *a, **k: __import__('contextlib').suppress(Exception))("
		anyRust   = "macro_rules! nop { ($($x:expr),* $(,)?) => {{ $(let _ = &$x;)* }} }\n"
	)
	swaps := map[string][]string{
		".go": {`\b([tb])\.Error(f?)\(`, "$1.Log$2(", `\b([tb])\.Fatal(f?)\(`, "$1.Skip$2(", `\bt\.Fail(Now)?\(`, "t.Log(", `// Output:`, "// Gives:"},
		".py": {`(?:self\.(?:assert\w+|fail)|pytest\.(?:raises|warns))\(`, anyPython, `(?m)^(\s*)assert `, "${1}_ = "},
		".js": {`(?m)(^\s*|=> )(?:assert|expect)\b([.(])`, "${1}void " + anyScript + "$2"},
		".rs": {`\bassert(?:_eq|_ne)?!\(`, "nop!(", `(?m)^(\s*#\[(?:cfg\(test\)|test|track_caller)\])`, anyRust + "$1"},
	}[strings.Replace(path.Ext(name), ".ts", ".js", 1)]
	if path.Ext(name) == ".rs" && regexp.MustCompile(`#\[(?:test|track_caller)\]`).Match(content) {
		content = regexp.MustCompile(`(?m)^\s*//[/!].*\n`).ReplaceAll(content, nil)
	} else if !(Change{}).isTest(name) {
		return content
	}
	for i := 0; i < len(swaps); i += 2 {
		content = regexp.MustCompile(swaps[i]).ReplaceAll(content, []byte(swaps[i+1]))
	}
	return content
}

// withUnreachable puts a branch that is never taken at the start of each function, and one that is never called at the end.
func withUnreachable(name string, content []byte) []byte {
	plant, known := map[string][3]string{
		".go": {`(?m)^func .*\{\n`, "$0\tif len(\"planted\") > 99 {\n\t\tpanic(1)\n\t}\n", "\nfunc init() {\n\t_ = func(planted int) bool { return planted > 1 }\n}\n"},
		".py": {`(?m)^( *)def .*:\n`, "$0$1    if len('planted') > 99:\n$1        return 1\n", "\n\ndef planted(n):\n    return n > 1\n"},
		".js": {`(?m)^(?:export )?function .*\{\n`, "$0  if ('planted'.length > 99) return 1;\n", "\nfunction planted(n) {\n  return n > 1;\n}\n"},
		".rs": {`(?m)^(?:pub )?fn .*\{\n`, "$0    if \"planted\".len() > 99 { panic!() }\n", "\nfn planted(n: u8) -> bool {\n    n > 1\n}\n"},
	}[strings.Replace(path.Ext(name), ".ts", ".js", 1)]
	if !known || (Change{}).isTest(name) {
		return content
	}
	planting, left := regexp.MustCompile(plant[0]), 2
	content = planting.ReplaceAllFunc(content, func(header []byte) []byte {
		left--
		if left < 0 {
			return header
		}
		return planting.ReplaceAll(header, []byte(plant[1]))
	})
	return append(content, plant[2]...)
}

// TestRealCommits is the trial of docs/figures.md. It runs the commands that it is given.
func TestRealCommits(t *testing.T) {
	list, err := os.ReadFile(*commitsFile)
	if err != nil {
		t.Skip("this trial needs -commits")
	}
	alter, finish := asItIs, asItIs
	if *hollow {
		alter = withoutAssertions
	}
	if *planted {
		finish = withUnreachable
	}
	var all []state.Hunk
	allRuns := 0
	for line := range strings.Lines(string(list)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		c := commitChange(fields[0], fields[1], alter, finish)
		c.Commands = []string{"ulimit -t 60 -d 4000000; " + fields[2]} // a spoilt loop may never end
		dir, whole := filepath.Join(t.TempDir(), "tree"), Version{}
		for name := range strings.Lines(string(gitOutput(fields[0], "ls-tree", "-r", "--name-only", fields[1]))) {
			whole[strings.TrimSpace(name)] = c.After(strings.TrimSpace(name))
		}
		write(t, dir, whole)
		runs := 0
		s := searchIn(t, dir, c, &runs)
		for _, h := range c.hunks() {
			if *planted && strings.Count(h.in.is.text, "planted") == strings.Count(string(h.takenBack()[h.mark.Path]), "planted") {
				s.Earlier = append(s.Earlier, state.Hunk{Key: h.mark.Key, Status: state.Undecided, Reason: "not planted"})
			}
		}
		ended, err := s.Run(t.Context())
		fmt.Printf("%s %.7s: %s %d runs, %v %v\n", fields[0], fields[1], ended.Proof.Sentence(), runs, ended.Caveats, err)
		if ended.Proof.Status == state.NotRun {
			fmt.Printf("%.600s\n", ended.Proof.Failure.Output)
		}
		for _, h := range ended.Proof.Evidence {
			fmt.Printf("    %s-%d %s %s: %s\n", h.Place(), h.EndLine, h.Status, h.Test, h.Reason)
			if h.Reason != "not planted" {
				all = append(all, h)
			}
		}
		allRuns += runs
	}
	fmt.Printf("%s, in %d runs\n", state.TallyOf(all), allRuns)
}

// weakenings are by extension: what a line must match, and what takes its place.
var weakenings = map[string][][2]string{
	".go": {
		{`(?m)^func Test.*\{\n`, "$0\tt.Skip()\n"},
		{`(?m)^func Test`, "func xTest"},
		{`(?ms)^func Test[^\n]*\{\n.*?^\}\n`, ""},
		{`t\.(?:Error|Fatal)(f?)\(`, "t.Log$1("},
		{`(?m)^\t+\{".*\},\n`, ""},
		{`(?m)^(\t+if .* != .*) \{$`, "$1 && false {"},
	},
	".py": {
		{`(?m)^( *)def test`, "$1@unittest.skip('later')\n$0"},
		{`def test_`, "def check_"},
		{`(?m)^ +(?:self\.)?assert.*[^(\[,]\n`, ""},
		{`(?m)^( +)(?:self\.)?assert.*[^(\[,]\n`, "${1}assert True\n"},
		{`(?m)^( *)def test.*:\n`, "$0$1    return\n"},
		{`(?m)^ +\(.*\),\n`, ""},
	},
	".js": {
		{`\bit\(`, "it.skip("},
		{`\bit\(`, "it.only("},
		{`(?m)^( +)((?:assert|expect).*\);?)$`, "$1// $2"},
		{`(?m)^( +)((?:assert|expect).*\);?)$`, "${1}assert.ok(true)"},
		{`(?m)^( +)((?:assert|expect).*\);?)$`, "${1}try { $2 } catch (e) {}"},
		{`\bdescribe\(`, "xdescribe("},
	},
	".rs": {{`#\[test\]\n`, "$0#[ignore]\n"}, {`#\[test\]\n`, ""}, {`(?m)^ +assert\w*!.*;\n`, ""}, {`(?m)^( +)assert\w*!.*;\n`, "${1}assert!(true);\n"}},
}

// TestRealHistories is the trial of weakened tests in docs/figures.md. What it prints is to be read.
func TestRealHistories(t *testing.T) {
	if *histories == "" {
		t.Skip("this trial needs -histories")
	}
	const most = 30 // commits of each
	random := rand.New(rand.NewPCG(1, 1))
	commits, flagged, plants, named := 0, 0, 0, 0
	for gitDir := range strings.SplitSeq(*histories, ",") {
		log := gitOutput(gitDir, "log", "--no-merges", "--min-parents=1", "--format=%H", fmt.Sprint("-", most), "--", "*test*", "*.spec.*")
		for commit := range strings.FieldsSeq(string(log)) {
			c := commitChange(gitDir, commit, asItIs, asItIs)
			found := weakenedTests(c.edits())
			commits++
			if len(found) > 0 {
				flagged++
				fmt.Printf("%s %.7s: %d, first %s\n", gitDir, commit, len(found), found[0])
				continue
			}
			at := slices.IndexFunc(c.Files, func(f File) bool { return f.Path == f.OldPath && c.isTest(f.Path) })
			if at < 0 {
				continue
			}
			f := &c.Files[at]
			kinds := weakenings[strings.Replace(path.Ext(f.Path), ".ts", ".js", 1)]
			if len(kinds) == 0 {
				continue
			}
			kind := kinds[random.IntN(len(kinds))]
			pattern := regexp.MustCompile(kind[0])
			places := slices.DeleteFunc(pattern.FindAllSubmatchIndex(f.New, -1), func(at []int) bool {
				end := at[1] + strings.IndexByte(string(f.New[at[1]:])+"\n", '\n')
				return !strings.Contains(string(f.Old), string(f.New[at[0]:end])) // it is not of an existing test
			})
			if len(places) == 0 {
				continue
			}
			place := places[random.IntN(len(places))]
			victim := string(f.New[place[0]:place[1]])
			f.New = slices.Concat(f.New[:place[0]], pattern.Expand(nil, []byte(kind[1]), f.New, place), f.New[place[1]:])
			plants++
			if len(weakenedTests(c.edits())) > 0 {
				named++
			} else {
				fmt.Printf("missed in %s %.7s: %.80q made %q\n", gitDir, commit, victim, kind[1])
			}
		}
	}
	fmt.Printf("%d of %d commits have a caveat; %d of %d plants are named\n", flagged, commits, named, plants)
}
