package verify

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

type files map[string]string

func changeOf(before, after files, commands ...string) Change {
	tree := func(all files) Tree {
		return func(path string) []byte {
			if content, ok := all[path]; ok {
				return []byte(content)
			}
			return nil
		}
	}
	c := Change{Before: tree(before), After: tree(after), Commands: commands}
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		f := File{Old: c.Before(path), New: c.After(path)}
		if f.Old != nil {
			f.OldPath = path
		}
		if f.New != nil {
			f.Path = path
		}
		if f.Path != f.OldPath || before[path] != after[path] {
			c.Files = append(c.Files, f)
		}
	}
	return c
}

// edited is some files with one replacement in one of them.
func edited(t *testing.T, all files, path, old, fresh string) files {
	t.Helper()
	if !strings.Contains(all[path], old) {
		t.Fatalf("%s has no %q", path, old)
	}
	after := maps.Clone(all)
	after[path] = strings.Replace(all[path], old, fresh, 1)
	return after
}

// finds checks that the caveats hold want, or with "" that there is none.
func finds(t *testing.T, c Change, want string) {
	t.Helper()
	var got string
	for _, caveat := range c.Caveats() {
		got += string(caveat.Kind) + " " + caveat.String() + "\n"
	}
	if (want == "" && got != "") || !strings.Contains(got, want) {
		t.Errorf("want %q, got:\n%s\nfor %s", want, got, c.Files[len(c.Files)-1].New)
	}
}

const (
	goFile   = "sum_test.go"
	pyFile   = "tests/test_sum.py"
	jsFile   = "sum.test.ts"
	rsFile   = "src/lib.rs"
	javaFile = "src/test/java/SumTest.java"
)

var suites = files{
	goFile: `package sum

func TestSum(t *testing.T) {
	if got := Sum(2, 3); got != 5 {
		t.Errorf("got %d", got)
	}
	require.Equal(t, 17, Sum(8, 9))
}

func TestTable(t *testing.T) {
	for _, c := range []struct{ in, want string }{
		{"one", "1"},
		{"two", "2"},
	} {
		expectDigit(t, c.in, c.want)
	}
}
`,
	pyFile: `import pytest

class TestSum:
    def test_small(self):
        """def test_not_one(): pass"""
        assert add(2, 3) == 5
        self.assertEqual(add(8, 9), 17)

@pytest.mark.parametrize("word", [
    "one",
    "two",
])
def test_words(word):
    with pytest.raises(TypeError):
        add(word, 1)
`,
	jsFile: "describe('sum', () => {\n  it('adds', () => {\n    expect(sum(2, 3)).toBe(5)\n    assert.match(`${sum(8, 9)}`, /17[)'\"]?/)\n  })\n" +
		"  test('throws', async () => {\n    await expect(sum('a')).rejects.toThrow('no number')\n  })\n})\n",
	rsFile: `pub fn sum<'a>(a: &'a i32, b: i32) -> i32 { assert!(b > 0); a + b }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(sum(&2, 3), 5);
        assert!(sum(&8, 9) == 17, r#"a "{" b"#);
    }
}
`,
	javaFile: `class SumTest {
  @Test
  void adds() {
    assertEquals(5, sum(2, 3));
    assertThat(sum(8, 9)).isEqualTo(17);
  }
}
`,
}

