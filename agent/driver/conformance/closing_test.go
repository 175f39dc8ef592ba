package conformance

import (
	"context"
	"math"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/journal"
)

func testClosing(t *testing.T, b bench, a agent.Agent) {
	closing := agent.NewTool("close", "Close.", func(ctx context.Context, _ struct{}) (string, error) {
		agent.EndTurn(ctx)
		return "it is closed", nil
	})
	dir, j := folder(t, map[string]string{"a.txt": "the file's text"}), journal.Unsaved(t.Context())
	log := conversation.NewLog(conversation.LogOptions{Limit: 99, Subject: func(agent.Call) (string, bool) { return "", true }, OnChange: func() {}})
	options := conversation.Options{
		Agent: a, Spec: agent.Spec{Dir: dir, Tools: []agent.Tool{closing}},
		Lane: "lane", Meter: conversation.NewMeter(j, conversation.Budget{}), Log: log,
		Resumes: true,
	}
	options.OnStart = func(id string, _ agent.Account) error {
		options.Spec.Resume = id
		return nil
	}
	talk := conversation.New(t.Context(), options)
	defer talk.Close()
	run := func(message string, requests int, answers ...rule) string {
		t.Helper()
		before := len(b.api.Requests())
		b.api.Add(answers...)
		words, err := talk.Run(t.Context(), conversation.Turn{Message: func(bool) (string, error) { return message, nil }})
		if made := len(b.api.Requests()) - before; err != nil || made != requests {
			t.Fatalf("%s: %d requests, want %d; %v", message, made, requests, err)
		}
		return words
	}
	spent := func() float64 { return price(j.State().Usage().USD, j.State().Usage().Tokens) }
	closes := use("close", args{})

	earlier := len(b.api.Requests())
	run("a plain turn", 1)
	perRequest := spent()
	holds(t, run("a closed turn", 1, rule{Text: "My last words.", Calls: []call{read(dir + "/a.txt"), closes}}), "My last words.")
	run("a turn with a failure", 2, rule{Calls: []call{read(dir + "/none.txt"), closes}})
	next := b.api.WaitFor(t, "a turn with a failure")
	holds(t, next.Tail, "the file's text", "it is closed", "a turn with a failure")
	lacks(t, next.Body, "nterrupted", "aborted", "Execution stopped")
	run("a failure that is mended", 2, rule{Calls: []call{read(dir + "/none.txt")}}, rule{Calls: []call{closes}})

	talk.Close()
	talk = conversation.New(t.Context(), options)
	run("a resumed turn that is closed", 1, rule{Calls: []call{closes}})
	talk.Close()
	if requests := len(b.api.Requests()) - earlier; requests != 7 || math.Abs(spent()-7*perRequest) > 1e-9 {
		t.Errorf("%d requests cost %v, and one %v", requests, spent(), perRequest)
	}
}
