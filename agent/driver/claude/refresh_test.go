package claude_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
)

// slowIssuer is a proxy behind which every host is a service that takes four seconds to renew a token.
func slowIssuer(t *testing.T) (proxy string) {
	issuer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/oauth/token" {
			http.NotFound(w, r)
			return
		}
		time.Sleep(4 * time.Second)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "renewed", "refresh_token": "second", "expires_in": 28800, "scope": "user:inference"}`)
	}))
	t.Cleanup(issuer.Close)
	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", issuer.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(near, far) //nolint:errcheck // either side may hang up
		_, _ = io.Copy(far, near)
	}))
	t.Cleanup(tunnel.Close)
	return tunnel.URL
}

// A refresh token works once, so a process that ends before it has saved the next one logs the user out.
func TestAProbeOutlastsTheRenewalOfALogin(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("the stored login is in the Keychain there")
	}
	t.Parallel()
	for _, folder := range []string{".claude", "vault"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			user := agenttest.Claude(t, agenttest.NewAPI(t)).With("ANTHROPIC_API_KEY=", "HTTPS_PROXY="+slowIssuer(t), "NODE_TLS_REJECT_UNAUTHORIZED=0")
			if folder != ".claude" {
				user = user.With("CLAUDE_SECURESTORAGE_CONFIG_DIR=" + filepath.Join(user.Home, folder))
			}
			user.WriteFile(folder+"/.credentials.json", `{"claudeAiOauth": {"accessToken": "stale", "refreshToken": "first",
				"expiresAt": 1000, "scopes": ["user:inference"], "subscriptionType": "max"}}`)
			health := user.Agent().Probe(t.Context(), agent.Spec{})
			saved, err := os.ReadFile(filepath.Join(user.Home, folder, ".credentials.json"))
			if err != nil || health.Problem != "" || !strings.Contains(string(saved), `"second"`) {
				t.Errorf("%+v left %s, %v", health, saved, err)
			}
		})
	}
}

func TestTheUsersCacheLifetimeApplies(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t)
	user := agenttest.Claude(t, api)
	user.WriteFile(".claude/settings.json", `{"promptCacheTtl": "1h"}`)
	if failure := oneTurn(t, user.Agent(), agent.Spec{}); failure != nil || !strings.Contains(api.Requests()[0].Raw, `"ttl":"1h"`) {
		t.Errorf("no request asked for an hour: %v", failure)
	}
}
