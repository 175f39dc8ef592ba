package conversation

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
)

// Pause is a stop at a limit. Nothing is lost, and the work can go on.
type Pause struct {
	OverBudget bool // otherwise the turn made no progress
	OfTokens   bool // the bound that is reached is the one in tokens
	OfExtra    bool // there is no budget, and a subscription has begun to bill extra usage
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

// IsExtraUsage reports whether an error is a *Pause at paid extra usage.
func IsExtraUsage(err error) bool {
	pause, paused := errors.AsType[*Pause](err)
	return paused && pause.OfExtra
}

// assumedPrice is the dollars that a token with no price counts for against a budget
// that has no limit on tokens beside it. It is never shown as a cost.
const assumedPrice = 10.0 / 1e6

// Budget bounds what agents spend.
type Budget struct {
	USD    float64 // 0 for no bound
	Tokens int64   // 0 for no bound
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
	outages atomic.Int32 // conversations that wait for their service

	mu     sync.Mutex
	limit  state.Usage
	extra  extraUsage
	beyond int // requests that were paid for at or past the limit
}

// extraUsage is how far a meter has come with a subscription's paid extra usage.
type extraUsage int

const (
	noExtra extraUsage = iota
	extraBegun
	extraAccepted
)

// NewMeter counts on from the costs that the journal has.
func NewMeter(j *journal.Journal, budget Budget) *Meter {
	return &Meter{journal: j, budget: budget, limit: budget.Limit()}
}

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

// counted is what stands against the limit.
func (m *Meter) counted() (usd float64, tokens int64) {
	spent := m.spent()
	if m.budget.Tokens == 0 {
		return spent.USD + float64(spent.Tokens)*assumedPrice, spent.AllTokens()
	}
	return spent.USD, spent.AllTokens()
}

func (m *Meter) check() error {
	switch usd, tokens := m.counted(); {
	case m.limit.USD > 0 && usd >= m.limit.USD:
		reason := fmt.Sprintf("the budget of $%.2f is reached, with %s spent", m.limit.USD, m.spent())
		if usd > m.spent().USD {
			reason += fmt.Sprintf("; without --token-limit, a million tokens that have no price count as $%.0f", assumedPrice*1e6)
		}
		return &Pause{OverBudget: true, Reason: reason}
	case m.limit.Tokens > 0 && tokens >= m.limit.Tokens:
		return &Pause{OverBudget: true, OfTokens: true, Reason: fmt.Sprintf("the limit of %s is reached, with %s used",
			state.Usage{Tokens: m.limit.Tokens}, state.Usage{Tokens: tokens})}
	case m.limit.USD == 0 && m.extra == extraBegun:
		return &Pause{OverBudget: true, OfExtra: true, Reason: "your subscription has run into paid extra usage, and no budget is set"}
	}
	return nil
}

// Extend allows each bound that is reached once more, and accepts extra usage that has begun.
func (m *Meter) Extend() {
	m.mu.Lock()
	defer m.mu.Unlock()
	paused := m.check()
	if paused != nil {
		m.beyond = 0
	}
	if IsExtraUsage(paused) {
		m.extra = extraAccepted
	}
	usd, tokens := m.counted()
	if m.limit.USD > 0 && usd >= m.limit.USD {
		m.limit.USD = usd + m.budget.USD
	}
	if m.limit.Tokens > 0 && tokens >= m.limit.Tokens {
		m.limit.Tokens = tokens + m.budget.Tokens
	}
}

// bounds reports whether the budget stops an agent that spends like this.
func (m *Meter) bounds(spent agent.Spent) bool {
	if m.budget.USD > 0 && spent.USD > 0 {
		return true
	}
	if m.budget.Tokens > 0 {
		return spent.Tokens+spent.PricedTokens > 0
	}
	return m.budget.USD > 0 && spent.Tokens > 0
}

func (m *Meter) spend(lane string, role state.Role, spent agent.Spent) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.journal.Record(state.Spent{
		Lane: lane, Role: role, USD: spent.USD, Tokens: spent.Tokens, PricedTokens: spent.PricedTokens, CachedTokens: spent.CachedTokens,
		Subscription: spent.Subscription, Extra: spent.Extra,
	})
	if spent.Extra && m.extra == noExtra {
		m.extra = extraBegun
	}
	if m.check() != nil {
		m.beyond++
	}
	return err
}

// checkTurn gives a *Pause if a turn under way must stop. The request that reaches the budget is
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
