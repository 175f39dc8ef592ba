package execute

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheEndOfABackgroundCommandIsToldOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all servers
		_, err := all.start(t.Context(), "make test", io.Discard, func(_ context.Context, output io.Writer) (exit, error) {
			<-time.After(2 * serverStart)
			_, err := io.WriteString(output, "3 tests fail")
			return exit{code: 3}, err
		})
		<-all.byText["make test"].done
		var told strings.Builder
		all.tellEnded(&told)
		all.tellEnded(&told)
		if want := "\n[Meanwhile `make test` has ended with exit code 3. It printed:]\n3 tests fail"; err != nil || told.String() != want {
			t.Errorf("got %q, %v", told.String(), err)
		}
	})
}
