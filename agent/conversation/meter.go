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
	OfTokens   bool // the bound that is reached is the one in tokens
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
	USD    float64 // 0 for no bound
	Tokens int64   // of the agents that report no cost; 0 for no bound
	Lane   string  // the one lane whose cost counts, or "" for the plan's whole cost
}

// Limit is the budget's bounds.
func (b Budget) Limit() state.Usage { return state.Usage{USD: b.USD, Tokens: b.Tokens} }

// Meter records costs in a journal, and holds all the conversations that share it
// to one budget. It is safe for concurrent use.
type Meter struct {
	// Unattended means that nobody is there to heed a warning. It is set before any use.
	Unattended bool

	journal *journal.Journal
	budget  Budget
	waits   usageWaits

	mu     sync.Mutex
	limit  state.Usage
	warned bool // that the bound in dollars cannot hold
	beyond int  // requests that were paid for at or past the limit
}

// NewMeter counts on from the costs that the journal has.
func NewMeter(j *journal.Journal, budget Budget) *Meter {
	return &Meter{journal: j, budget: budget, limit: budget.Limit()}
}

// Budget is the budget that the meter was given.
func (m *Meter) Budget() Budget { return m.budget }

func (m *Meter) spent() state.Usage {
	if m.budget.Lane != "" {
		return m.journal.State().Costs[m.budget.Lane]
	}
	return m.journal.State().Usage()
}

// Check returns a *Pause once the budget is reached, and else nil.
func (m *Meter) Check() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.check()
}

func (m *Meter) check() error {
	switch spent := m.spent(); {
	case m.limit.USD > 0 && spent.USD >= m.limit.USD:
		return &Pause{OverBudget: true, Reason: fmt.Sprintf("the budget of $%.2f is reached, with $%.2f spent", m.limit.USD, spent.USD)}
	case m.limit.Tokens > 0 && spent.Tokens >= m.limit.Tokens:
		return &Pause{OverBudget: true, OfTokens: true, Reason: fmt.Sprintf("the limit of %s is reached, with %s used",
			state.Usage{Tokens: m.limit.Tokens}, state.Usage{Tokens: spent.Tokens})}
	}
	return nil
}

// Extend allows each bound that is reached once more.
func (m *Meter) Extend() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.check() != nil {
		m.beyond = 0
	}
	spent := m.spent()
	if m.limit.USD > 0 && spent.USD >= m.limit.USD {
		m.limit.USD = spent.USD + m.budget.USD
	}
	if m.limit.Tokens > 0 && spent.Tokens >= m.limit.Tokens {
		m.limit.Tokens = spent.Tokens + m.budget.Tokens
	}
}

// mustWarnUnpriced reports, once, that there is a bound in dollars and none in tokens.
func (m *Meter) mustWarnUnpriced() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	due := m.budget.USD > 0 && m.budget.Tokens == 0 && !m.warned
	m.warned = true
	return due
}

func (m *Meter) spend(lane string, spent agent.Spent) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.journal.Record(state.Spent{Lane: lane, USD: spent.USD, Tokens: spent.Tokens, Subscription: spent.Subscription})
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
