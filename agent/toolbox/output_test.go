package toolbox

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func repeated(format string, first, last int) string {
	var out strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&out, format+"\n", n)
	}
	return out.String()
}

func TestAPassingOutputGivesItsSummaryAndKeepsTheRest(t *testing.T) {
	var outputs Outputs
	read := func(arguments string) string {
		answer, err := outputs.Tool().Run(t.Context(), json.RawMessage(arguments))
		return fmt.Sprint(answer, err)
	}
	if short := repeated("line %d", 1, 500); outputs.Shorten(short, false) != short {
		t.Error("a short output was cut")
	}
	for _, format := range []string{"%d", "--- PASS: TestErrorHandling%d (0.00s)", "warning: error %d is expected", strings.Repeat("é", 700) + "%d"} {
		got := outputs.Shorten(repeated(format, 1, 3000)+"3000 passed in 2s\n", false)
		if len(got) > 2500 || !strings.Contains(got, "3000 passed in 2s\n[This is a part of output") || !strings.Contains(got, "left out]") {
			t.Errorf("%d bytes of %.40q:\n%s", len(got), format, got)
		}
	}
	for arguments, want := range map[string]string{
		`{"output": 1, "offset": 2999}`:       "2999\t2999\n3000\t3000\n",
		`{"output": 1}`:                       "read on with offset 1501]",
		`{"output": 2, "pattern": "g1234 "}`:  "1234\t--- PASS: TestErrorHandling1234 (0.00s)\n<nil>",
		`{"output": 2, "pattern": "("}`:       "correct the pattern",
		`{"output": 5}`:                       "there is no output 5",
		`{"output": 2, "pattern": "nothing"}`: "[it has 3001 lines]",
	} {
		if got := read(arguments); !strings.Contains(got, want) {
			t.Errorf("%s gave %.200q, without %q", arguments, got, want)
		}
	}
}

func TestAFailureIsShownWhereverItStands(t *testing.T) {
	for noise, failure := range map[string]string{
		"--- PASS: TestFine%d (0.00s)":                  "    cart_test.go:12: the total is 3\n--- FAIL: TestTotal (0.00s)\n",
		"log: error: connection %d was closed":          "--- FAIL: TestTotal (0.00s)\n    cart_test.go:12: the total is 3\n",
		"tests/test_a.py::test_%d PASSED":               "    def test_total():\n>       assert total() == 4\nE       assert 3 == 4\n",
		"  ✓ adds item %d":                              "  ● cart › total\n\n    Expected: 4\n    Received: 3\n",
		"test cart::fine_%d ... ok":                     "thread 'total' panicked at src/cart.rs:9:5:\n  left: 3\n right: 4\n",
		"compiling unit %d":                             "src/cart.c:9:5: error: use of undeclared identifier 'sum'\n    return sum;\n",
		"--- PASS: TestLinted%d (0.00s)":                "ci.sh: line 3: golint: command not found\n",
		"%d":                                            "npm ERR! Lifecycle script test\n",
		"Files want/%d and got are identical":           "Files want/x and got/x differ\n",
		"    x_test.go:6: got expected error: input %d": "    x_test.go:7: status = 500, want 400\n",
		"ok %d - fine":                                  "not ok 1501 - total\n  found: 3\n",
	} {
		got := new(Outputs).Shorten(repeated(noise, 1, 1500)+failure+repeated(noise, 1501, 3000), true)
		if len(got) > failingRoom+200 || !strings.Contains(got, failure) {
			t.Errorf("%d bytes among %q:\n%s", len(got), noise, got)
		}
	}
}

func TestAFailureIsShownFromTheMiddleOfALongLine(t *testing.T) {
	passes := strings.Repeat(`{"outcome": "PASSED"}, `, 400)
	if got := new(Outputs).Shorten(passes+`{"outcome": "FAILED"}, `+passes, true); !strings.Contains(got, "FAILED") {
		t.Errorf("got %s", got)
	}
}
