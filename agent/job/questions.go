package job

import (
	"context"
	"slices"
)

// Questions is the queue of what waits for the user's answer. A front shows the first.
type Questions[Q comparable, A any] struct {
	core    *Core
	known   func(Q) (A, bool)
	waiting []*asked[Q, A]
}

type asked[Q, A any] struct {
	question Q
	answer   chan A
}

// NewQuestions makes an empty queue. Known gives the answer to a question that an earlier answer
// has settled. It is called with the lock held, for a new question and for all that wait after each answer.
func NewQuestions[Q comparable, A any](core *Core, known func(Q) (answer A, settled bool)) *Questions[Q, A] {
	return &Questions[Q, A]{core: core, known: known}
}

// Ask waits for the answer, however long that takes. The end of ctx withdraws the question. It takes the lock.
func (q *Questions[Q, A]) Ask(ctx context.Context, question Q) (answer A, err error) {
	entry := &asked[Q, A]{question: question, answer: make(chan A, 1)}
	q.core.Do(func() {
		q.waiting = append(q.waiting, entry)
		q.answerIfKnown(entry)
	})
	select {
	case answer = <-entry.answer:
		return answer, nil
	case <-ctx.Done():
		q.core.Do(func() { q.remove(entry) })
		return answer, ctx.Err()
	}
}

// Waiting lists the questions, the oldest first. It needs the lock.
func (q *Questions[Q, A]) Waiting() []Q {
	var questions []Q
	for _, entry := range q.waiting {
		questions = append(questions, entry.question)
	}
	return questions
}

// Waits reports whether a question is neither answered nor withdrawn. It needs the lock.
func (q *Questions[Q, A]) Waits(question Q) bool { return slices.Contains(q.Waiting(), question) }

// Answer answers a question if it still waits, and then all that are known by now. So what
// the answer grants must be in force before the call. It needs the lock.
func (q *Questions[Q, A]) Answer(question Q, answer A) {
	if at := slices.Index(q.Waiting(), question); at >= 0 {
		q.deliver(q.waiting[at], answer)
	}
	for _, entry := range slices.Clone(q.waiting) {
		q.answerIfKnown(entry)
	}
}

func (q *Questions[Q, A]) answerIfKnown(entry *asked[Q, A]) {
	if answer, settled := q.known(entry.question); settled {
		q.deliver(entry, answer)
	}
}

func (q *Questions[Q, A]) deliver(entry *asked[Q, A], answer A) {
	entry.answer <- answer
	q.remove(entry)
}

func (q *Questions[Q, A]) remove(entry *asked[Q, A]) {
	q.waiting = slices.DeleteFunc(q.waiting, func(other *asked[Q, A]) bool { return other == entry })
}
