package repo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
)

const (
	// plainArgument makes this executable a stand-in for git.
	plainArgument = "__git"
	// maxPlainOutput is large, since the output may go to a file or through a pipe.
	maxPlainOutput = 64 << 20
)

// ServesGit reports whether the stand-in knows a git command and all of its flags.
func ServesGit(args []string) bool {
	args = withoutPager(args)
	if len(args) == 0 {
		return false
	}
	allowed, known := grammars[args[0]]
	if end := slices.Index(args, "--"); end > 0 {
		args = args[:end]
	}
	_, _, err := allowed.split(args[1:])
	return known && err == nil
}

func withoutPager(args []string) []string {
	if len(args) > 0 && (args[0] == "--no-pager" || args[0] == "-P") {
		return args[1:]
	}
	return args
}

// GitStandIn gives the arguments that, between this executable's name and git's arguments, make
// it answer as Git does for its working folder, with the files of these absolute globs hidden.
func GitStandIn(hidden []string) []string {
	list, _ := json.Marshal(hidden) // strings always marshal
	return []string{plainArgument, string(list)}
}

// RunGitStandIn never returns if this process was started as that stand-in.
func RunGitStandIn() {
	if len(os.Args) < 3 || os.Args[1] != plainArgument {
		return
	}
	if err := answerPlainly(os.Args[2], withoutPager(os.Args[3:]), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "fatal:", err)
		syscall.Exit(128)
	}
	syscall.Exit(0)
}

func answerPlainly(hiddenList string, args []string, output io.Writer) error {
	var hidden []string
	if err := json.Unmarshal([]byte(hiddenList), &hidden); err != nil {
		return err
	}
	r, err := At(".")
	if err != nil {
		return err
	}
	r = r.Hiding(hidden)
	ctx := context.Background()
	req, err := parseRequest(ctx, r, args)
	if err != nil {
		return err
	}
	req.limit = maxPlainOutput
	out, err := req.answer(ctx)
	// Scripts take an empty short status for a clean tree.
	has := func(flags string) bool {
		return slices.ContainsFunc(strings.Fields(flags), func(flag string) bool { return slices.Contains(args, flag) })
	}
	if req.command == "status" && has("-s --short --porcelain --porcelain=v1") && !has("-b --branch") {
		_, out, _ = strings.Cut(out, "\n")
	}
	if out != "" {
		_, _ = io.WriteString(output, strings.TrimSuffix(out, "\n")+"\n") // a reader such as head may have left
	}
	return err
}
