package widget

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomPager has items of all heights, some taller than its window.
func randomPager(random *rand.Rand) (p *Pager, all []string) {
	rows, height := make([][]string, 1+random.IntN(30)), 4+random.IntN(10)
	for item := range rows {
		for row := range []int{1, 1, 2, 3, 25}[random.IntN(5)] {
			rows[item] = append(rows[item], fmt.Sprint(item, ":", row))
		}
	}
	return &Pager{
		Count: func() int { return len(rows) },
		Rows:  func(item int) []string { return rows[item] }, Height: func() int { return height },
	}, slices.Concat(rows...)
}

func TestEveryRowCanBeReached(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 25 {
		p, all := randomPager(random)
		for name, move := range map[string]func(int){
			"step":  p.Move,
			"page":  func(direction int) { p.Move(direction * p.Height() / 2) },
			"wheel": func(direction int) { p.Scroll(direction * 3) },
		} {
			p.Rewind()
			for _, direction := range []int{1, -1} {
				seen := map[string]bool{}
				for range 2 * len(all) {
					rows, _ := p.Visible()
					for _, row := range rows {
						seen[row] = true
					}
					move(direction)
					p.Settle()
				}
				if len(seen) != len(all) {
					t.Fatalf("%s by %d showed %d of %v in %d rows", name, direction, len(seen), all, p.Height())
				}
			}
		}
	}
}

func TestTheCursorStaysInAFullWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 25 {
		p, all := randomPager(random)
		for range 40 {
			switch random.IntN(3) {
			case 0:
				p.Move([]int{1, -1, 2, -2, 1 << 30, -1 << 30}[random.IntN(6)])
			case 1:
				p.Scroll(random.IntN(13) - 6)
			default:
				p.Jump(random.IntN(p.Count()))
			}
			p.Settle()
			rows, _ := p.Visible()
			onScreen := slices.ContainsFunc(p.Rows(p.Cursor), func(row string) bool { return slices.Contains(rows, row) })
			if !onScreen || len(rows) != min(p.Height(), len(all)) {
				t.Fatalf("cursor on %d, and the window shows %v of %v", p.Cursor, rows, all)
			}
		}
	}
}
