package conversation

import (
	"errors"
	"fmt"
	"sync"

	"ultraplan/agent"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
)

// Pause is a stop at a limit. Nothing is lost, and the work can go on.
type Pause struct {
	OverBudget bool // otherwise the turn made no progress
	Reason     string
}

func (p *Pause) Error() string { return p.Reason }

// IsPause reports whether an error is a *Pause.
func IsPause(err error) bool { return errors.As(err, new(*Pause)) }

// IsOverBudget reports whether an error is a *Pause at the budget.
func IsOverBudget(err error) bool {
	pause, paused := errors.AsType[*Pause](err)
	return paused && pause.OverBudget
}

// Budget bounds what agents spend.
type Budget struct {
	USD  float64 // 0 for no bound
	Lane string  // the one lane whose cost counts, or "" for the plan's whole cost
}

// Meter records costs in a journal, and holds all the conversations that share it
// to one budget. It is safe for concurrent use.
type Meter struct {
	// Unattended means that nobody is there to heed a warning. It is set before any use.
	Unattended bool

	journal *journal.Journal
	budget  Budget
	waits   usageWaits

	mu     sync.Mutex
	limit  float64
	beyond int // requests that were paid for at or past the limit
}

// NewMeter counts on from the costs that the journal has.
func NewMeter(j *journal.Journal, budget Budget) *Meter {
	return &Meter{journal: j, budget: budget, limit: budget.USD}
}

// Budget is the budget that the meter was given.
func (m *Meter) Budget() Budget { return m.budget }

func (m *Meter) spent() float64 {
	if m.budget.Lane != "" {
		return m.journal.State().Costs[m.budget.Lane]
	}
	return m.journal.State().Cost()
}

// Check returns a *Pause once the budget is reached, and else nil.
func (m *Meter) Check() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.check()
}

func (m *Meter) check() error {
	if spent := m.spent(); m.limit > 0 && spent >= m.limit {
		return &Pause{OverBudget: true, Reason: fmt.Sprintf("the budget of $%.2f is reached, with $%.2f spent", m.limit, spent)}
	}
	return nil
}

// Extend allows the budget once more, if it is reached.
func (m *Meter) Extend() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.check() != nil {
		m.limit = m.spent() + m.budget.USD
		m.beyond = 0
	}
}

func (m *Meter) spend(lane string, spent agent.Spent) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.journal.Record(state.Spent{Lane: lane, USD: spent.USD, Subscription: spent.Subscription})
	if m.check() != nil {
		m.beyond++
	}
	return err
}

// checkTurn is Check for a turn under way. The request that reaches the budget is
// paid for, so its calls run, and one more request may close the turn. The turn is
// stopped as soon as it goes on from there.
func (m *Meter) checkTurn(goesOn bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.beyond >= 2 && goesOn {
		return m.check()
	}
	return nil
}