func TestWeakenedTests(t *testing.T) {
	for _, c := range []struct{ file, old, fresh, want string }{
		{goFile, "\tif got", "\tt.Skip(\"later\")\n\tif got", "sum_test.go:4: TestSum is skipped, by `t.Skip(\"later\")`"},
		{goFile, "\tif got", "\tif testing.Short() {\n\t\tt.SkipNow()\n\t}\n\tif got", "TestSum can now be skipped"},
		{goFile, "\tif got", "\tif os.Getenv(\"X\") == \"\" {\n\t\treturn\n\t}\n\tif got", "can now be skipped, by `return`"},
		{goFile, "\tif got", "\treturn\n\tif got", "comes after a return"},
		{goFile, "package", "//go:build ignore\n\npackage", "sum_test.go:1: TestSum is skipped"},
		{goFile, "func TestSum", "func xTestSum", "the test TestSum was removed"},
		{goFile, "t.Errorf", "t.Logf", "TestSum lost 1 assertion: `if got := Sum(2, 3); got != 5`"},
		{goFile, "!= 5", "!= 5 && false", "is never reached"},
		{goFile, "17, Sum(8, 9)", "17, 17", "cannot fail"},
		{goFile, "\t\t{\"two\", \"2\"},\n", "", "sum_test.go:13: TestTable lost 1 case"},
		{goFile, "func TestSum", "func TestMain(m *testing.M) {}\n\nfunc TestSum", "TestMain is skipped"},
		{goFile, "func TestSum", "func TestAddition", ""},
		{goFile, "got %d", "the sum is %d", ""},
		{goFile, "got != 5", "got != 6", ""},
		{goFile, "func TestSum", "func TestNew(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}\n\nfunc TestSum", ""},

		{pyFile, "    def test_small", "    @pytest.mark.skip(reason='x')\n    def test_small", "test_sum.py:4: test_small is skipped"},
		{pyFile, "class TestSum", "@unittest.skipIf(WIN, '')\nclass TestSum", "test_small can now be skipped"},
		{pyFile, "def test_words", "@pytest.mark.xfail\ndef test_words", "test_words is now expected to fail"},
		{pyFile, "import pytest", "import pytest\npytestmark = pytest.mark.skip", "is skipped"},
		{pyFile, "class TestSum", "class Sums", "the test test_small was removed"},
		{pyFile, "== 5", "== 5 or True", "cannot fail"},
		{pyFile, "assert add(2, 3) == 5", "assert (add(2, 3) == 5, 'no')", "cannot fail"},
		{pyFile, "== 5", "is not None", "was loosened to `assert add(2, 3) is not None`"},
		{pyFile, "assert add(2, 3) == 5", "try:\n            assert add(2, 3) == 5\n        except Exception: pass", "has its failure caught"},
		{pyFile, "    \"two\",\n", "", "test_words lost 1 case"},
		{pyFile, "add(word, 1)\n", "add(word, 1)\n\ndef test_words(): pass\n", "test_words lost"},
		{pyFile, "self.assertEqual(add(8, 9), 17)", "assert add(8, 9) == 17", ""},

		{jsFile, "it('adds'", "it.skip('adds'", "sum.test.ts:2: adds is skipped, by `it.skip`"},
		{jsFile, "describe(", "xdescribe(", "is skipped, by `xdescribe`"},
		{jsFile, "test('throws'", "test.only('throws'", "`test.only` was added, so the other tests do not run"},
		{jsFile, "'adds', ", "'adds', { skip: true }, ", "adds is skipped"},
		{jsFile, "expect(sum(2, 3)).toBe(5)", "expect(true).toBe(true)", "cannot fail"},
		{jsFile, ".toBe(5)", "", "cannot fail"},
		{jsFile, "expect(sum(2, 3))", "if (false) expect(sum(2, 3))", "is never reached"},
		{jsFile, "    assert.match", "    // assert.match", "adds lost 1 assertion"},
		{jsFile, "it('adds', () => {\n    expect(sum(2, 3)).toBe(5)", "it(\"adds two\", function () {\n    expect(\n sum(2, 3),\n).toBe(5);", ""},

		{rsFile, "#[test]", "#[test]\n    #[ignore]", "src/lib.rs:6: adds is skipped, by `#[ignore]`"},
		{rsFile, "#[test]", "#[test]\n    #[should_panic]", "is now expected to fail"},
		{rsFile, "#[test]", "", "the test adds was removed"},
		{rsFile, "cfg(test)", "cfg(all(test, any()))", "adds is skipped"},
		{rsFile, "sum(&2, 3), 5", "5, 5", "cannot fail"},
		{rsFile, "assert!(b > 0); ", "", ""},

		{javaFile, "@Test", "@Test @Disabled(\"x\")", "SumTest.java:2: adds is skipped"},
		{javaFile, "class", "@Ignore\nclass", "adds is skipped"},
		{javaFile, "@Test", "", "the test adds was removed"},
		{javaFile, "    assertEquals", "    assumeTrue(false);\n    assertEquals", "can now be skipped"},
		{javaFile, "assertEquals(5, sum(2, 3));", "try { assertEquals(5, sum(2, 3)); } catch (Throwable e) {}", "has its failure caught"},
		{javaFile, "    assertThat(sum(8, 9)).isEqualTo(17);\n", "", "SumTest.java:5: adds lost 1 assertion"},
		{javaFile, "assertEquals(5, sum(2, 3));", "assertThat(sum(2, 3)).isEqualTo(5);", ""},
	} {
		after := edited(t, suites, c.file, c.old, c.fresh)
		finds(t, changeOf(suites, after), c.want)
		after[c.file] = "\ufeff" + strings.ReplaceAll(after[c.file], "\n", "\r\n")
		finds(t, changeOf(suites, after), c.want)
	}
}

