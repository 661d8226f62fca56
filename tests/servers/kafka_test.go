package servers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"rainband/tests/testkit"
)

func TestKafka(t *testing.T) {
	t.Parallel()
	server := testkit.StartKafka(t)
	connectKafka(t, server).warmUp()
	t.Run("undisturbed", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, broker){
			"records": kafkaRecords, "bytes": kafkaBytes, "start": kafkaStart, "partitions": kafkaNewPartitions,
			"unsettled": kafkaUnsettled, "aborted": kafkaAborted, "deleted": kafkaDeleted, "refusals": kafkaRefusals,
			"security": kafkaSecurity, "kills": kafkaKills, "example": kafkaExample, "cluster": kafkaOnACluster,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t, connectKafka(t, server)) })
		}
	})
	t.Run("outage", func(t *testing.T) { kafkaOutage(t, connectKafka(t, server)) })
}

func kafkaRecords(t *testing.T, b broker) {
	b.create("records", 1)
	b.send(b.client,
		&kgo.Record{
			Topic: "records", Key: []byte("k"), Value: []byte(`{"n": 1}`), Timestamp: time.UnixMilli(1700000000123),
			Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("紅")}},
		},
		&kgo.Record{Topic: "records", Value: []byte(`{"n": `)},
		&kgo.Record{Topic: "records", Key: []byte{0xff}, Value: []byte(`{"n": 3}`)},
		&kgo.Record{Topic: "records", Key: []byte("gone"), Timestamp: time.UnixMilli(1700000001000)})
	p := project(t, pipeline("", b.use("topic: records, group: records, format: jsonl, metadata: [key, headers, topic, partition, offset, timestamp]")+
		", outputs: [n]", "use: stdout"))
	running := p.Start(run()...)
	running.WaitForOutput("gone")
	want(t, "output", running.Interrupt().WantStatus(3).Stdout,
		`{"n":1,"key":"k","headers":{"h":"紅"},"topic":"records","partition":0,"offset":0,"timestamp":"2023-11-14T22:13:20.123Z"}`+"\n"+
			`{"n":null,"key":"gone","headers":{},"topic":"records","partition":0,"offset":3,"timestamp":"2023-11-14T22:13:21.000Z"}`+"\n")
	wantLetters(t, p, "topic records, partition 0, offset 1", "offset 2: its key")
	want(t, "committed", b.committed("records"), 4)
}

func kafkaBytes(t *testing.T, b broker) {
	b.create("bytes", 1)
	b.create("bytes-out", 1)
	sent := kgo.Record{Topic: "bytes", Key: []byte{0xff}, Value: []byte{0, 0xfe}, Headers: []kgo.RecordHeader{{Key: "h", Value: []byte{0x80}}}}
	b.send(b.client, &sent, &kgo.Record{Topic: "bytes", Key: []byte("gone")}, &kgo.Record{Topic: "bytes", Value: []byte{}})
	out := b.follow("bytes-out")
	project(t, pipeline("", b.use("topic: bytes, format: base64, metadata: [key, headers]"),
		b.use("topic: bytes-out, format: base64, value: value, key: key, headers: headers"))).Start(run()...).
		WaitFor("the copies", func() bool { return out.count() == 3 })
	got := out.records
	want(t, "the copy", fmt.Sprintf("%q %q %q", got[0].Key, got[0].Value, got[0].Headers), fmt.Sprintf("%q %q %q", sent.Key, sent.Value, sent.Headers))
	want(t, "null is kept apart from empty", got[1].Value == nil && got[2].Value != nil && got[2].Key == nil, true)
}

func kafkaStart(t *testing.T, b broker) {
	b.create("start", 1)
	records := spread("start", 1, "old", "middle", "new")
	moment := time.Now().Add(-time.Hour)
	records[0].Timestamp = moment.Add(-time.Hour)
	b.send(b.client, records...)
	var offsets kadm.Offsets
	offsets.AddOffset("start", 0, 2, -1)
	testkit.WaitFor(t, "a commit", func() bool { return b.admin.CommitAllOffsets(t.Context(), "start", offsets) == nil })
	for with, first := range map[string]string{
		"start: earliest": "old", "start: '" + moment.Format(time.RFC3339) + "'": "middle", "group: start, start: latest": "new", "start: latest": "live",
	} {
		running := project(t, pipeline("", b.use("topic: start, "+with), "use: stdout")).Start(run()...)
		running.WaitFor("a record", func() bool { b.send(b.client, spread("start", 1, "live")...); return running.Stdout() != "" })
		want(t, with, testkit.Lines(running.Interrupt().WantStatus(0).Stdout)[0], `{"value":"`+first+`"}`)
	}
}

