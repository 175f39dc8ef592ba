package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// personalVariables name folders that belong to the home wherever they are.
var personalVariables = strings.Fields(`XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR TMPDIR
	CLAUDE_CONFIG_DIR CODEX_HOME GNUPGHOME`)

// builder puts a box's fixed view together. It keeps the first error.
type builder struct {
	*Box
	view view
	// mounts means that the launcher can put a folder of ours in another's place. Otherwise a variable must lead to it.
	mounts bool
	err    error
}

// layOut sets the box's fixed view and its variables.
func (b *Box) layOut(git repo.Layout) error {
	if err := b.scratch.share(); err != nil {
		return err
	}
	build := &builder{Box: b, view: view{}, mounts: b.Abilities().Launcher == Bubblewrap}
	build.hidePersonal()
	build.hide(otherCheckouts(git)...)
	build.addTree(git)
	build.addShared()
	build.addCaches()
	build.addToolchains()
	build.addRegistries()
	build.linkCacheFolder()
	for _, path := range b.spec.Readable {
		build.show(path)
	}
	// Wherever /etc's links lead, /run may be among the places, as on NixOS and with systemd-resolved.
	for _, path := range []string{"/run/current-system", "/run/opengl-driver", "/etc/resolv.conf"} {
		build.show(path)
	}
	build.show(b.self)
	b.fixed = build.view
	return build.err
}

// addShared shows what the box and its first processes tell each other, and leads commands to their temporary folder.
func (b *builder) addShared() {
	b.view.put(b.scratch.shared(ordersFolder), mount{access: readOnly})
	b.view.put(b.scratch.shared(openFolder), mount{access: readOnly})
	b.view.put(b.scratch.shared(servedFolder), mount{access: writable})
	temporary := "/tmp"
	if !b.mounts {
		temporary = b.scratch.shared(temporaryFolder)
		b.view.put(temporary, mount{access: writable})
	}
	b.set("TMPDIR", temporary)
	if b.Abilities().SharesLoopback {
		// Seatbelt takes no IPv6 socket for the loopback, and the JVM does not read TMPDIR.
		b.set("JAVA_TOOL_OPTIONS", b.spec.Env.Get("JAVA_TOOL_OPTIONS")+" -Djava.net.preferIPv4Stack=true -Djava.io.tmpdir="+temporary)
	}
}

func (b *builder) set(variable, value string) { b.variables = append(b.variables, variable+"="+value) }

func (b *builder) hidePersonal() {
	for _, dir := range []string{"/tmp", "/var/tmp"} {
		b.makePrivate(dir)
	}
	places := []string{"/run", "/home", "/root", b.spec.Env.Home(), filepath.Dir(b.scratch.dir), b.scratch.shelf()}
	if account, err := user.Current(); err == nil && account.Uid != "0" && isPersonal(account.HomeDir) {
		places = append(places, account.HomeDir)
	}
	for _, name := range personalVariables {
		places = append(places, b.spec.Env.Get(name))
	}
	b.hide(places...)
	// The home exists, if empty, under each name that leads to it.
	if home := b.follow(b.spec.Env.Home()); home != "/" {
		b.view.put(home, mount{access: hidden})
	}
}

func (b *builder) hide(folders ...string) {
	for _, dir := range folders {
		resolved := disk.Resolve(dir)
		if filepath.IsAbs(dir) && resolved != "/" && disk.IsFolder(resolved) && b.view.shows(resolved) {
			b.view[resolved] = mount{access: hidden}
		}
	}
}

// systemFolders are those at the top of the disk that programs need.
var systemFolders = strings.Fields(`bin sbin lib lib32 lib64 libx32 usr etc opt var nix gnu snap sys proc dev
	System Library Applications private`)

