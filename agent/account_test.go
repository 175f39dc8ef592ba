package agent

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestAProjectSettingShowsAllButSecrets(t *testing.T) {
	var values map[string]json.RawMessage
	err := json.Unmarshal([]byte(`{"awsCredentialExport": "./run.sh", "env": {"A_URL": "https://me:pw@one.example/",
		"B_URL": "https://two.example#@one.example", "API_KEY": "sk-1"}, "options": {"apiKey": "x{file:~/key}"}}`), &values)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		`awsCredentialExport = "./run.sh"`, `env.API_KEY = (hidden)`, `env.A_URL = "https://…@one.example/"`,
		`env.B_URL = "https://two.example#@one.example"`, `options.apiKey = {file:~/key} (hidden)`,
	}
	if got := NewProjectSetting("/a", values).Lines; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
