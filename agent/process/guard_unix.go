//go:build linux || darwin

package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const lifelineFD = 3

// OwnSession starts a process so that neither it nor its children can reach the
// user's terminal or be reached by its signals.
func OwnSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// guard runs a program until it exits or the lifeline closes, ends all of its
// descendants, and gives its exit code.
func guard(argv []string) int {
	adopts := adoptOrphans()
	syscall.CloseOnExec(lifelineFD)
	leave := make(chan os.Signal, 1)
	signal.Notify(leave, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	// In a group of its own, the program cannot take the guard along with `kill 0`.
	child, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", argv[0], err)
		return 127
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		leave <- syscall.SIGHUP
	}()
	exited := make(chan int, 1)
	go reap(child, exited)
	select {
	case code := <-exited:
		// A sweep reads the whole table of processes, which would add milliseconds to every command.
		if !adopts || hasChildren() {
			sweep(child)
		}
		return code
	case <-leave:
		sweep(child)
		return signalled + int(syscall.SIGTERM)
	}
}

func hasChildren() bool {
	_, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	return !errors.Is(err, syscall.ECHILD)
}

// reap collects every child, adopted ones too, and reports the program's exit code.
func reap(child int, exited chan<- int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == child && status.Signaled():
			exited <- signalled + int(status.Signal())
		case pid == child:
			exited <- status.ExitStatus()
		}
	}
}

// sweep asks every descendant to end, and kills those that are left after a second.
// Where orphans cannot be adopted, the group and the first census still find most.
func sweep(group int) {
	family := map[int]bool{os.Getpid(): true}
	send := func(sig syscall.Signal) (anyLeft bool) {
		living := census(family)
		for _, pid := range append(living, -group) {
			_ = syscall.Kill(pid, sig) // it may have ended meanwhile
		}
		return len(living) > 0
	}
	const probe = syscall.Signal(0)
	start := time.Now()
	for sig := syscall.SIGTERM; send(sig) && time.Since(start) < 3*time.Second; time.Sleep(10 * time.Millisecond) {
		if sig = probe; time.Since(start) > time.Second {
			sig = syscall.SIGKILL
		}
	}
}

// census adds all descendants to family, and lists the living ones.
func census(family map[int]bool) (living []int) {
	parents := parents()
	for grew := true; grew; {
		grew = false
		for pid, parent := range parents {
			if family[parent] && !family[pid] {
				family[pid], grew = true, true
			}
		}
	}
	for pid := range parents {
		if family[pid] && pid != os.Getpid() {
			living = append(living, pid)
		}
	}
	return living
}
