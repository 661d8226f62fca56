package kafka

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestAnIDNamesItsRecordWhateverCameBefore(t *testing.T) {
	var d decoder
	for _, r := range []*kgo.Record{
		{Topic: "a", Offset: 1}, {Topic: "a", Offset: 2}, {Topic: "a", Offset: 9}, {Topic: "a", Offset: 10}, {Topic: "a", Offset: 11},
		{Topic: "a", Partition: 1, Offset: 12}, {Topic: "b", Partition: 1, Offset: 13}, {Topic: "b", Partition: 1, Offset: 13},
	} {
		if d.name(r); string(d.id) != fmt.Sprintf(`"%s/%d@%d"`, r.Topic, r.Partition, r.Offset) {
			t.Errorf("%s/%d@%d has the id %s", r.Topic, r.Partition, r.Offset, d.id)
		}
	}
}
