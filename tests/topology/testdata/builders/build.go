package main

import (
	"log"
	"time"

	t "rainband/multilang/sdk/topology"
)

func main() {
	b := t.New("built").Guarantee("at-least-once").Workers(2).Config("big", 9007199254740993).Config("mood", "no 😀")
	b.SetSpout("lines", t.Use("file"), t.With("path", "${input:-topology.yaml}"))
	b.SetBolt("route", t.Run("cat", "-u"), t.Parallelism(2), t.Tasks(4), t.Timeout(90*time.Second), t.Concurrency(3),
		t.Env("MODE", "fast"), t.Config("topology.tick.tuple.freq.secs", 5), t.Outputs("word", "n"), t.Stream("picks", "word"),
	).NoneGrouping("lines")
	b.SetBolt("upper", t.Pipe("tr a-z A-Z"), t.Key("scope", "batch")).
		LocalOrShuffleGrouping("lines").DirectGrouping("route").OnStream("picks")
	b.SetBolt("keyed", t.Use("log")).FieldsGrouping("route", "word").PartialKeyGrouping("upper")
	b.SetBolt("print", t.Use("stdout")).ShuffleGrouping("lines").AllGrouping("route").GlobalGrouping("upper")
	if err := b.Print(); err != nil {
		log.Fatal(err)
	}
}
