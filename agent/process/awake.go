package process

import (
	"context"
	"os"
	"os/exec"
	"strconv"
)

// KeepAwake keeps a Mac from idle sleep whenever working holds, which it tests at each
// change. It returns when ctx ends, and at once on a system without caffeinate.
func KeepAwake(ctx context.Context, changes <-chan struct{}, working func() bool) {
	caffeinate, err := exec.LookPath("caffeinate")
	if err != nil {
		return
	}
	await := func(wanted bool) bool {
		for ctx.Err() == nil && working() != wanted {
			select {
			case <-changes:
			case <-ctx.Done():
			}
		}
		return ctx.Err() == nil
	}
	for await(true) {
		// With -w it ends with this process, even at kill -9.
		awake := exec.Command(caffeinate, "-i", "-w", strconv.Itoa(os.Getpid()))
		awake.SysProcAttr = OwnSession()
		if err := awake.Start(); err != nil {
			return
		}
		await(false)
		_ = awake.Process.Kill() // it may have ended already
		_ = awake.Wait()         // its end says nothing
	}
}
