package cluster_test

import (
	"bytes"
	"strings"
	"testing"

	"rainband/daemon/internal/cluster"
	"rainband/multilang/formats"
	"rainband/tests/fuzzkit"
)

func FuzzARecordThatIsReadCanBeWrittenBack(f *testing.F) {
	packed, err := cluster.Encode(cluster.Assignment{TopologyID: strings.Repeat("long", 1000)})
	if err != nil {
		f.Fatal(err)
	}
	seeds := []string{string(packed), `1 {"topology_id":"t","version":{"topology":{"config":{"n":1e3},"components":[` +
		`{"id":"a","with":{"n":9007199254740993,"l":["x"]},"window":{"count":2}},null]}},"workers":[{"port":1,"tasks":[1]}]}`}
	fuzzkit.Run(f, 1000, seeds, func(t *testing.T, data []byte) {
		var read, again cluster.Assignment
		err := cluster.Decode(data, &read)
		if newer := len(data) > 1 && int(data[0])-'0' > formats.ClusterRecord.Version; newer != formats.IsNewer(err) {
			t.Fatalf("it gave %v", err)
		} else if err != nil {
			return
		}
		first, err := cluster.Encode(read)
		if err == nil {
			err = cluster.Decode(first, &again)
		}
		if second, _ := cluster.Encode(again); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("it was written as %q, and then as %q: %v", first, second, err)
		}
	})
}