// otherCheckouts lists the folders outside the home in which projects, and so their secret files, are kept: all at
// the top of the disk but the system's, and among the system's the main checkout and any with a .env in a usual place.
func otherCheckouts(git repo.Layout) []string {
	var folders []string
	top, _ := os.ReadDir("/") // what cannot be listed here cannot be found inside
	for _, entry := range top {
		if entry.IsDir() && !slices.Contains(systemFolders, entry.Name()) {
			folders = append(folders, "/"+entry.Name())
		}
	}
	folders = append(folders, "/var/www", git.Main)
	for _, shelf := range []string{"/opt", "/var/lib", "/usr/src", "/usr/local/src", filepath.Dir(git.Main)} {
		files, _ := fs.Glob(os.DirFS(shelf), "*/.env") // the pattern is well formed
		for _, file := range files {
			folders = append(folders, filepath.Join(shelf, filepath.Dir(file)))
		}
	}
	return folders
}

// isPersonal is false for the homes of system accounts, such as /bin and /usr/sbin.
func isPersonal(home string) bool {
	return !slices.ContainsFunc([]string{"/usr", "/bin", "/sbin", "/dev"}, func(dir string) bool { return within(dir, home) })
}

func (b *builder) addTree(git repo.Layout) {
	for _, dir := range slices.Concat([]string{git.Top}, git.Folders, b.spec.Added) {
		b.show(dir)
	}
	// A linked worktree, and so a copy of one, often borrows the dependencies that are installed in the main one.
	for _, name := range []string{"node_modules", ".venv", "venv"} {
		main := cmp.Or(git.Main, b.spec.Project)
		if dir := filepath.Join(main, name); main != git.Top && main != b.spec.Tree && disk.Resolve(dir) == dir {
			b.show(dir)
		}
	}
	if b.layered {
		b.makeLayered(b.spec.Tree)
	} else {
		b.view.put(b.spec.Tree, mount{access: writable})
	}
}

// show makes a file or folder readable under the name given, unless it would uncover
// a whole hidden place or a rule denies it. One that does not exist is left out.
func (b *builder) show(path string) {
	if !filepath.IsAbs(path) || !exists(path) {
		return
	}
	resolved := b.follow(path)
	if b.view.shows(resolved) || b.spec.Policy.Denies("Read", resolved) || b.holdsPersonal(resolved) {
		return
	}
	b.view.put(resolved, mount{access: readOnly})
	// What was mounted below it is now in sight anyway, and a link cannot be made twice.
	for inner, m := range b.view {
		if inner != resolved && within(resolved, inner) && (m.access == link || m.access == readOnly) {
			delete(b.view, inner)
		}
	}
}

// holdsPersonal reports whether a folder is the home, a private folder, or above one.
func (b *builder) holdsPersonal(dir string) bool {
	return within(dir, disk.Resolve(b.spec.Env.Home())) || dir == "/run" || b.view[dir].access == private
}

// follow gives where a path really leads, and recreates those links on the way that are out of sight.
func (b *builder) follow(path string) string { return disk.Follow(filepath.Clean(path), b.addLink) }

func (b *builder) addLink(path, target string) {
	switch outer, place := b.view.at(path); {
	case b.view.shows(path):
	case b.mounts && outer.access == private && place == filepath.Dir(path):
		// The folder outlasts each command, so bubblewrap would find the link there already.
		if err := os.Symlink(target, filepath.Join(outer.source, filepath.Base(path))); !errors.Is(err, os.ErrExist) {
			b.fail(err)
		}
	default:
		b.view.put(path, mount{access: link, source: target})
	}
}

// makePrivate puts an empty writable folder at a path, if the path exists or lies out of sight.
func (b *builder) makePrivate(path string) { b.replace(path, b.newFolder()) }

// replace puts a folder of ours at a path. A launcher without mounts only hides the path.
func (b *builder) replace(path, ours string) {
	resolved := b.follow(path)
	if b.view[resolved].access == private || (b.view.shows(resolved) && !disk.IsFolder(resolved)) {
		return
	}
	b.view.put(resolved, mount{access: private, source: ours})
}

func (b *builder) makeLayered(resolved string) {
	b.view.put(resolved, mount{access: layered, source: b.newFolder(), work: b.newFolder()})
}

func (b *builder) newFolder() string {
	dir, err := b.scratch.folder()
	b.fail(err)
	return dir
}

func (b *builder) fail(err error) { b.err = cmp.Or(b.err, err) }