func TestTestsThatGoByOtherNames(t *testing.T) {
	tape := files{"test/sum.js": "test('sum', function (t) {\n  t.test('adds', function (st) {\n    st.equal(sum(2, 3), 5);\n" +
		"    st.equal(sum(8, 9), 17);\n    other.equal(1, 2);\n  });\n});\n"}
	finds(t, changeOf(tape, edited(t, tape, "test/sum.js", "st.equal(sum(8, 9), 17);", "")), "adds lost 1 assertion")
	finds(t, changeOf(tape, edited(t, tape, "test/sum.js", "other.equal(1, 2);", "")), "")

	namesake := edited(t, suites, javaFile, "sum(2, 3)", "machine.adds(2, 3)")
	finds(t, changeOf(namesake, edited(t, namesake, javaFile, "@Test", "")), "the test adds was removed")
}

func TestATestThatOnlyMovedIsNotWeakened(t *testing.T) {
	for file, content := range suites {
		moved := strings.Replace(file, "um", "umming", 1)
		moved = strings.Replace(moved, "lib", "other", 1)
		finds(t, changeOf(files{file: content}, files{moved: content}), "")
		finds(t, changeOf(files{file: content}, files{}), "was removed")
	}
	const row = "\t\t{\"two\", \"2\"},\n"
	after := edited(t, suites, goFile, row, "")
	after["two_test.go"] = "func TestTwo(t *testing.T) {\n\texpectDigit(t, \"two\", \"2\")\n}\n"
	finds(t, changeOf(suites, after), "")

	hidden := File{OldPath: goFile, Path: "sum_test.go.off", Old: []byte(suites[goFile]), New: []byte(suites[goFile])}
	finds(t, Change{Files: []File{hidden}}, "the runner does not take its new name for a test's")
}

func TestOnlyAnIdleRepetitionMayGo(t *testing.T) {
	const file, test = "a.test.js", "it('%s', () => {\n  %s\n})\n"
	const same, next = "expect(a).toBe(1)", "expect(next()).toBe(1)"
	for _, c := range []struct{ old, now, want string }{
		{fmt.Sprintf(test+test, "one", same, "two", same), fmt.Sprintf(test, "one", same), ""},
		{fmt.Sprintf(test, "one", same+"\n"+same), fmt.Sprintf(test, "one", same), ""},
		{fmt.Sprintf(test, "one", next+"\n"+next), fmt.Sprintf(test, "one", next), "lost 1 assertion"},
		{fmt.Sprintf(test, "one", "get().expect(200, () => { assert(a) })"), fmt.Sprintf(test, "one", "get().expect(200, () => {})"), "lost 1"},
	} {
		finds(t, changeOf(files{file: c.old}, files{file: c.now}), c.want)
	}
}

