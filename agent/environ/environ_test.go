package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWithoutSecrets(t *testing.T) {
	kept := strings.Fields(`PATH PWD OLDPWD GOFLAGS GOPRIVATE PYTHONPATH DATABASE_URL SSH_AUTH_SOCK GIT_AUTHOR_NAME GIT_CONFIG_KEY_0
		TOKENIZERS_PARALLELISM MAX_THINKING_TOKENS KEYBOARD COMPASS AWS_REGION NPM_TOKEN`)
	dropped := strings.Fields(`ANTHROPIC_API_KEY GITHUB_TOKEN GH_PAT AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID PGPASSWORD MYSQL_PWD DB_PASS
		GOOGLE_APPLICATION_CREDENTIALS npm_config__authToken STRIPE_KEY_LIVE SENTRY_DSN client_secret`)
	var env []string
	for _, name := range slices.Concat(dropped, kept) {
		env = append(env, name+"=a=b")
	}
	if got := WithoutSecrets(env, []string{"NPM_TOKEN"}).Names(); !slices.Equal(got, kept) {
		t.Errorf("kept %v", got)
	}
	if WithoutSecrets([]string{"TOKEN=x"}, nil) == nil {
		t.Error("nil would give a command this process's whole environment")
	}
}

func TestDirectLoopback(t *testing.T) {
	for given, want := range map[string]string{
		"":                                  "127.0.0.1,localhost",
		"NO_PROXY=a,localhost no_proxy=b,a": "b,a,localhost,127.0.0.1",
		"NO_PROXY=*":                        "*",
	} {
		if got := Env(strings.Fields(given)).DirectLoopback(); got.Get("NO_PROXY") != want || got.Get("no_proxy") != want || len(got) != 2 {
			t.Errorf("%q gave %v", given, got)
		}
	}
}

func TestNothingIsFoundInTheWorkingFolder(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("claude", nil, 0o755); err != nil {
		t.Fatal(err)
	}
	relative := Env{"PATH=.::/nowhere", "HOME=."}
	if relative.LookPath("claude") != "" || relative.Minimal().Get("PATH") != "/nowhere" || !filepath.IsAbs(relative.Folder("UNSET", ".claude")) {
		t.Error("a relative path was trusted")
	}
	if got := relative.With("PATH=" + dir).LookPath("claude"); got != filepath.Join(dir, "claude") {
		t.Errorf("found %q", got)
	}
}
