package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const manEnding = `.SH EXIT STATUS
.TP
.B 0
Success.
.TP
.B 1
A failure, or findings.
.TP
.B 2
Wrong usage or unreadable input.
.TP
.B 130
Interrupted.
.SH FILES
.TP
.I .ultraplan/
The plan, its notes, its bundle and earlier plans, at the root of the repository.
.TP
.I ~/.local/state/ultraplan/
Your own record of what you approved. XDG_STATE_HOME moves it.
`

// manPage is one page for the whole tree of commands, made from their help.
func manPage(root *cobra.Command, version, date string) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH ULTRAPLAN 1 %s %q \"User Commands\"\n.nh\n.ad l\n", date, "ultraplan "+version)
	fmt.Fprintf(&page, ".SH NAME\nultraplan \\- %s\n", roff(root.Short))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n.B %s\n.br\n.B ultraplan COMMAND [flags]\n", roff(root.UseLine()))
	page.WriteString(".SH DESCRIPTION\n" + paragraphs(cmp.Or(root.Long, root.Short)) + examples(root))
	page.WriteString(".SH OPTIONS\n" + options(root.LocalNonPersistentFlags()))
	page.WriteString(".SS For every command\n" + options(root.PersistentFlags()))
	page.WriteString(".SH COMMANDS\n")
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			page.WriteString(".SS " + roff(root.Name()+" "+cmd.Use) + "\n" + paragraphs(cmp.Or(cmd.Long, cmd.Short)))
			page.WriteString(options(cmd.LocalFlags()) + examples(cmd))
		}
	}
	return page.String() + manEnding
}

// paragraphs lets prose be filled, and keeps the layout of a block with indented lines.
func paragraphs(help string) string {
	var out strings.Builder
	for block := range strings.SplitSeq(strings.Trim(help, "\n"), "\n\n") {
		if strings.Contains("\n"+block, "\n ") {
			out.WriteString(".PP\n.nf\n" + roff(block) + "\n.fi\n")
		} else {
			out.WriteString(".PP\n" + roff(block) + "\n")
		}
	}
	return out.String()
}

func examples(cmd *cobra.Command) string {
	if cmd.Example == "" {
		return ""
	}
	return ".PP\nExamples:\n" + paragraphs(cmd.Example)
}

func options(flags *pflag.FlagSet) string {
	var out strings.Builder
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		switch {
		case value == "":
		case flag.NoOptDefVal != "":
			names += "[=" + value + "]"
		default:
			names += " " + value
		}
		out.WriteString(".TP\n.B " + roff(names) + "\n" + roff(usage) + "\n")
	})
	return out.String()
}

var roffSpecials = strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "'", `\(aq`, "`", `\(ga`, "\n.", "\n\\&.")

// roff keeps text from being read as requests, and its hyphens and quotes fit to paste.
func roff(s string) string { return roffSpecials.Replace("\n" + s)[1:] }
