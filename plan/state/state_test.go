package state

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"
)

// everyEvent has one event of each kind, with values drawn from few enough that they meet.
func everyEvent(random *rand.Rand) []Event {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	hash, lane, yes := pick("a", "b"), pick("explorer-1", "explorer-2", "designer-1"), random.IntN(2) == 0
	staff := Staffed{Size: "medium", Missions: []string{pick("x", "y")}, Perspectives: []string{"p"}}
	decision := Decision{
		Approaches: []Approach{{BranchID: lane}}, Evaluations: []Evaluation{{BranchID: lane}},
		Constraints: []string{hash}, Assumptions: []string{hash}, SuccessCriteria: []string{hash},
	}
	step := 1 + random.IntN(3)
	tree := Checkpoint{Tree: ContentID{byte(step)}}
	changes := []Change{{Path: hash, New: Version{ID: tree.Tree, Mode: 0o644}}}
	return []Event{
		ExecutionOpened{Plan: hash, Steps: []string{pick("x", "y"), "z"}, Revised: yes},
		StepStarted{Step: step},
		FixStarted{Step: step},
		FollowUpAdded{Step: step, Text: hash},
		DoneByHand{Step: step},
		StoppedShort{},
		Discarded{},
		StageBegan{Done: []string{hash}, Later: []string{lane}},
		StagesAdded{Titles: []string{hash, lane}, Next: yes},
		StagesEdited{Later: []string{hash}},
		TreeSeen{Tree: tree},
		WorktreeReadied{Tree: tree},
		CallsBegan{Step: step, From: tree, Edits: []string{hash}},
		CallsEnded{Step: step, Own: changes, Unsure: changes},
		Claimed{Files: []string{hash}},
		FilePicked{Path: hash, Pick: In},
		HeadMoved{Reason: hash},
		RedoBegan{Own: changes},
		UndoEnded{},
		CommitBegan{Parent: hash},
		CommitEnded{Commits: []Commit{{ID: hash}}, Whole: yes},
		TreeVerified{ID: hash},
		ExecutorTold{Text: hash, Comments: []string{hash}},
		ExecutorHeard{},
		CodeCommented{ID: hash, Body: pick("", "why")},
		FileSeen{Path: hash, Content: lane},
		CodeReviewed{Comments: []Comment{{ID: lane, Author: "reviewer"}}},
		StepEnded{Step: step, Done: yes},
		UndoBegan{Steps: []int{step}, Changes: Piece{Own: changes}},
		Refused{Step: step},
		Granted{Rules: []string{hash}},
		VerifiedBefore{},
		ProofEnded{Proof: ChangeProof{Status: Proved}, Caveats: []Caveat{{Kind: OldTestsFail}}},
		FixVetted{Accepted: []Caveat{{Kind: TestWeakened}}},
		Verified{Results: []Result{{ExitCode: random.IntN(2)}}},
		VerificationOutdated{},
		Reported{Hash: hash},
		Started{Task: "task", Quick: yes},
		FolderAdded{Path: hash},
		Identified{Model: hash},
		Referenced{Text: hash},
		Grounded{},
		Surveyed{Total: 1},
		Fingerprinted{},
		Compared{},
		Conversed{ID: hash},
		Spent{Lane: lane, USD: random.Float64()},
		Worked{Milliseconds: 5},
		Asked{Questions: []Question{{Question: hash}}},
		Answered{Answers: []Answer{{Text: hash}}},
		Told{Text: hash},
		Replied{Handled: random.IntN(4)},
		Briefed{Staff: staff},
		staff,
		Launched{},
		Found{Lane: lane},
		LaneEnded{Lane: lane, Status: LaneStatus(pick("done", "failed"))},
		LaneRetried{Lane: lane},
		Proposed{Lane: lane, Approach: Approach{BranchID: lane}},
		Chose{Chosen: lane, Message: pick("", "mine")},
		Imported{Decision: decision},
		Lost{},
		Branched{Branch: hash},
		Attached{Name: hash},
		ModelChosen{Role: Lead, Model: hash},
		Opened{Path: hash},
		NoChangeFound{Evidence: hash},
		NoChangeAccepted{},
		Revised{Hash: hash, Author: Author(pick("user", "lead", "program")), Replaces: yes},
		Looked{Revision: 1},
		Commented{Comments: []Comment{{ID: hash}}},
		Bounced{},
		Presented{},
		ChangeRequested{Text: hash},
		Deepened{Full: yes},
		Approved{Hash: hash, Review: yes, Overrule: random.IntN(4) == 0},
		ReviewRequested{},
		Reviewed{Hash: hash, Verdict: Verdict(pick("PASS", "FAIL", "PARTIAL", "NONE"))},
		Confirmed{Hash: "bundle"},
		ExecutionBegan{},
		VerificationWrote{Files: []string{hash}},
		ExecutionEnded{Hash: hash, Outcome: Outcome{Complete: yes}},
	}
}

func encoded(t *testing.T, value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAnyOrderOfEventsReplaysAndNeedsApproval(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	if drawn := len(everyEvent(random)); drawn != len(kindByType) {
		t.Fatalf("%d of %d kinds of event are drawn", drawn, len(kindByType))
	}
	reached := map[Phase]bool{}
	// Few runs get to the end, so more are made until one has.
	for run := 0; run < 60 || (!reached[Done] && run < 2000); run++ {
		var live, replayed State
		var history []Event
		earlier := map[string]State{}
		approved := "" // kept apart from the fold: the text that was approved, and has not changed since
		for step := range 150 {
			events := everyEvent(random)
			if random.IntN(2) == 0 {
				events = events[len(events)-6:] // from the approval on, so that runs get as far as the end
			}
			record := Record{Time: time.Unix(int64(step), 0).UTC(), Event: events[random.IntN(len(events))]}
			history = append(history, record.Event)
			switch event := record.Event.(type) {
			case Approved:
				if event.Hash == live.Current().Hash {
					approved = event.Hash
				}
			case Revised:
				if event.Hash != approved {
					approved = ""
				}
			}
			if step%25 == 0 {
				earlier[string(encoded(t, live))] = live
			}
			var read Record
			if err := json.Unmarshal(encoded(t, record), &read); err != nil {
				t.Fatal(err)
			}
			live, replayed = Apply(live, record), Apply(replayed, read)
			reached[live.Phase()] = true
			if ((live.Phase() >= Bundle && live.NoChange == nil) || live.Executing) && approved == "" {
				t.Fatalf("%s without approval, after %#v", live.Phase(), history)
			}
		}
		if string(encoded(t, live)) != string(encoded(t, replayed)) {
			t.Fatalf("the replay differs after %#v", history)
		}
		for was, state := range earlier {
			if was != string(encoded(t, state)) {
				t.Fatalf("an earlier state was changed by %#v", history)
			}
		}
	}
	if len(reached) != int(Done)+1 {
		t.Errorf("only these phases were reached: %v", reached)
	}
}
