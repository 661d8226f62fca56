package servers

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

// kafkaOnACluster copies a topic to Redis on two workers, which it kills, with passwords in the topology's file.
func kafkaOnACluster(t *testing.T, b broker) {
	k := emptyRedis(t, testkit.StartRedis(t))
	b.create("cluster", 3)
	b.send(b.client, spread("cluster", 3, numbers(0, load)...)...)
	cluster := testkit.StartCluster(t, 0)
	supervisor := cluster.AddSupervisor(2)
	source := fmt.Sprintf("use: kafka, outputs: [n], with: {brokers: %q, topic: cluster, format: jsonl, sasl: plain, username: %s, password: %s, tls_ca: %q, shared: true}",
		b.SecureAddr, testkit.KafkaUser, testkit.KafkaPassword, b.CA)
	p := cluster.Join(project(t, slowPipeline(exactlyOnce, source, k.use("stream: out"))))
	p.MustRun("submit", ".", "-c", "topology.workers=2")
	testkit.WaitFor(t, "an entry", func() bool { return k.written() > 0 })
	for _, pid := range supervisor.Workers() {
		want(t, "kill", syscall.Kill(pid, syscall.SIGKILL), nil)
	}
	testkit.WaitFor(t, "every entry", func() bool { return distinct(k.out()) >= load })

	lagIs := func(lag int) bool {
		return regexp.MustCompile(fmt.Sprintf(`"lag": ?%d\b`, lag)).MatchString(p.MustRun("status", "test", "--json").Stdout)
	}
	testkit.WaitFor(t, "no lag", func() bool { return lagIs(0) })
	p.MustRun("deactivate", "test")
	sent := load
	for unread := 0; unread == 0; sent += 50 { // the spout may still read some before it hears of the pause
		b.send(b.client, spread("cluster", 3, numbers(sent, sent+50)...)...)
		testkit.WaitFor(t, "the lag to be what is unread", func() bool {
			unread = sent + 50 - distinct(k.out())
			return lagIs(unread)
		})
	}
	p.MustRun("activate", "test")
	testkit.WaitFor(t, "the last entries", func() bool { return distinct(k.out()) >= sent })
	wantAll(t, exactlyOnce, k.out(), sent)

	for _, args := range [][]string{{"validate", "."}, {"status", "test", "--json"}, {"errors", "test"}, {"logs", "test"}} {
		if result := p.MustRun(args...); strings.Contains(result.Stdout+result.Stderr, "hunter") {
			t.Errorf("%s shows a password", args[0])
		}
	}
}
