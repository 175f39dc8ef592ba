package agenttest

import (
	"errors"
	"os"
	"testing"
)

// Lacks skips a test for something that this machine does not have. In CI it fails the test.
func Lacks(t testing.TB, what error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// NeedOwnNetwork goes on only in the network namespace that Main or Offline made.
func NeedOwnNetwork(t testing.TB) {
	t.Helper()
	if os.Getenv(offline) == "" {
		Lacks(t, errors.New("the tests could not make a network namespace"))
	}
}
