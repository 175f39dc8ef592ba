package agent

import "ultraplan/plan/sys/disk"

// Record saves the enforced settings under name in ConfigDir, unless either is
// empty. Whatever had that name is replaced and never followed, since a bundle
// folder may come from anyone.
func (s Spec) Record(name string, settings []byte) error {
	if s.ConfigDir == "" || name == "" {
		return nil
	}
	return disk.At(s.ConfigDir).Write(name, settings)
}
