package engine_test

import (
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestTextOnStdoutIsLoggedAndLosesNothing(t *testing.T) {
	p := project(t, counting("count: 6")+through(""), files{"work.py": "print('before the pid {', flush=True)\n" + classic(`
    n = tup["tuple"][0]
    text = json.dumps({"command": "emit", "tuple": [n], "anchors": [tup["id"]], "need_task_ids": False}, indent=1)
    if n == 1:
        write("between {messages}\nend\n" + text + "\nend\n")
    elif n == 2:
        write("no newline" + text + "\nend\n")
    elif n == 3:
        write(text.replace("\n", "\namid the lines\n", 1) + "\nend\n")
    elif n == 4:
        write(text + "\nbefore the terminator\nend\n")
    elif n == 5:
        write(text + "\nendbeside the terminator\n")
    elif kit.first_time("damaged"):
        write(text[:8] + "amid a word\n" + text[8:] + "\nend\n")
    else:
        write(text + "\nend\n")
    ack(tup)`)})
	result := p.MustRun("run").WantStderr("work[3]: before the pid {", "work[3]: between {messages}", "work[3]: no newline",
		"work[3]: amid the lines", "work[3]: before the terminator", "work[3]: beside the terminator", "amid a word")
	wantEqual(t, "results", slices.Compact(printed(t, result.Stdout)), upTo(6))
	wantRestarts(t, result, "work", 1)
}

func TestWhatAnSDKBoltPrintsIsLoggedAndCannotDriveTheTerminal(t *testing.T) {
	p := project(t, counting("count: 2")+through(""), passing(`print("said", n, "\x1b[2J")`+"\nos.write(1, b'native\\nend\\n')"))
	result := p.MustRun("run").WantStderr(`work[3]: said 2 \x1b[2J`, "work[3]: native")
	wantEqual(t, "results", printed(t, result.Stdout), upTo(2))
}

// echoes holds a bolt for each gear that emits its input as it is.
var echoes = files{
	"batched.py": bolt("\n    def process(self, tup): self.emit(tup.values)"),
	"plain.py":   classic("\n    emit(tup['tuple'], tup)\n    ack(tup)"),
}

const throughBothGears = `bolts:
  batched: {run: python3 batched.py, inputs: [source], outputs: [n]}
  plain: {run: python3 plain.py, inputs: [batched], outputs: [n]}
  print: {use: stdout, inputs: [plain]}
`

func TestValuesComeOutAsTheyWentIn(t *testing.T) {
	p := project(t, strings.Replace(counting("count: 1"), "source.py", "own.py", 1)+throughBothGears, echoes)
	p.Write("own.py", spout(`
    def next_tuple(self):
        self.emit([["紅樓夢", "🐳", "a\u2028b", 2**53 + 1, -(10**30), 1.0, None, {"k": [True]}]], id=1)
        self.done()`))
	p.Setenv("LANG", "C")
	p.Setenv("LC_ALL", "C")
	got := strings.ReplaceAll(p.MustRun("run").Stdout, " ", "")
	if want := "{\"n\":[\"紅樓夢\",\"🐳\",\"a\u2028b\",9007199254740993,-1000000000000000000000000000000,1.0,null,{\"k\":[true]}]}\n"; got != want {
		t.Errorf("got %s want %s", got, want)
	}
}

func TestClassicMessagesAreASCIIAndNeverSplitAcrossReads(t *testing.T) {
	p := project(t, readingLines+through(""), files{
		"input.txt": strings.Repeat("紅樓夢 🐳\n", 3000),
		"work.py": imports + `from classic import send
while chunk := os.read(0, 1 << 20):
    assert chunk.endswith(b"\nend\n"), "a read ended in a message"
    for text in chunk.decode("ascii").split("\nend\n")[:-1]:
        message = json.loads(text)
        if "conf" in message:
            send(pid=os.getpid())
        elif message["stream"] == "__heartbeat":
            send(command="sync")
        else:
            assert message["tuple"] == ["紅樓夢 🐳"]
            send(command="ack", id=message["id"])
`})
	wantRestarts(t, p.MustRun("run").WantStderr("3,000 acked"), "work", 0)
}

func TestABadEmitFailsItsInputAlone(t *testing.T) {
	t.Parallel()
	raw := func(values string) files {
		return files{"work.py": classic(`
    values = ` + values + ` if tup["tuple"] == [2] else json.dumps(tup["tuple"]).encode()
    write(b'{"command":"emit","need_task_ids":false,"anchors":["%s"],"tuple":%s}\nend\n' % (tup["id"].encode(), values))
    ack(tup)`)}
	}
	for name, c := range map[string]struct {
		work  files
		cause string
	}{
		"classic NaN":       {raw(`b"[NaN]"`), "NaN"},
		"classic bytes":     {raw(`b'["\xff"]'`), "not valid UTF-8"},
		"classic width":     {raw(`b"[1,2]"`), "wrong number of values"},
		"batched NaN":       {passing("if n == 2: self.emit([float('nan')])"), "JSON"},
		"batched surrogate": {passing(`if n == 2: self.emit(["\udcff"])`), "surrogate"},
		"batched width":     {passing("if n == 2: self.emit([1, 2])"), "values"},
		"batched stream":    {passing("if n == 2: self.emit([1], stream='nowhere')"), "nowhere"},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, counting("count: 3")+through("retry: {backoff: 1ms}"), c.work)
			result := p.Run("run").WantStderr("work[3] error", c.cause)
			letters := deadLetters(t, p, result)
			wantEqual(t, "results", printed(t, result.Stdout), []int{1, 3})
			wantEqual(t, "dead letters", lettered(t, letters), []int{2})
			wantRestarts(t, result, "work", 0)
			if !strings.Contains(letters[0].Cause, c.cause) {
				t.Errorf("the cause is %q", letters[0].Cause)
			}
		})
	}
}

