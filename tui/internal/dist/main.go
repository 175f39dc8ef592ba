// Command dist writes the man page and the completions for the release archives,
// laid out as in a prefix's share folder:
//
//	go run ./tui/internal/dist FOLDER VERSION DATE
package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"

	"ultraplan/plan/sys/disk"
	"ultraplan/tui/cli"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 3 {
		return errors.New("give a folder, a version and a date, as in: dist share v1.0.0 2027-01-31")
	}
	share, root := disk.At(args[0]), cli.Commands()
	var bash, zsh, fish bytes.Buffer
	return cmp.Or(
		root.GenBashCompletionV2(&bash, true),
		root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true),
		share.Write("bash-completion/completions/ultraplan", bash.Bytes()),
		share.Write("zsh/site-functions/_ultraplan", zsh.Bytes()),
		share.Write("fish/vendor_completions.d/ultraplan.fish", fish.Bytes()),
		share.Write("man/man1/ultraplan.1", []byte(manPage(root, args[1], args[2]))),
	)
}
