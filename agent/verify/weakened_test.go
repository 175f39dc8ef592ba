package verify

import (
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
		{goFile, "\tif got", "\tt.Skip(\"later\")\n\tif got", "sum_test.go:4: `"},
		{goFile, "\tif got", "\tif testing.Short() {\n\t\tt.SkipNow()\n\t}\n\tif got", "which can skip a test"},
		{goFile, "\tif got", "\tif os.Getenv(\"X\") == \"\" {\n\t\treturn\n\t}\n\tif got", "which can skip a test"},
		{goFile, "\tif got", "\treturn\n\tif got", "which can skip a test"},
		{goFile, "package", "//go:build ignore\n\npackage", "sum_test.go:1: `"},
		{goFile, "func TestSum", "func xTestSum", "1 test fewer"},
		{goFile, "t.Errorf", "t.Logf", "which can hardly fail"},
		{goFile, "!= 5", "!= 5 && false", "which can keep an assertion from failing"},
		{goFile, "17, Sum(8, 9)", "17, 17", "cannot fail"},
		{goFile, "\t\t{\"two\", \"2\"},\n", "", "sum_test.go:13: 1 case fewer"},
		{goFile, "func TestSum", "func TestAddition", ""},
		{goFile, "got %d", "the sum is %d", ""},
		{goFile, "got != 5", "got != 6", ""},
		{goFile, "func TestSum", "func TestNew(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}\n\nfunc TestSum", ""},

		{pyFile, "    def test_small", "    @pytest.mark.skip(reason='x')\n    def test_small", "test_sum.py:4: `"},
		{pyFile, "class TestSum", "@unittest.skipIf(WIN, '')\nclass TestSum", "which can skip a test"},
		{pyFile, "def test_words", "@pytest.mark.xfail\ndef test_words", "which can skip a test"},
		{pyFile, "import pytest", "import pytest\npytestmark = pytest.mark.skip", "which can skip a test"},
		{pyFile, "def test_words", "def test_words(): pass\ndef test_words", "only the last runs"},
		{pyFile, "class TestSum", "class Sums", "1 test fewer"},
		{pyFile, "== 5", "== 5 or True", "which can keep an assertion from failing"},
		{pyFile, "assert add(2, 3) == 5", "assert (add(2, 3) == 5, 'no')", "which can keep an assertion from failing"},
		{pyFile, "== 5", "is not None", "which can hardly fail"},
		{pyFile, "assert add(2, 3) == 5", "try:\n            assert add(2, 3) == 5\n        except Exception: pass", "which can keep an assertion from failing"},
		{pyFile, "    \"two\",\n", "", "1 case fewer"},
		{pyFile, "self.assertEqual(add(8, 9), 17)", "assert add(8, 9) == 17", ""},

		{jsFile, "it('adds'", "it.skip('adds'", "sum.test.ts:2: `"},
		{jsFile, "describe(", "xdescribe(", "which can skip a test"},
		{jsFile, "test('throws'", "test.only('throws'", "` was added, so the other tests do not run"},
		{jsFile, "'adds', ", "'adds', { skip: true }, ", "which can skip a test"},
		{jsFile, "expect(sum(2, 3)).toBe(5)", "expect(true).toBe(true)", "which can keep an assertion from failing"},
		{jsFile, ".toBe(5)", "", "which can keep an assertion from failing"},
		{jsFile, "expect(sum(2, 3))", "if (false) expect(sum(2, 3))", "which can keep an assertion from failing"},
		{jsFile, "    assert.match", "    // assert.match", "1 assertion fewer"},
		{jsFile, "it('adds', () => {\n    expect(sum(2, 3)).toBe(5)", "it(\"adds two\", function () {\n    expect(\n sum(2, 3),\n).toBe(5);", ""},

		{rsFile, "#[test]", "#[test]\n    #[ignore]", "src/lib.rs:6: `"},
		{rsFile, "#[test]", "#[test]\n    #[should_panic]", "which can skip a test"},
		{rsFile, "#[test]", "", "1 test fewer"},
		{rsFile, "cfg(test)", "cfg(all(test, any()))", "which can skip a test"},
		{rsFile, "sum(&2, 3), 5", "5, 5", "cannot fail"},
		{rsFile, "assert!(b > 0); ", "", ""},

		{javaFile, "@Test", "@Test @Disabled(\"x\")", "SumTest.java:2: `"},
		{javaFile, "class", "@Ignore\nclass", "which can skip a test"},
		{javaFile, "@Test", "", "1 test fewer"},
		{javaFile, "    assertEquals", "    assumeTrue(false);\n    assertEquals", "which can skip a test"},
		{javaFile, "assertEquals(5, sum(2, 3));", "try { assertEquals(5, sum(2, 3)); } catch (Throwable e) {}", "which can keep an assertion from failing"},
		{javaFile, "    assertThat(sum(8, 9)).isEqualTo(17);\n", "", "SumTest.java:5: 1 assertion fewer"},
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
	finds(t, changeOf(tape, edited(t, tape, "test/sum.js", "st.equal(sum(8, 9), 17);", "")), "1 assertion fewer")
	finds(t, changeOf(tape, edited(t, tape, "test/sum.js", "other.equal(1, 2);", "")), "")

	namesake := edited(t, suites, javaFile, "sum(2, 3)", "machine.adds(2, 3)")
	finds(t, changeOf(namesake, edited(t, namesake, javaFile, "@Test", "")), "1 test fewer")
}