func TestATupleOfTheWrongWidthLeavesTheOthersInItsEmitWhole(t *testing.T) {
	p := project(t, counting("count: 3")+`
bolts:
  pair: {run: python3 pair.py, inputs: [source], outputs: [a, b], batch: {max: 3, wait: 1h}, retry: {backoff: 1ms}}
  add: {run: python3 add.py, inputs: [pair], outputs: [n]}
  print: {use: stdout, inputs: [add]}
`, files{
		"pair.py": bolt(`
    def process(self, tup):
        self.emit([1] if tup[0] == 1 else [tup[0], 10])`),
		"add.py": bolt(`
    def process(self, tup):
        self.emit([sum(tup.values)])`),
	})
	result := p.Run("run")
	wantEqual(t, "results", printed(t, result.Stdout), []int{12, 13})
	wantEqual(t, "dead letters", lettered(t, deadLetters(t, p, result)), []int{1})
}

func TestATenMegabyteFieldIsIntact(t *testing.T) {
	p := project(t, readingLines+throughBothGears, echoes)
	field := strings.Repeat("0123456é", 10<<20/9)
	p.Write("input.txt", field+"\n")
	if got := testkit.Records[struct{ N string }](t, p.MustRun("run").Stdout); len(got) != 1 || got[0].N != field {
		t.Error("the field has changed")
	}
}

func TestAMessagePastTheLimitIsRefusedWithItsSize(t *testing.T) {
	inBothGears(t, "if n == 2: n = 'x' * 300_000", func(t *testing.T, work files) {
		p := project(t, "config: {rainband.message.max.bytes: 100000}\n"+counting("count: 3")+through("retry: {attempts: 1}"), work)
		result := p.Run("run").WantStderr("rainband.message.max.bytes", "100000", " bytes")
		wantEqual(t, "dead letters", lettered(t, deadLetters(t, p, result)), []int{2})
		wantEqual(t, "results", slices.Compact(printed(t, result.Stdout)), []int{1, 3})
	})
}

// noting is a spout that handles failures itself, by noting them.
var noting = spout("\n    def fail(self, id): kit.note('fails', id)")

func TestSettlingATupleTwiceIsOnlyAWarning(t *testing.T) {
	t.Parallel()
	for gear, work := range map[string]string{
		"classic": classic(`
    send(command="fail", id=tup["id"])
    emit([1], tup)
    ack(tup)
    ack(tup)`),
		"batched": bolt(`
    auto_ack = False
    def process(self, tup):
        self.fail(tup, "no")
        self.emit([1], anchors=[tup])
        self.ack(tup)
        self.ack(tup)`),
	} {
		t.Run(gear, func(t *testing.T) {
			p := project(t, strings.Replace(counting("count: 1"), "source.py", "own.py", 1)+through(""), files{"own.py": noting, "work.py": work})
			result := p.MustRun("run").WantStderr("work[3] warn", "already settled")
			wantEqual(t, "fails", noted(t, p, "fails"), []int{1})
			wantEqual(t, "acks", noted(t, p, "acks"), nil)
			wantEqual(t, "results", printed(t, result.Stdout), nil)
			wantRestarts(t, result, "work", 0)
		})
	}
}

func TestAckingAHeartbeatIsOnlyAWarning(t *testing.T) {
	p := project(t, counting("count: 50")+through(""), files{
		"work.py": strings.Replace(echoes["plain.py"], "run(process)", "run(process, heartbeat=ack)", 1),
	})
	result := p.MustRun("run")
	wantTimes(t, result.Stderr, "settled a heartbeat", 1)
	wantEqual(t, "results", printed(t, result.Stdout), upTo(50))
	wantRestarts(t, result, "work", 0)
}
