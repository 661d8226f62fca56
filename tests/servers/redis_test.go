package servers

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"rainband/tests/testkit"
)

// keyspace is a client of an emptied server.
type keyspace struct {
	*redis.Client
	t   *testing.T
	url string
}

func emptyRedis(t *testing.T, server *testkit.Redis) keyspace {
	k := keyspace{redis.NewClient(must(redis.ParseURL(server.URL + "?read_timeout=2m"))), t, server.URL}
	t.Cleanup(func() { k.Close() })
	must(k.FlushAll(t.Context()).Result())
	return k
}

func (k keyspace) use(with string) string {
	return fmt.Sprintf("use: redis, with: {url: %q, %s}", k.url, with)
}

func (k keyspace) do(args ...any) string {
	return fmt.Sprint(must(k.Do(k.t.Context(), args...).Result()))
}

func (k keyspace) add(from, to int) {
	pipe := k.Pipeline()
	for n := from; n < to; n++ {
		pipe.Do(k.t.Context(), "XADD", "in", "*", "n", n)
	}
	must(pipe.Exec(k.t.Context()))
}

// out returns the field n of each entry of the stream out.
func (k keyspace) out() (values []string) {
	for _, entry := range must(k.XRange(k.t.Context(), "out", "-", "+").Result()) {
		values = append(values, entry.Values["n"].(string))
	}
	return values
}

func (k keyspace) written() int { return int(must(k.XLen(k.t.Context(), "out").Result())) }

func (k keyspace) wantSettled() {
	k.t.Helper()
	group := must(k.XInfoGroups(k.t.Context(), "in").Result())[0]
	want(k.t, "pending entries", group.Pending, 0)
	want(k.t, "the group's last id", group.LastDeliveredID, must(k.XInfoStream(k.t.Context(), "in").Result()).LastGeneratedID)
}

func (k keyspace) finish(running *testkit.Process, count int) {
	k.t.Helper()
	running.WaitFor("every entry", func() bool { return distinct(k.out()) >= count })
	running.Interrupt().WantStatus(0)
}

func TestRedisSpout(t *testing.T) {
	t.Parallel()
	logging.Disable()
	server := testkit.StartRedis(t)
	t.Run("emits fields and rejects a malformed entry", func(t *testing.T) {
		k := emptyRedis(t, server)
		k.do("XADD", "in", "1-1", "n", "1", "note", "紅")
		k.do("XADD", "in", "1-2", "n", "one")
		k.do("XADD", "in", "1-3", "n", "3", "note", "\xff")
		k.do("XADD", "in", "1-4", "n", "4")
		p := project(t, pipeline("", k.use("stream: in, group: g, types: {n: int}, optional: note, metadata: [id, entry]")+", outputs: [n, note]", "use: stdout"))
		running := p.Start(run()...)
		running.WaitForOutput(`"1-4"`)
		want(t, "output", running.Interrupt().WantStatus(3).Stdout,
			`{"n":1,"note":"紅","id":"1-1","entry":{"n":"1","note":"紅"}}`+"\n"+`{"n":4,"note":null,"id":"1-4","entry":{"n":"4"}}`+"\n")
		wantLetters(t, p, "stream in, entry 1-2", "stream in, entry 1-3")
		k.wantSettled()
	})
	for _, guarantee := range []string{atLeastOnce, exactlyOnce} {
		copying := func(k keyspace, with string, tasks int) string {
			return slowPipeline(guarantee, k.use("stream: in"+with)+", outputs: [n], parallelism: "+strconv.Itoa(tasks), k.use("stream: out"))
		}
		t.Run("takes over what others left pending "+guarantee, func(t *testing.T) {
			k := emptyRedis(t, server)
			k.add(0, 100)
			k.do("XGROUP", "CREATE", "in", "g", "0")
			k.do("XREADGROUP", "GROUP", "g", "done", "COUNT", 10, "NOACK", "STREAMS", "in", ">")
			k.do("XREADGROUP", "GROUP", "g", "gone", "COUNT", 50, "STREAMS", "in", ">")
			k.finish(project(t, copying(k, ", group: g, reclaim: 200ms", 1)).Start(run()...), 90)
			wantAll(t, exactlyOnce, k.out(), 90)
			k.wantSettled()
		})
		t.Run("waits out an outage "+guarantee, func(t *testing.T) {
			k := emptyRedis(t, server)
			k.add(0, load)
			running := project(t, copying(k, ", group: g", 2)).Start(run()...)
			running.WaitFor("an entry", func() bool { return k.written() > 0 })
			server.Kill()
			running.WaitForOutput(outageReport)
			server.Start()
			k.add(load, load+100)
			k.finish(running, load+100)
			wantAll(t, exactlyOnce, k.out(), load+100) // an outage alone repeats nothing
			k.wantSettled()
		})
		t.Run("loses nothing to kills, as tasks go "+guarantee, func(t *testing.T) {
			k := emptyRedis(t, server)
			k.add(0, load)
			p := project(t, "")
			k.finish(killRepeatedly(t, p, k.written, func(round int) { p.Write("topology.yaml", copying(k, ", group: g", max(3-round, 1))) }), load)
			wantAll(t, guarantee, k.out(), load)
		})
	}
	t.Run("starts at the latest entry", func(t *testing.T) {
		k := emptyRedis(t, server)
		k.add(-5, 0)
		running := project(t, pipeline("", k.use("stream: in, start: latest")+", outputs: [n]", k.use("stream: out"))).Start(run()...)
		running.WaitFor("an entry", func() bool { k.add(0, 1); return k.written() > 0 })
		want(t, "first entry", k.out()[0], "0")
	})
}

