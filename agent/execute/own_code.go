package execute

import (
	"fmt"
	"os"

	"ultraplan/agent/environ"
	"ultraplan/agent/ready"
	"ultraplan/agent/verify"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// checkouts are the working tree and, if that is a linked worktree, the one that it came from.
func (c *core) checkouts() ready.Checkouts {
	both := ready.Checkouts{Tree: c.repo.Root, Origin: repo.Identity(c.repo.Root), Home: environ.Env(os.Environ()).Home()}
	if branching := c.journal.State().Branching; branching != nil {
		both.Origin = branching.Origin
	}
	return both
}

// checkOwnCode refuses a verification that would test another checkout's code. In the sandbox, which hides that code, it could only fail.
func (c *core) checkOwnCode(sandboxed bool) error {
	checkouts := c.checkouts()
	if checkouts.Tree == checkouts.Origin {
		return nil
	}
	texts := verify.RouteIn(c.repo.Root, c.plan.commands...).Texts
	if path := checkouts.Named(texts); path != "" {
		return errBorrowed("it leads to "+text.Line(path), "make that path relative in the worktree's script, setting or link that has it, or in its plan, which you then approve")
	}
	if folder := checkouts.Editable(texts, os.Environ()); folder != "" && !sandboxed {
		return errBorrowed("Python has that installed as editable", "add "+text.Line(folder)+" to the verification's own PYTHONPATH")
	}
	return nil
}

func errBorrowed(how, cure string) error {
	return fmt.Errorf("the verification tests the main checkout's code and not this worktree's, as %s; %s, and go on", how, cure)
}
