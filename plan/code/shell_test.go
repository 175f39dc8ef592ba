package code

import (
	"strings"
	"testing"
)

func TestCommandLooksThroughLaunchers(t *testing.T) {
	for _, c := range []struct {
		call string
		most Change
		want string
	}{
		{"env A=1 /usr/bin/time make test", Nothing, "make test"},
		{"env -C web make test", Surroundings, "env -C web make test"},
		{"env -C web make test", Anything, "make test"},
		{"uv run pytest", Nothing, "uv run pytest"},
		{"timeout -k 5 60 uv -q run --frozen pytest -x", Surroundings, "pytest -x"},
		{"mise exec node@20 -- npm test -- -u", Surroundings, "npm test -- -u"},
		{"mise exec -- npm test -- -u", Surroundings, "npm test -- -u"},
		{"uv sync", Anything, "uv sync"},
		{"watch -n 1 npm test", Surroundings, "watch -n 1 npm test"},
		{"xargs -n 1 -- rm", Anything, "rm"},
		{"dotenv -e .env -- cross-env A=1 jest", Anything, "jest"},
		{"command -v make", Anything, "command -v make"},
		{"timeout -k", Anything, ""},
		{"", Anything, ""},
	} {
		if got, _ := Command(strings.Fields(c.call), c.most); strings.Join(got, " ") != c.want {
			t.Errorf("%q at %d runs %q, want %q", c.call, c.most, got, c.want)
		}
	}
}