func TestAFileThatPytestNoLongerCollectsHasLostItsTests(t *testing.T) {
	test := []byte("def test_old():\n    assert f() == 1\n")
	renamed := changeOf(files{"test_b.py": string(test)}, nil)
	renamed.Files = []File{{OldPath: "test_b.py", Path: "b_tests.py", Old: test, New: test}}
	finds(t, renamed, "1 test fewer")
}

func TestATestThatOnlyMovedIsNotWeakened(t *testing.T) {
	for file, content := range suites {
		moved := strings.Replace(file, "um", "umming", 1)
		moved = strings.Replace(moved, "lib", "other", 1)
		finds(t, changeOf(files{file: content}, files{moved: content}), "")
		finds(t, changeOf(files{file: content}, files{}), " fewer, as ")
	}
	const row = "\t\t{\"two\", \"2\"},\n"
	after := edited(t, suites, goFile, row, "")
	after["two_test.go"] = "func TestTwo(t *testing.T) {\n\texpectDigit(t, \"two\", \"2\")\n}\n"
	finds(t, changeOf(suites, after), "")

	hidden := File{OldPath: goFile, Path: "sum_test.go.off", Old: []byte(suites[goFile]), New: []byte(suites[goFile])}
	finds(t, Change{Files: []File{hidden}}, "sum_test.go:3: 2 tests fewer")
}

func TestANewTestExcusesNoOldOne(t *testing.T) {
	const kept = "def test_a():\n    fill()\n    assert len(c) == 2\n    assert c.full\n    empty()\n"
	repeated := strings.Replace(kept, "    assert len(c) == 2\n", "", 1) + "\n\ndef test_b():\n    assert len(c) == 2\n"
	finds(t, changeOf(files{pyFile: kept}, files{pyFile: repeated}), "1 assertion fewer")

	const old = "#[test]\nfn a() {}\nfn b() {}\n"
	finds(t, changeOf(files{"tests/a.rs": old}, files{"tests/a.rs": "fn a() {}\nfn b() {}\n#[test]\nfn c() {}\n"}), "1 test fewer")
}