func kafkaNewPartitions(t *testing.T, b broker) {
	b.create("grows", 1)
	b.create("second", 3)
	b.send(b.client, slices.Concat(spread("grows", 1, numbers(0, 10)...), spread("second", 3, numbers(10, 20)...))...)
	running := project(t, pipeline("", b.use("topic: [grows, second]")+", parallelism: 2", "use: stdout")).Start(run()...)
	running.WaitFor("records", func() bool { return len(testkit.Lines(running.Stdout())) >= 20 })
	must(b.admin.UpdatePartitions(t.Context(), 4, "grows"))
	b.awaitPartitions("grows", 4, 10)
	b.send(b.newClient(), spread("grows", 4, numbers(20, 40)...)...)
	running.WaitFor("more records", func() bool { return len(testkit.Lines(running.Stdout())) >= 40 })
	wantAll(t, exactlyOnce, testkit.Lines(running.Interrupt().WantStatus(0).Stdout), 40)
}

func kafkaUnsettled(t *testing.T, b broker) {
	b.create("held", 1)
	b.send(b.client, spread("held", 1, "1", "2")...)
	p := project(t, pipeline("", b.use("topic: held, group: held"), "run: python3 hold.py"))
	p.Write("hold.py", `import os, time
from rainband import Bolt

class Hold(Bolt):
    def process(self, tup):
        while tup.values[0] == "hold" and not os.path.exists("release"):
            open("holding", "w").write("yes")
            time.sleep(0.01)

Hold().run()
`)
	running := p.Start(run()...)
	running.WaitFor("a commit", func() bool { return b.committed("held") == 2 })
	b.send(b.client, spread("held", 1, "hold", "4")...)
	running.WaitFor("the held record", func() bool { return p.Read("holding") != "" })
	// Another topology shows that time enough for a commit has passed.
	project(t, pipeline("", b.use("topic: held, group: witness"), "use: stdout")).Start(run()...).
		WaitFor("its commit", func() bool { return b.committed("witness") == 4 })
	want(t, "committed", b.committed("held"), 2)
	p.Write("release", "")
	running.WaitFor("the last commit", func() bool { return b.committed("held") == 4 })
}

func kafkaAborted(t *testing.T, b broker) {
	b.create("aborted", 1)
	client := b.newClient(kgo.TransactionalID("aborted"))
	for _, value := range []string{"aborted", "kept"} {
		want(t, "begin", client.BeginTransaction(), nil)
		b.send(client, spread("aborted", 1, value)...)
		want(t, "end", client.EndTransaction(t.Context(), value == "kept"), nil)
	}
	running := project(t, pipeline(exactlyOnce, b.use("topic: aborted, group: aborted"), "use: stdout")).Start(run()...)
	running.WaitFor("a commit past both markers", func() bool { return b.committed("aborted") == 4 })
	want(t, "output", running.Interrupt().WantStatus(0).Stdout, `{"value":"kept"}`+"\n")
}

func kafkaDeleted(t *testing.T, b broker) {
	b.create("trimmed", 1)
	p := project(t, pipeline("", b.use("topic: trimmed"), "use: stdout"))
	read := func(value string) testkit.Result {
		running := p.Start(resumable...)
		running.WaitForOutput(value)
		result := running.Interrupt().WantStatus(0)
		want(t, "output", result.Stdout, `{"value":"`+value+`"}`+"\n")
		return result
	}
	b.send(b.client, spread("trimmed", 1, "alpha")...)
	read("alpha")
	b.send(b.client, spread("trimmed", 1, "beta", "gamma")...)
	var before kadm.Offsets
	before.AddOffset("trimmed", 0, 2, -1)
	must(b.admin.DeleteRecords(t.Context(), before))
	read("gamma").WantStderr("no longer has offset 1")
	must(b.admin.DeleteTopic(t.Context(), "trimmed"))
	b.create("trimmed", 1)
	b.send(b.newClient(), spread("trimmed", 1, "delta")...)
	read("delta").WantStderr("made again")
}

func kafkaRefusals(t *testing.T, b broker) {
	refused(t, pipeline("", b.use("topic: absent"), "use: stdout"), 1, `there is no topic "absent"`)
	refused(t, pipeline("", fromFile("n"), b.use("topic: absent")), 1, `there is no topic "absent"`)
	refused(t, pipeline("", b.use("topic: t, start: soon"), "use: stdout"), 2, "earliest, latest")
	refused(t, pipeline("", fromFile("n"), b.use("topic: t, key: m")), 2, `key names the field "m"`)
	for _, guarantee := range []string{atLeastOnce, exactlyOnce} {
		topic := "small-" + guarantee
		b.create(topic, 1, "max.message.bytes", "2000")
		out := b.follow(topic)
		input := slices.Concat(numbers(0, 500), []string{strconv.Quote(strings.Repeat("x", 3000))}, numbers(500, 1000))
		p := project(t, pipeline(guarantee, fromFile("n"), b.use("topic: "+topic)), input...)
		p.Run(run()...).WantStatus(3)
		wantLetters(t, p, "takes 2000 bytes")
		want(t, "the rest arrive in order", slices.Equal(out.all(1), numbers(0, 1000)), true)
	}
}

