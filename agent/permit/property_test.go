package permit

import (
	"fmt"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"ultraplan/agent"
	"ultraplan/bundle/grant"
)

// Shell constructs that run the command put in place of %s.
var constructs = []string{
	"make && %s", "%s || make", "make; %s", "make | { %s; }", "( %s )", "make\n%s", "make $( %s )", `make "$( %s )"`, "make <( %s )",
	"a=$( %s ) make", "if %s; then make; fi", "if make; then :; else %s; fi", "until %s; do make; done", "for a in b; do %s; done",
	"case a in b) %s;; esac", "make ${a:-$( %s )}", "make <<< $( %s )", "make > /dev/null$( %s )", "[[ $( %s ) ]]", "time { %s; }", "export CI=$( %s )",
}

var handOvers = []string{"sh -c %s", "eval %s", "env A=1 bash -ec %s", "sudo nice sh -c %s", "trap %s EXIT"}

func bury(t *rapid.T, command string, forms []string, most int) string {
	for _, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 0, most).Draw(t, "forms") {
		if strings.Contains(strings.Join(handOvers, "\n"), form) {
			command = "'" + strings.ReplaceAll(command, "'", `'\''`) + "'"
		}
		command = fmt.Sprintf(form, command)
	}
	return command
}

func TestNoConstructHidesACommand(t *testing.T) {
	at := sample(t)
	narrow := NewPolicy(agent.Rules{Allow: []string{"Bash(make:*)"}}, at)
	wide := NewPolicy(agent.Rules{Allow: []string{"Bash"}, Deny: []string{"Bash(rm:*)"}}, at)
	rapid.Check(t, func(t *rapid.T) {
		unruled := bury(t, rapid.SampledFrom([]string{"touch x", "make > x", "cat .env"}).Draw(t, "unruled"), constructs, 6)
		if got := narrow.Judge(shell(unruled)); got.Effect != Ask {
			t.Fatalf("%q: %+v", unruled, got)
		}
		denied := rapid.SampledFrom([]string{"rm x", "/bin/rm x", `"r"\m x`, "xargs rm"}).Draw(t, "denied")
		denied = bury(t, bury(t, bury(t, denied, constructs, 3), handOvers, 2), constructs, 3)
		if got := wide.Judge(shell(denied)); got.Effect != Deny {
			t.Fatalf("%q: %+v", denied, got)
		}
	})
}

func TestQuotedTextIsNoCommand(t *testing.T) {
	policy := NewPolicy(agent.Rules{Allow: []string{"Bash(make:*)"}, Deny: []string{"Bash(rm:*)"}}, sample(t))
	rapid.Check(t, func(t *rapid.T) {
		quoted, err := syntax.Quote(bury(t, "rm x", constructs, 4), syntax.LangBash)
		if got := policy.Judge(shell("make " + quoted)); err != nil || got.Effect != Allow {
			t.Fatalf("%s: %+v, %v", quoted, got, err)
		}
	})
}

func TestEditRuleAllowsItsFileAlone(t *testing.T) {
	at := sample(t)
	name := rapid.StringOfN(rapid.RuneFrom([]rune(`ab[]*\(){},$+! é`)), 1, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		file, other := at.Root+"/"+name.Draw(t, "folder")+"/x"+name.Draw(t, "file"), at.Root+"/"+name.Draw(t, "other")+"/xa"
		policy := NewPolicy(agent.Rules{Allow: []string{grant.EditRule(file)}}, at)
		for _, path := range []string{file, other} {
			if got := policy.Judge(agent.Call{Tool: "Edit", Path: path}); (got.Effect == Allow) != (path == file) {
				t.Fatalf("%s on %s: %+v", grant.EditRule(file), path, got)
			}
		}
	})
}

// FuzzJudge holds for any rule and command: nothing panics, a rule is written back
// as it was, a further deny rule never loosens, and what is suggested is enough.
func FuzzJudge(f *testing.F) {
	for _, form := range append(constructs, handOvers...) {
		f.Add("Bash(git * -n:*)", fmt.Sprintf(form, "git"))
	}
	f.Add("Edit(src/[a]*)", "cd src && cp -t deep a.go > {a,b}* 2>&1 <<E\n$x\nE")
	f.Add("Read(~/**)", `find . -exec grep -r ~/x {} \; | xargs -I{} timeout 1 env -S 'A=1 b'`)
	at := sample(f)
	f.Fuzz(func(t *testing.T, written, command string) {
		if rule, err := grant.ParseRule(written); err == nil {
			if fault, _ := rule.Repair(); rule.String() != written || rule.Explain() == "" || (fault != "" && rule.Covers(rule)) {
				t.Fatalf("%#v", rule)
			}
		}
		rules := agent.Rules{Allow: []string{"Bash(make:*)", written}}
		policy := NewPolicy(rules, at)
		before := policy.Judge(shell(command))
		rules.Deny = []string{written}
		if after := NewPolicy(rules, at).Judge(shell(command)); after.Effect < before.Effect {
			t.Fatalf("a deny rule made %+v of %+v", after, before)
		}
		policy.Add(before.Suggest...)
		if after := policy.Judge(shell(command)); before.Suggest != nil && after.Effect != Allow {
			t.Fatalf("with %q it is still %+v", before.Suggest, after)
		}
	})
}
