package bundle

import (
	"errors"
	"io/fs"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/driver"
	"ultraplan/plan/sys/disk"
)

func TestAFolderIsNotVacantIfAnExecutionWouldReplaceAFile(t *testing.T) {
	for _, test := range []struct {
		files []string
		taken bool
	}{
		{[]string{"settings.json"}, true},
		{[]string{"opencode.json"}, true},
		{[]string{"opencode.json", ".git/HEAD"}, false},
		{[]string{"preflight-settings.json"}, false},
	} {
		folder := disk.At(t.TempDir())
		for _, name := range test.files {
			if err := folder.Write(name, []byte("mine")); err != nil {
				t.Fatal(err)
			}
		}
		if err := Vacant(folder, driver.RecordNames(folder.Path(""), agent.Execute)...); errors.Is(err, fs.ErrExist) != test.taken {
			t.Errorf("%v gave %v", test.files, err)
		}
	}
}