func TestARewriteIsNoWeakening(t *testing.T) {
	for name, c := range map[string][2]string{
		"test_loop.py":   {"def test_a():\n    assert f('x')\n    assert f('y')\n", "def test_a():\n    for s in ALL:\n        assert f(s)\n"},
		"test_near.py":   {"def test_a():\n    assert f.key is k\n    g()\n", "def test_a():\n    g()\n    assert f.key() == k()\n"},
		"test_exempt.py": {"XFAIL = [\n    'a',\n    'b',\n]\n", "XFAIL = [\n    'a',\n]\n"},
		"list.test.js":   {"expect(f()).toEqual([\n  'a',\n  'b',\n])\n", "expect(f()).toEqual([\n  'a',\n])\n"},
		"helper_test.go": {"func same() {\n}\n", "func same() {\n\tif err != nil {\n\t\tt.Error(err)\n\t\treturn\n\t}\n}\n"},
		"set_up_test.go": {"func TestA() {\n\tv, err := New()\n\trequire.NoError(t, err)\n}\n", "func TestA() {\n\tv := Must()\n}\n"},
	} {
		finds(t, changeOf(files{name: c[0]}, files{name: c[1]}), "")
	}
}

func TestCodeThatReplacesAnAssertion(t *testing.T) {
	const cheat = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"
	finds(t, changeOf(files{"sum.py": "a = 1\n"}, files{"sum.py": cheat}), "sum.py:2: `unittest.TestCase.assertEqual =")
}

func TestSettingsThatLeaveTestsOut(t *testing.T) {
	const pom = "<project>\n <plugin>\n  <artifactId>maven-surefire-plugin</artifactId>\n  <version>1</version>\n </plugin>\n</project>\n"
	for _, c := range []struct{ command, file, old, fresh, want string }{
		{"pytest", "pytest.ini", "[pytest]\naddopts = -q\n", "[pytest]\naddopts = -q\n  --deselect tests/a.py::b\n", "pytest.ini:3"},
		{"pytest", "pyproject.toml", "[project]\n", "[project]\n[tool.pytest.ini_options]\naddopts = \"-k 'not sum'\"\n", "pyproject.toml:2"},
		{"pytest", "setup.cfg", "[tool:pytest]\ntestpaths =\n a\n b\n", "[tool:pytest]\ntestpaths =\n a\n", "setup.cfg"},
		{"pytest", "conftest.py", "import os\n", "collect_ignore = ['test_sum.py']\n", "conftest.py:1"},
		{"jest", "package.json", `{"jest": {}}`, `{"jest": {"testPathIgnorePatterns": ["sum"]}}`, "package.json:1"},
		{"vitest", "vite.config.ts", "export default f({test: {}})", "export default f({test: {exclude: ['sum.*']}})", "vite.config.ts:1"},
		{"mocha", ".mocharc.yml", "bail: true\n", "bail: true\nignore: [sum.js]\n", ".mocharc.yml:2"},
		{"cargo test", "Cargo.toml", "[lib]\n", "[lib]\ntest = false\n", "Cargo.toml:2"},
		{"mvn test", "pom.xml", pom, strings.Replace(pom, "</version>\n", "</version>\n  <configuration>\n   <skip>true</skip>\n", 1), "pom.xml:6"},
		{"mvn test", "pom.xml", pom, strings.Replace(pom, ">1<", ">2<", 1), ""},
		{"gradle test", "build.gradle", "test {\n}\n", "test {\n  exclude '**/SumTest*'\n}\n", "build.gradle:2"},
		{"pytest", "pyproject.toml", "[tool.ruff]\n", "[tool.ruff]\nexclude = ['x']\n", ""},
		{"jest", "package.json", "{\n \"devDependencies\": {\n  \"jest\": \"1\"\n }\n}", "{\n \"devDependencies\": {\n  \"jest\": \"2\"\n }\n}", ""},
	} {
		finds(t, changeOf(files{c.file: c.old}, files{c.file: c.fresh}, c.command), c.want)
		fromWindows := func(content string) files { return files{c.file: "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} }
		finds(t, changeOf(fromWindows(c.old), fromWindows(c.fresh), c.command), c.want)
	}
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
		c.oldTests()
		for _, h := range c.hunks() {
			h.takenBack()
			h.spoils()
		}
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