func TestRedisSink(t *testing.T) {
	t.Parallel()
	tlsPort, pem := strconv.Itoa(testkit.FreePort(t)), project(t, "").WriteCertificate("redis.pem")
	server := testkit.StartRedis(t, "--tls-port", tlsPort, "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-ca-cert-file", pem)
	words := []string{`["a", 1]`, `["b", 2]`, `["a", 0.5]`}
	for _, test := range []struct{ with, query, result string }{
		{"counter: 'seen:{word}'", "MGET seen:a seen:b", "[2 1]"},
		{"counter: sum, value: n", "GET sum", "3.5"},
		{"counter: h, field: '{word}'", "HMGET h a b", "[2 1]"},
		{"counter: h, field: '{word}', value: n", "HMGET h a b", "[1.5 2]"},
		{"hash: 'last:{word}'", "HMGET last:a word n", "[a 0.5]"},
		{"hash: h, field: '{word}!', value: n", "HMGET h a! b!", "[0.5 2]"},
		{"stream: out, max_length: 1000", "XLEN out", "3"},
	} {
		t.Run(test.with, func(t *testing.T) {
			k := emptyRedis(t, server)
			project(t, pipeline("", fromFile("word, n"), k.use(test.with)), words...).MustRun(run()...)
			var query []any
			for word := range strings.FieldsSeq(test.query) {
				query = append(query, word)
			}
			want(t, test.query, k.do(query...), test.result)
			want(t, "ledgers left", k.do("KEYS", "rainband:*"), "[]")
		})
	}
	t.Run("rejects only the tuples that it cannot take", func(t *testing.T) {
		k := emptyRedis(t, server)
		k.do("LPUSH", "b", "x")
		p := project(t, pipeline(exactlyOnce, fromFile("word, n"), k.use("counter: '{word}', value: n")), append(words, `[null, 1]`, `["a", "x"]`)...)
		p.Run(run()...).WantStatus(3)
		wantLetters(t, p, "WRONGTYPE", "word has no value", "not a valid float")
		want(t, "a", k.do("GET", "a"), "1.5")
	})
	t.Run("refuses a login, a right or a key that is wrong", func(t *testing.T) {
		k := emptyRedis(t, server)
		k.do("SET", "out", "x")
		refused(t, pipeline("", fromFile("n"), k.use("stream: out")), 1, "holds a string, not a stream")
		refused(t, pipeline("", k.use("stream: out")+", outputs: [n]", "use: stdout"), 1, "WRONGTYPE")
		refused(t, pipeline("", fromFile("n"), k.use("stream: s, password: hunter0")), 1, "WRONGPASS")
		refused(t, pipeline("", fromFile("n"), k.use("stream: '{m}'")), 2, `stream names the field "m"`)
		k.do("ACL", "SETUSER", "reader", "on", ">hunter5", "+@read", "~*")
		k.url = "redis://reader:hunter5@" + server.Addr
		refused(t, pipeline("", fromFile("n"), k.use("stream: s")), 1, "must run scripts")
	})
	t.Run("connects with TLS", func(t *testing.T) {
		k := emptyRedis(t, server)
		k.url = "rediss://:" + testkit.RedisPassword + "@127.0.0.1:" + tlsPort
		refused(t, pipeline("", fromFile("n"), k.use("stream: out")), 1, "certificate")
		project(t, pipeline("", fromFile("n"), k.use(fmt.Sprintf("stream: out, tls_ca: %q, tls_cert: %[1]q", pem))), "1").MustRun(run()...)
		want(t, "entries", k.written(), 1)
	})
	t.Run("waits while the server is full", func(t *testing.T) {
		k := emptyRedis(t, server)
		k.do("CONFIG", "SET", "maxmemory", "1")
		running := project(t, pipeline("", fromFile("n"), k.use("stream: out")), numbers(0, 100)...).Start(run()...)
		running.WaitForOutput("OOM")
		k.do("CONFIG", "SET", "maxmemory", "0")
		running.Wait().WantStatus(0)
		wantAll(t, exactlyOnce, k.out(), 100)
	})
	t.Run("publishes a checkpoint once, however often it is offered", func(t *testing.T) {
		k := emptyRedis(t, server)
		offerTwice(project(t, slowPipeline(exactlyOnce, fromFile("n"), k.use("stream: out")), numbers(0, load)...), server, k.written)
		wantAll(t, exactlyOnce, k.out(), load)
	})
}
