package servers

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

var lossReport = regexp.MustCompile(`the stream in lost at least (\d+) of its entries`)

// lossyStream is the stream "in", whose entry n has the id n-0, and a project that prints it.
type lossyStream struct {
	keyspace
	project *testkit.Project
	args    []string
}

// change adds the entries from one number to another and runs some commands, with no read in between.
func (s lossyStream) change(from, to int, commands ...string) {
	pipe := s.TxPipeline()
	for n := from; n <= to; n++ {
		pipe.Do(s.t.Context(), "XADD", "in", n, "n", n)
	}
	for _, command := range commands {
		var words []any
		for word := range strings.FieldsSeq(command) {
			words = append(words, word)
		}
		pipe.Do(s.t.Context(), words...)
	}
	must(pipe.Exec(s.t.Context()))
}

func waitForEntry(running *testkit.Process, n int) {
	running.WaitFor(fmt.Sprint("entry ", n), func() bool { return strings.Contains(running.Stdout(), fmt.Sprintf(`{"n":"%d"}`, n)) })
}

// wantLosses ends a run once it has printed an entry, and compares the numbers that it reported.
func (s lossyStream) wantLosses(running *testkit.Process, last int, wanted ...int) testkit.Result {
	s.t.Helper()
	waitForEntry(running, last)
	running.WaitFor("any group to be told", func() bool {
		groups := must(s.XInfoGroups(s.t.Context(), "in").Result())
		saved := s.HGet(s.t.Context(), "rainband:passed:in:g", "0").Val()
		return len(groups) == 0 || groups[0].Pending == 0 && strings.HasPrefix(saved, fmt.Sprint(last, "-0 "))
	})
	result := running.Interrupt().WantStatus(0)
	var got []int
	for _, match := range lossReport.FindAllStringSubmatch(result.Stderr, -1) {
		got = append(got, must(strconv.Atoi(match[1])))
	}
	if !slices.Equal(got, wanted) {
		s.t.Errorf("reported losses of %v, want %v:\n%s", got, wanted, result.Stderr)
	}
	return result
}

func (s lossyStream) start() *testkit.Process { return s.project.Start(s.args...) }

func TestRedisSpoutReportsEntriesThatWentUnread(t *testing.T) {
	t.Parallel()
	server := testkit.StartRedis(t)
	open := func(t *testing.T, k keyspace, guarantee, with string, args []string) lossyStream {
		return lossyStream{k, project(t, pipeline(guarantee, k.use("stream: in"+with)+", outputs: [n]", "use: stdout")), args}
	}
	for _, way := range []struct {
		name, guarantee, with string
		args                  []string
	}{
		{"by a saved position", atLeastOnce, "", resumable},
		{"as a consumer", atLeastOnce, ", group: g", run()},
		{"with a group that follows", exactlyOnce, ", group: g", run()},
	} {
		t.Run(way.name, func(t *testing.T) {
			s := open(t, emptyRedis(t, server), way.guarantee, way.with, way.args)
			s.change(1, 10, "XTRIM in MAXLEN 5", "XDEL in 8") // before the first start
			running := s.start()
			waitForEntry(running, 10)
			s.change(11, 12, "XDEL in 9", "XTRIM in MAXLEN 2") // all of them read
			waitForEntry(running, 12)
			s.change(13, 2000, "XTRIM in MINID 20")
			s.wantLosses(running, 2000, 7)

			s.change(2001, 2010, "XTRIM in MAXLEN 7", "XDEL in 2008") // while it is stopped
			s.wantLosses(s.start(), 2010, 4)

			s.change(2011, 2012, "XTRIM in MAXLEN 2")
			running = s.start()
			waitForEntry(running, 2012)
			s.change(2013, 2015, "XDEL in 2014")
			s.wantLosses(running, 2015, 1)
		})
	}
	t.Run("not what another consumer took, even across a restart of the server", func(t *testing.T) {
		s := open(t, emptyRedis(t, server), atLeastOnce, ", group: g", run())
		const steal = "XREADGROUP GROUP g other COUNT 5 NOACK STREAMS in >"
		s.change(1, 10)
		running := s.start()
		waitForEntry(running, 10)
		s.change(11, 20, steal, "XTRIM in MAXLEN 5")
		waitForEntry(running, 20)
		server.Kill()
		server.Start()
		s.change(21, 30, steal, "XTRIM in MAXLEN 5")
		s.wantLosses(running, 30)
	})
	t.Run("and reads on while the server is full", func(t *testing.T) {
		s := open(t, emptyRedis(t, server), atLeastOnce, "", run())
		s.change(1, 10)
		s.do("CONFIG", "SET", "maxmemory", "1")
		defer s.do("CONFIG", "SET", "maxmemory", "0")
		s.wantLosses(s.start(), 10)
	})
	t.Run("or warns that its user cannot tell", func(t *testing.T) {
		k := emptyRedis(t, server)
		k.do("ACL", "SETUSER", "reader", "on", ">hunter5", "+@read", "~*")
		k.url = "redis://reader:hunter5@" + server.Addr
		s := open(t, k, atLeastOnce, "", run())
		s.change(1, 10)
		s.wantLosses(s.start(), 10).WantStderr("will not be reported", "MULTI")
	})
}
