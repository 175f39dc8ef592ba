package reader

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ultraplan/tui/markdown"
)

// randomPager has items of all heights, some taller than its window.
func randomPager(random *rand.Rand) (p *pager, all []string) {
	rows, height := make([][]string, 1+random.IntN(30)), 4+random.IntN(10)
	for item := range rows {
		for row := range []int{1, 1, 2, 3, 25}[random.IntN(5)] {
			rows[item] = append(rows[item], fmt.Sprint(item, ":", row))
		}
	}
	return &pager{
		doc: markdown.Source(strings.Repeat("x\n", len(rows))), anchor: noAnchor,
		rows: func(item int) []string { return rows[item] }, height: func() int { return height },
	}, slices.Concat(rows...)
}

func TestEveryRowCanBeReached(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 25 {
		p, all := randomPager(random)
		for name, move := range map[string]func(int){
			"step":  p.move,
			"page":  func(direction int) { p.move(direction * p.height() / 2) },
			"wheel": func(direction int) { p.scroll(direction * 3) },
		} {
			p.rewind()
			for _, direction := range []int{1, -1} {
				seen := map[string]bool{}
				for range 2 * len(all) {
					rows, _ := p.visible()
					for _, row := range rows {
						seen[row] = true
					}
					move(direction)
					p.settle()
				}
				if len(seen) != len(all) {
					t.Fatalf("%s by %d showed %d of %v in %d rows", name, direction, len(seen), all, p.height())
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
				p.move([]int{1, -1, 2, -2, 1 << 30, -1 << 30}[random.IntN(6)])
			case 1:
				p.scroll(random.IntN(13) - 6)
			default:
				p.jump(random.IntN(len(p.doc)))
			}
			p.settle()
			rows, _ := p.visible()
			onScreen := slices.ContainsFunc(p.rows(p.cursor), func(row string) bool { return slices.Contains(rows, row) })
			if !onScreen || len(rows) != min(p.height(), len(all)) {
				t.Fatalf("cursor on %d, and the window shows %v of %v", p.cursor, rows, all)
			}
		}
	}
}
