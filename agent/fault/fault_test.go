package fault

import (
	"strings"
	"testing"
)

func TestAKeyThatAServiceQuotesIsNotRepeated(t *testing.T) {
	t.Setenv("GATEWAY_API_KEY", "planted-key-1")
	said := Program{}.BadKey("401 Incorrect key: planted-key-1 or planted0in0config, at https://me:planted-2@gateway/v1").Message
	if strings.Contains(said, "planted") || !strings.Contains(said, "401 Incorrect key") {
		t.Errorf("it says %q", said)
	}
}

func TestEachMajorVersionHasItsOwnOldest(t *testing.T) {
	program := Program{Oldest: "1.5.0", OldestOfNewest: "2.1.0", Newest: "2.2.0"}
	said := program.BlameVersion(program.Crashed("exit status 1"), func() string { return "2.0.3" }).Error()
	if !strings.Contains(said, "(it is 2.0.3); 2.1.0 or later") || program.CheckVersion("1.9.0") != nil {
		t.Errorf("it says %q, and of version 1 %v", said, program.CheckVersion("1.9.0"))
	}
}
