package conformance

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// orders returns orders in which n events can arrive: all of them where n is at most
// the limit, and else enough for every three events to come in each of their six.
func orders(n, limit int) [][]int {
	if n <= limit {
		return permutations(n)
	}
	random := rand.New(rand.NewPCG(uint64(n), 0))
	covered := map[[3]int]bool{}
	var chosen [][]int
	for len(covered) < n*(n-1)*(n-2) {
		var best []int
		var gain [][3]int
		for range 50 {
			order := random.Perm(n)
			if fresh := slices.DeleteFunc(triples(order), func(t [3]int) bool { return covered[t] }); len(fresh) > len(gain) {
				best, gain = order, fresh
			}
		}
		for _, t := range gain {
			covered[t] = true
		}
		if best != nil {
			chosen = append(chosen, best)
		}
	}
	return chosen
}

func triples(order []int) (all [][3]int) {
	for i, first := range order {
		for j := i + 1; j < len(order); j++ {
			for _, third := range order[j+1:] {
				all = append(all, [3]int{first, order[j], third})
			}
		}
	}
	return all
}

func permutations(n int) (all [][]int) {
	if n == 0 {
		return [][]int{{}}
	}
	for _, shorter := range permutations(n - 1) {
		for at := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), at, n-1))
		}
	}
	return all
}

func TestOrdersCoverWhatTheyClaim(t *testing.T) {
	seen := map[[4]int]bool{}
	for _, order := range orders(4, 4) {
		seen[[4]int(order)] = true
	}
	if len(seen) != 24 {
		t.Errorf("four events came in %d orders, want 24", len(seen))
	}
	some := orders(9, 4)
	for _, want := range [][3]int{{0, 1, 2}, {8, 7, 6}, {4, 0, 8}, {5, 8, 1}} {
		if !slices.ContainsFunc(some, func(order []int) bool {
			return slices.IsSorted([]int{slices.Index(order, want[0]), slices.Index(order, want[1]), slices.Index(order, want[2])})
		}) {
			t.Errorf("none of %v has %v in that order", some, want)
		}
	}
}
