package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// notices are inotify's. The kernel queues one before the change returns, so that reading the
// queue to its end misses nothing; a library that reads it in the background cannot promise that.
type notices struct {
	queue   int
	folders map[int32]string
	most    int // half of the user's allowance, which their editor needs too
}

// localSystems are the file systems that only this kernel changes. The last is ZFS.
var localSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC,
	unix.OVERLAYFS_SUPER_MAGIC, 0x2fc12fc1,
}

func newNotices() *notices {
	queue, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // with none, no folder can be followed
	allowance, _ := strconv.Atoi(sysctl("fs.inotify.max_user_watches"))
	return &notices{queue: queue, folders: map[int32]string{}, most: allowance / 2}
}

// follow reports whether each change to a folder's entries will be noticed from now on.
func (n *notices) follow(dir string) bool {
	var system unix.Statfs_t
	if len(n.folders) >= n.most || unix.Statfs(dir, &system) != nil || !slices.Contains(localSystems, uint32(system.Type)) {
		return false
	}
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF
	id, err := unix.InotifyAddWatch(n.queue, dir, events|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if err == nil {
		n.folders[int32(id)] = dir
	}
	return err == nil
}

// take gives the changes since it was last called. complete is false if some were lost.
func (n *notices) take() (changes folderChanges, complete bool) {
	complete = true
	buffer := make([]byte, 16<<10)
	for len(n.folders) > 0 {
		size, err := unix.Read(n.queue, buffer)
		if err != nil {
			return changes, complete && errors.Is(err, unix.EAGAIN)
		}
		for rest := buffer[:size]; len(rest) > 0; {
			var event unix.InotifyEvent
			_, _ = binary.Decode(rest, binary.NativeEndian, &event) // the kernel gives whole events
			name := rest[unix.SizeofInotifyEvent:][:event.Len]
			rest = rest[unix.SizeofInotifyEvent+len(name):]
			complete = complete && event.Mask&unix.IN_Q_OVERFLOW == 0
			n.note(&changes, event, string(bytes.TrimRight(name, "\x00")))
		}
	}
	return changes, complete
}

func (n *notices) note(changes *folderChanges, event unix.InotifyEvent, name string) {
	dir := n.folders[event.Wd]
	if name == "" || event.Mask&unix.IN_ISDIR != 0 {
		changes.replaced = append(changes.replaced, filepath.Join(dir, name))
	}
	if event.Mask&unix.IN_ATTRIB == 0 {
		changes.changed = append(changes.changed, dir)
	}
	if event.Mask&unix.IN_IGNORED != 0 {
		delete(n.folders, event.Wd)
	}
}

func (n *notices) close() {
	unix.Close(n.queue)
	n.queue, n.most = -1, 0
}
