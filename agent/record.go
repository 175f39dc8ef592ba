package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Record saves the enforced settings under name in ConfigDir, if there is one.
// Whatever had that name is replaced and never followed, since a bundle folder
// may come from anyone.
func (s Spec) Record(name string, settings []byte) error {
	if s.ConfigDir == "" {
		return nil
	}
	file := filepath.Join(s.ConfigDir, name)
	if err := replace(file, settings); err != nil {
		return fmt.Errorf("writing %s: %w; check that the folder is writable", file, err)
	}
	return nil
}

func replace(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), ".settings-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := cmp.Or(err, temp.Chmod(0o644), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}
