package agent

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRecordFollowsNoSymlink(t *testing.T) {
	spec := Spec{ConfigDir: t.TempDir()}
	target, record := filepath.Join(t.TempDir(), "target"), filepath.Join(spec.ConfigDir, "settings.json")
	if err := os.Symlink(target, record); err != nil {
		t.Fatal(err)
	}
	if err := spec.Record("settings.json", []byte("{}")); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(target); err == nil {
		t.Error("the link's target was written")
	}
	if data, _ := os.ReadFile(record); string(data) != "{}" {
		t.Errorf("the record holds %q", data)
	}
}
