package planning

import (
	"maps"
	"sync"
	"sync/atomic"

	"ultraplan/agent/conversation"
	"ultraplan/plan/journal"
)

// publisher holds the snapshot that readers get. The engine replaces it after each change.
// Between changes it is kept up with the lanes' activity and with what others record, such as costs.
type publisher struct {
	journal *journal.Journal
	current atomic.Pointer[Snapshot]

	mu   sync.Mutex // orders the writers, and is never held while the disk is waited for
	held bool       // the journal has part of a change that is yet to be published
}

func newPublisher(j *journal.Journal) *publisher {
	p := &publisher{journal: j}
	p.current.Store(&Snapshot{Activity: map[string][]conversation.Entry{}})
	j.OnRecord(p.followJournal)
	return p
}

func (p *publisher) snapshot() Snapshot { return *p.current.Load() }

// hold keeps the journal's state from readers until the next publish. Otherwise
// they could see the hash of a new revision beside the text of the old one.
func (p *publisher) hold() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = true
}

func (p *publisher) publish(s Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = false
	s.Activity = p.snapshot().Activity
	p.storeWithState(s)
}

func (p *publisher) followJournal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.held {
		p.storeWithState(p.snapshot())
	}
}

func (p *publisher) storeWithState(s Snapshot) {
	latest := p.journal.State()
	s.Modelless = latest.Outline
	latest.Outline = s.Outline // the engine's word on whether it is still unfinished
	s.State = latest
	p.current.Store(&s)
}

func (p *publisher) showActivity(lane string, log *conversation.Log) {
	defer p.journal.Signal()
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.snapshot()
	s.Activity = maps.Clone(s.Activity)
	s.Activity[lane] = log.Entries()
	p.current.Store(&s)
}
