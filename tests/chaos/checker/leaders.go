package checker

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
)

const (
	leaderNode   = "/rainband/election/leader"
	nimbusFolder = "/rainband/nimbuses"
)

// leadersFolders holds what only the leading Nimbus may write.
var leadersFolders = []string{"/rainband/topologies", "/rainband/assignments", "/rainband/killed"}

// Leadership is what a history shows of the Nimbuses.
type Leadership struct {
	// Handovers counts the elections that another Nimbus won, and Writes the transactions that only a leader may make.
	Handovers, Writes int
}

// OneLeader checks that every change to a topology came from the Nimbus that was elected last.
func OneLeader(history []Transaction) (Leadership, error) {
	nimbuses := map[uint64]string{} // by session
	for _, transaction := range history {
		for _, node := range transaction.Created {
			if path.Dir(node) == nimbusFolder {
				nimbuses[transaction.Session] = path.Base(node)
			}
		}
	}
	var seen Leadership
	var leader string
	for _, transaction := range history {
		writer := cmp.Or(nimbuses[transaction.Session], fmt.Sprintf("session %#x", transaction.Session))
		if slices.Contains(transaction.Created, leaderNode) {
			if leader != "" && leader != writer {
				seen.Handovers++
			}
			leader = writer
		}
		if !slices.ContainsFunc(transaction.Written, isLeaders) {
			continue
		}
		if seen.Writes++; writer != leader {
			return seen, fmt.Errorf("%w: %s wrote %q in transaction %#x, when %q led",
				ErrTwoLeaders, writer, transaction.Written, transaction.ID, leader)
		}
	}
	if seen.Writes == 0 {
		return seen, errors.New("the history has no write of a leader, so it proves nothing")
	}
	return seen, nil
}

func isLeaders(node string) bool { return slices.Contains(leadersFolders, path.Dir(node)) }
