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
	b.SetBolt("sum", t.Run("cat"), t.State(), t.CountWindow(4, 2)).FieldsGrouping("route", "word")
	b.SetBolt("visit", t.Run("cat"), t.StateTTL(time.Hour), t.SessionWindow(30*time.Second)).GlobalGrouping("route")
	b.SetBolt("rate", t.Run("cat"), t.TimeWindow(time.Minute, 10*time.Second), t.EventTime("n", 5*time.Second), t.TimeUnit("s"),
		t.Idle(time.Minute), t.LateStream("late")).ShuffleGrouping("route")
	if err := b.Print(); err != nil {
		log.Fatal(err)
	}
}