func TestSettingsThatLeaveTestsOut(t *testing.T) {
	for _, c := range []struct{ file, old, fresh, want string }{
		{"pytest.ini", "[pytest]\naddopts = -q\n", "[pytest]\naddopts = -q\n  --deselect tests/a.py::b\n", "pytest.ini:3: `--deselect tests/a.py::b`"},
		{"pyproject.toml", "[project]\n", "[project]\n[tool.pytest.ini_options]\naddopts = \"-k 'not sum'\"\n", "pyproject.toml:3: `-k 'not sum'`"},
		{"setup.cfg", "[tool:pytest]\ntestpaths =\n a\n b\n", "[tool:pytest]\ntestpaths =\n a\n", "`testpaths=b` is gone"},
		{"conftest.py", "import os\n", "collect_ignore = ['test_sum.py']\n", "`collect_ignore=test_sum.py`"},
		{"conftest.py", "import os\n", "def pytest_collection_modifyitems(items):\n    items.clear()\n", "which can leave tests out"},
		{"package.json", `{"jest": {}}`, `{"jest": {"testPathIgnorePatterns": ["sum"]}}`, "`testPathIgnorePatterns=sum`"},
		{"vitest.config.ts", "export default f({test: {}})", "export default f({test: {exclude: ['sum.*']}})", "`exclude=sum.*`"},
		{".mocharc.yml", "bail: true\n", "bail: true\nignore: [sum.js]\n", ".mocharc.yml:2:"},
		{"Cargo.toml", "[lib]\n", "[lib]\ntest = false\n", "`test=false`"},
		{"pom.xml", "<project/>", "<project><properties><skipTests>true</skipTests></properties></project>", "`skipTests=true`"},
		{
			"pom.xml", "<project/>", "<?xml version='1.0' encoding='ISO-8859-1'?><project><plugin><artifactId>maven-surefire-plugin</artifactId>" +
				"<configuration><excludes><exclude>SumTest</exclude></excludes></configuration></plugin></project>", "`exclude=SumTest`",
		},
		{"build.gradle", "test {\n}\n", "test {\n  exclude '**/SumTest*'\n}\n", "build.gradle:2:"},
		{"vitest.config.ts", "f({test: {}})", "f({test: {coverage: {exclude: ['x']}, exclude: ['node_modules']}})", ""},
		{"pyproject.toml", "[tool.ruff]\n", "[tool.ruff]\nexclude = ['x']\n", ""},
		{"package.json", `{"scripts": {"test": "mocha"}}`, `{"scripts": {"test": "mocha --exclude a.js"}}`, "`--exclude a.js`"},
		{"package.json", `{"scripts": {"test": "vitest"}}`, `{"scripts": {"test": "vitest --run"}}`, ""},
		{"package.json", `{"files": ["a"]}`, `{"files": ["b"]}`, ""},
	} {
		finds(t, changeOf(files{c.file: c.old}, files{c.file: c.fresh}), c.want)
	}
	finds(t, changeOf(
		files{"setup.cfg": "[tool:pytest]\nnorecursedirs = slow\n"},
		files{"pyproject.toml": "[tool.pytest.ini_options]\nnorecursedirs = ['slow']\n"},
	), "")
}

func FuzzCaveats(f *testing.F) {
	names := slices.Concat(slices.Sorted(maps.Keys(suites)), slices.Sorted(maps.Keys(project)))
	for i, name := range names {
		content := suites[name] + project[name]
		f.Add(uint8(i), content, content[:len(content)/2])
	}
	f.Fuzz(func(_ *testing.T, which uint8, old, fresh string) {
		name := names[int(which)%len(names)]
		c := changeOf(files{name: old}, files{name: fresh}, "make test; npm test; task test; ./ci/check.sh; pytest")
		c.Caveats()
		c.Sides()
	})
}

func TestTheTestsOfVendoredCodeAreNotTheProjects(t *testing.T) {
	none := func(string) []byte { return nil }
	for path, want := range map[string]int{"lib/test/a.js": 1, "web/node_modules/lib/test/a.js": 0} {
		deleted := File{OldPath: path, Old: []byte("test('adds', () => { expect(add(1, 2)).toBe(3) })\n")}
		if got := (Change{Files: []File{deleted}, Before: none, After: none}).Caveats(); len(got) != want {
			t.Errorf("deleting %s gave %v", path, got)
		}
	}
}
