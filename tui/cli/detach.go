package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/process"
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/text"
)

// This file hands a plan to a process that has no terminal.

const (
	detachedName = "__detached"
	runningNote  = "It goes on with no terminal. 'ultraplan' shows it, and 'ultraplan stop' ends it."
	// started is all that a detached process prints if it has the plan. Anything else is why it has not.
	started = "started"
)

// handover is what a detached process reads from its input.
type handover struct {
	Dir      string
	Added    []string
	Settings workspace.Settings
	Opening  workspace.Opening
}

func newHandover(options workspace.Options, opening workspace.Opening) handover {
	r := options.Repo
	h := handover{Dir: filepath.Join(r.Root, r.Here), Added: r.Added, Settings: options.Settings, Opening: opening}
	h.Settings.AgentName = "none"
	if options.Agent != nil {
		h.Settings.AgentName = options.Agent.Name()
	}
	return h
}

// start starts the process, and waits until it has the plan, which must not be open.
func (h handover) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	cmd := exec.Command(self, detachedName)
	cmd.Stdin, cmd.SysProcAttr = bytes.NewReader(data), process.OwnSession()
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start a detached process: %w", err)
	}
	said, _ := bufio.NewReader(out).ReadString('\n') // an early end is told below
	said = strings.TrimSpace(said)
	if said == started {
		return cmd.Process.Release()
	}
	return errors.New(cmp.Or(said, fmt.Sprintf("the detached process ended at once (%v); run without --detach to see why", cmd.Wait())))
}

func (a *app) detach(options workspace.Options, opening workspace.Opening) error {
	if err := newHandover(options, opening).start(); err != nil {
		return err
	}
	a.progress(runningNote)
	return nil
}

type detachedCommand struct{ *app }

func newDetachedCommand(a *app) *cobra.Command {
	c := &detachedCommand{app: a}
	return &cobra.Command{
		Use: detachedName, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			holder := c.newHolder(cmd.Context())
			defer holder.close()
			holder.SetOutlives(true)
			holder.leaveScreen()
			if err := c.takeHandover(holder); err != nil {
				c.printf("%s\n", text.Line(err.Error()))
				return errReported
			}
			c.printf("%s\n", started)
			holder.linger()
			return nil
		},
	}
}

func (c *detachedCommand) takeHandover(holder *holder) error {
	var given handover
	if err := json.NewDecoder(c.stdin).Decode(&given); err != nil {
		return err
	}
	if err := os.Chdir(given.Dir); err != nil {
		return err
	}
	c.settings = given.Settings
	options, err := c.optionsHere(given.Added...)
	if err != nil {
		return err
	}
	if options, err = options.WithAccepted(); err != nil {
		return err
	}
	_, err = holder.Enter(options, given.Opening)
	return err
}
