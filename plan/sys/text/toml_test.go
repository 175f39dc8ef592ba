package text

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestAFaultInTOMLIsNamedPlainly(t *testing.T) {
	for source, says := range map[string]string{
		"\nmodel\u00a0= 'x'": "no-break", "\nmodel =\u00a0'x'": "no-break", "\n\u00a0model = 'x'": "no-break",
		"\nmodel = “x”": "“ (U+201C)", "\nmodel = 3": "another kind of value", "\nmodel 'x'": "expected",
	} {
		var into struct{ Model string }
		if line, cause := TOMLFault(source, toml.Unmarshal([]byte(source), &into)); line != 2 || !strings.Contains(cause, says) {
			t.Errorf("%q: line %d: %s", source, line, cause)
		}
	}
}
