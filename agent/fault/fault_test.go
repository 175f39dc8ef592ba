package fault

import (
	"strings"
	"testing"
)

func TestAKeyThatAServiceQuotesIsNotRepeated(t *testing.T) {
	t.Setenv("GATEWAY_API_KEY", "planted-key-1")
	said := Program{}.BadKey("401 Incorrect key: planted-key-1, at https://me:planted-2@gateway/v1").Message
	if strings.Contains(said, "planted") || !strings.Contains(said, "401 Incorrect key") {
		t.Errorf("it says %q", said)
	}
}
