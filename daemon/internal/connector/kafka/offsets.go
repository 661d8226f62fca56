package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// position is a task's place.
type position struct {
	Topics map[string]*topicPosition `json:"topics"`
}

// Valid is for [formats.Format.ReadPosition].
func (p *position) Valid() bool { return p.Topics != nil }

// topicPosition holds the next offset of each partition.
type topicPosition struct {
	ID  string          `json:"id"`
	Own map[int32]int64 `json:"own"`
	// Others is where the other tasks started. Tasks may save at different times, so after a change in
	// their number this can be all that is left of a partition's place.
	Others map[int32]int64 `json:"others,omitempty"`
}

// savedOffsets merges the positions of all earlier tasks for one topic. replaced says that they are
// those of a topic that has since been deleted.
func savedOffsets(saved []component.Position, topic, id string) (offsets map[int32]int64, replaced bool, err error) {
	own, others := map[int32]int64{}, map[int32]int64{}
	for _, text := range saved {
		var p position
		if err := formats.KafkaPosition.ReadPosition(text, &p); err != nil {
			return nil, false, err
		}
		if t := p.Topics[topic]; t != nil && t.ID != id {
			replaced = true
		} else if t != nil {
			keepLater(own, t.Own)
			keepLater(others, t.Others)
		}
	}
	maps.Copy(others, own)
	return others, replaced, nil
}

func keepLater(into, from map[int32]int64) {
	for number, offset := range from {
		into[number] = max(into[number], offset)
	}
}

// startOffsets decides where every partition of a topic starts: at its saved position, or else at the
// group's offset. `start` applies only to a topic that has neither, since a partition that has
// appeared meanwhile holds nothing but new records.
func (s *spout) startOffsets(ctx context.Context, topic string, info topicInfo) (map[int32]int64, error) {
	offsets, replaced, err := savedOffsets(s.task.Positions, topic, info.id)
	if err != nil {
		return nil, err
	}
	if replaced && len(offsets) == 0 {
		s.out.Error(fmt.Errorf("the topic %s was deleted and made again, so it is read from its beginning", topic))
	} else if group := s.with.Text("group"); group != "" && len(offsets) == 0 {
		if offsets, err = groupOffsets(ctx, s.admin, group, topic); err != nil {
			return nil, err
		}
	}
	start := s.with.Text("start")
	if replaced || len(offsets) > 0 {
		start = earliest
	}
	listed, err := s.listOffsets(ctx, topic, start)
	if err != nil {
		return nil, err
	}
	for number := range info.partitions {
		if _, known := offsets[number]; !known {
			found, ok := listed.Lookup(topic, number)
			if !ok {
				return nil, fmt.Errorf("%s has no leader yet", partition{topic, number})
			}
			offsets[number] = found.Offset
		}
	}
	return offsets, nil
}

func (s *spout) listOffsets(ctx context.Context, topic, start string) (listed kadm.ListedOffsets, err error) {
	switch start {
	case earliest:
		listed, err = s.admin.ListStartOffsets(ctx, topic)
	case latest:
		listed, err = s.admin.ListCommittedOffsets(ctx, topic)
	default:
		moment, badTime := startTime(start)
		if badTime != nil {
			return nil, badTime
		}
		listed, err = s.admin.ListOffsetsAfterMilli(ctx, moment.UnixMilli(), topic)
	}
	if err == nil {
		err = listed.Error()
	}
	return listed, err
}

// groupOffsets waits for any transaction that is committing offsets to the group.
func groupOffsets(ctx context.Context, admin *kadm.Client, group, topic string) (map[int32]int64, error) {
	committed, err := admin.FetchOffsets(kadm.RequireStable(ctx), group)
	if err == nil {
		err = committed.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("cannot read the offsets of the group %s: %w", group, err)
	}
	offsets := map[int32]int64{}
	for number, response := range committed[topic] {
		if response.At >= 0 {
			offsets[number] = response.At
		}
	}
	return offsets, nil
}

// commit gives the group the offsets of a position.
func (s *spout) commit(ctx context.Context, text component.Position) error {
	var p position
	if err := json.Unmarshal(text, &p); err != nil {
		return err
	}
	var offsets kadm.Offsets
	for topic, t := range p.Topics {
		for number, offset := range t.Own {
			offsets.AddOffset(topic, number, offset, -1)
		}
	}
	group := s.with.Text("group")
	if group == "" || len(offsets) == 0 {
		return nil
	}
	err := s.admin.CommitAllOffsets(ctx, group, offsets)
	if isAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration) {
		err = errors.New("other consumers are members of it, and the spout needs a group of its own")
	}
	if err != nil {
		err = fmt.Errorf("cannot commit offsets to the group %s: %w", group, err)
	}
	return s.cluster.explain(err)
}
