package window

import (
	"fmt"
	"math/bits"
	"slices"

	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
)

type streamOfTask struct {
	task   int
	stream string
}

// sender is a Source, and how far it has come.
type sender struct {
	Source
	// rank is the task's place among its component's, which outlasts a change of task ids.
	rank int
	// layout is a digest of Fields. It is saved, so it is taken of ASCII, which no new Unicode table respells.
	layout    uint32
	key       *grouping.Key // nil unless the bolt is keyed
	timeField int
	// runHead opens a run of its tuples in a window.
	runHead []byte

	progress
}

func newSenders(sources []Source, timeField string) []*sender {
	ranks := map[[2]string]int{}
	senders := make([]*sender, len(sources))
	for i, source := range sources {
		stream := [2]string{source.Component, source.Stream}
		s := &sender{
			Source: source, rank: ranks[stream], timeField: slices.Index(source.Fields, timeField),
			layout: uint32(grouping.Hash(fmt.Appendf(nil, "%+q", source.Fields))),
		}
		if len(source.KeyFields) > 0 {
			s.key = grouping.NewKey(source.KeyFields, source.Fields)
		}
		head, _ := component.AppendString([]byte("["), []byte(source.Component)) // ids are valid UTF-8
		head, _ = component.AppendString(append(head, ','), []byte(source.Stream))
		s.runHead = fmt.Appendf(head, ",%d,[", source.Task)
		senders[i] = s
		ranks[stream]++
	}
	return senders
}

// lowestHash returns the first hash that [grouping.Owner] gives to task index of count.
func lowestHash(index, count int) uint64 {
	hash, _ := bits.Div64(uint64(index), uint64(count-1), uint64(count))
	return hash
}
