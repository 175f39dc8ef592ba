package process

import "golang.org/x/sys/unix"

// adoptOrphans can do nothing on macOS, where orphans always go to launchd.
func adoptOrphans() bool { return false }

// parents maps each process to its parent.
func parents() map[int]int {
	table := map[int]int{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range all {
		table[int(p.Proc.P_pid)] = int(p.Eproc.Ppid)
	}
	return table
}
