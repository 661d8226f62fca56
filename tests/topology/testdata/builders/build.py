from datetime import timedelta

from rainband.topology import TopologyBuilder

builder = TopologyBuilder("built", guarantee="at-least-once", config={"big": 9007199254740993})
builder.set_workers(2).set_config("mood", "no 😀")
builder.set_spout("lines", use="file", options={"path": "${input:-topology.yaml}"})
route = builder.set_bolt(
    "route",
    run=["cat", "-u"],
    parallelism=2,
    timeout=timedelta(seconds=90),
    concurrency=3,
    env={"MODE": "fast"},
    outputs={"default": ["word", "n"], "picks": ["word"]},
)
route.set_tasks(4).set_config("topology.tick.tuple.freq.secs", 5).none_grouping("lines")
upper = builder.set_bolt("upper", pipe="tr a-z A-Z", scope="batch")
upper.local_or_shuffle_grouping("lines").direct_grouping("route", stream="picks")
builder.set_bolt("keyed", use="log").fields_grouping("route", "word").partial_key_grouping("upper")
builder.set_bolt("print", use="stdout").shuffle_grouping("lines").all_grouping("route").global_grouping("upper")
builder.set_bolt("sum", run="cat", state=True, window={"count": 4, "slide": 2}).fields_grouping("route", "word")
builder.set_bolt("visit", run="cat", state={"ttl": timedelta(hours=1)}, window={"gap": "30s"}).global_grouping("route")
window = {"length": "1m", "slide": "10s", "time": "n", "unit": "s", "lag": "5s", "idle": "1m", "late": "late"}
builder.set_bolt("rate", run="cat", window=window).shuffle_grouping("route")
builder.print()
