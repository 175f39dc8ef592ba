package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// Notices are inotify's. The kernel queues one before the change returns, so that reading the
// queue to its end misses nothing; a library that reads it in the background cannot promise that.
// There is none for a write through a memory map that stays open, or through a hard link in another folder.
type Notices struct {
	queue   int
	events  uint32
	folders map[int32]string
	most    int // a quarter of the user's allowance, which their editor needs too
}

// localSystems are the file systems that only this kernel changes. The last is ZFS.
var localSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC,
	unix.OVERLAYFS_SUPER_MAGIC, 0x2fc12fc1,
}

// NewNotices follows no folder yet. It must be closed.
func NewNotices(of Subject) *Notices {
	queue, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // with none, no folder can be followed
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowance, _ := strconv.Atoi(string(bytes.TrimSpace(setting)))
	n := &Notices{queue: queue, folders: map[int32]string{}, most: allowance / 4}
	n.events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF
	if of == Contents {
		n.events |= unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB
	}
	return n
}

// Follow reports whether each change in a folder will be noticed from now on.
func (n *Notices) Follow(dir string) bool {
	var system unix.Statfs_t
	if len(n.folders) >= n.most || unix.Statfs(dir, &system) != nil || !slices.Contains(localSystems, uint32(system.Type)) {
		return false
	}
	id, err := unix.InotifyAddWatch(n.queue, dir, n.events|unix.IN_ATTRIB|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if err == nil {
		n.folders[int32(id)] = dir
	}
	return err == nil
}

// Take gives the changes since it was last called. complete is false if some were lost.
func (n *Notices) Take() (changes FolderChanges, complete bool) {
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
			complete = complete && event.Mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) == 0
			n.note(&changes, event, string(bytes.TrimRight(name, "\x00")))
		}
	}
	return changes, complete
}

func (n *Notices) note(changes *FolderChanges, event unix.InotifyEvent, name string) {
	dir := n.folders[event.Wd]
	if name == "" || event.Mask&unix.IN_ISDIR != 0 {
		changes.Replaced = append(changes.Replaced, filepath.Join(dir, name))
	}
	if event.Mask&n.events != 0 {
		changes.Changed = append(changes.Changed, dir)
	}
	if event.Mask&unix.IN_IGNORED != 0 {
		delete(n.folders, event.Wd)
	}
}

// Close ends all notices. No folder can be followed after it.
func (n *Notices) Close() {
	unix.Close(n.queue)
	n.queue, n.most = -1, 0
}