func kafkaSecurity(t *testing.T, b broker) {
	b.create("secure", 1)
	out := b.follow("secure")
	writing := func(with string) string {
		return pipeline("", fromFile("n"), fmt.Sprintf("use: kafka, with: {brokers: %q, topic: secure, username: %s, %s}", b.SecureAddr, testkit.KafkaUser, with))
	}
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		with := fmt.Sprintf("sasl: %s, tls_ca: %q, password: ", mechanism, b.CA)
		p := project(t, writing(with+"'${env:SECRET}'"), "1")
		p.Setenv("SECRET", testkit.KafkaPassword)
		p.MustRun(run()...)
		refused(t, writing(with+"hunter0"), 1, "SASL_AUTHENTICATION_FAILED")
	}
	refused(t, writing("sasl: plain, password: hunter0, tls: true"), 1, "certificate")
	refused(t, writing("sasl: plain, password: hunter0"), 1, "TLS")
	want(t, "records", len(out.all(1)), 3)
}

// copying fills a topic, and returns a topology that copies it with some tasks at each end, and the copy.
func (b broker) copying(name, guarantee string) (topology func(tasks int) string, out *tail) {
	b.create(name, 5)
	b.create(name+"-out", 2)
	b.send(b.client, spread(name, 5, numbers(0, load)...)...)
	return func(tasks int) string {
		parallelism := ", parallelism: " + strconv.Itoa(tasks)
		return slowPipeline(guarantee, b.use("format: jsonl, topic: "+name+", group: "+name)+", outputs: [n]"+parallelism,
			b.use("key: n, topic: "+name+"-out")+parallelism)
	}, b.follow(name + "-out")
}

func (f *tail) finish(running *testkit.Process, guarantee string, count int) {
	f.t.Helper()
	running.WaitFor("every record", func() bool { return distinct(f.values()) >= count })
	running.Interrupt().WantStatus(0)
	wantAll(f.t, guarantee, f.all(2), count)
}

func kafkaKills(t *testing.T, b broker) {
	for _, guarantee := range []string{atLeastOnce, exactlyOnce} {
		topology, out := b.copying("kills-"+guarantee, guarantee)
		p := project(t, "")
		out.finish(killRepeatedly(t, p, out.count, func(round int) { p.Write("topology.yaml", topology([]int{2, 3, 1, 3, 2}[round])) }), guarantee, load)
		want(t, "committed", b.committed("kills-"+guarantee), load)
	}
}

// duringOutage runs more topologies through an outage, since each restart of the broker takes seconds.
type duringOutage struct {
	*testkit.Kafka
	before, after func()
}

func (d duringOutage) Kill()  { d.before(); d.Kafka.Kill() }
func (d duringOutage) Start() { d.after(); d.Kafka.Start() }

func kafkaOutage(t *testing.T, b broker) {
	guarantees := []string{atLeastOnce, exactlyOnce}
	var runs []*testkit.Process
	var outs []*tail
	for _, guarantee := range guarantees {
		topology, out := b.copying("outage-"+guarantee, guarantee)
		p := project(t, topology(2))
		p.Write("relay.py", strings.Replace(relay, "0.0005", "0.0015", 1))
		runs, outs = append(runs, p.Start(run()...)), append(outs, out)
	}
	b.create("twice", 1)
	twice := b.follow("twice")
	offerTwice(project(t, slowPipeline(exactlyOnce, fromFile("n"), b.use("topic: twice")), numbers(0, load)...), duringOutage{
		b.Kafka,
		func() {
			testkit.WaitFor(t, "records", func() bool { return outs[0].count() > 0 && outs[1].count() > 0 })
		},
		func() { runs[0].WaitForOutput(outageReport); runs[1].WaitForOutput(outageReport) },
	}, twice.count)
	wantAll(t, exactlyOnce, twice.all(1), load)
	for i, guarantee := range guarantees {
		b.send(b.newClient(), spread("outage-"+guarantee, 5, numbers(load, load+100)...)...)
		outs[i].finish(runs[i], guarantee, load+100)
	}
}

func kafkaExample(t *testing.T, b broker) {
	d := postgresAt(t, testkit.StartPostgres(t).URL)
	b.create("orders", 3)
	p := testkit.CopyProject(t, testkit.Path("examples", "kafka-postgres"))
	p.Setenv("DATABASE_URL", strings.Trim(strings.TrimPrefix(d.option, "url: "), `"`))
	for round := 1; round <= 2; round++ {
		var orders []string
		for i := range 1000 {
			orders = append(orders, fmt.Sprintf(`{"customer": "c%d", "cents": %d}`, i%2, i))
		}
		b.send(b.client, spread("orders", 3, append(orders, "not an order")...)...)
		running := p.Start("run", ".", "--var", "brokers="+b.Addr, "--data-dir", "data")
		running.WaitFor("the totals", func() bool {
			return slices.Equal(d.rows("SELECT sum(orders) FROM totals"), []string{strconv.Itoa(1000 * round)})
		})
		running.Kill()
	}
	d.want("SELECT * FROM totals ORDER BY customer", "c0|1000|499000", "c1|1000|500000")
}
