package clusterstate

import (
	"strings"
	"testing"

	"rainband/tests/testkit"
)

type letter struct {
	Letter, Cause string
	Attempts      int
	Tuple         []string
}

func (j *job) letters(flags ...string) []letter {
	j.t.Helper()
	return testkit.Records[letter](j.t, j.MustRun(append([]string{"dead-letters", "count", "--json"}, flags...)...).Stdout)
}

func (j *job) awaitLetters(count int) (found []letter) {
	j.t.Helper()
	testkit.WaitFor(j.t, "the dead letters", func() bool { found = j.letters(); return len(found) >= count })
	if len(found) > count {
		j.t.Fatalf("the dead letters are %v, want %d", found, count)
	}
	return found
}

func TestDeadLettersAreListedReplayedAndPurged(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, j *job) {
		j.send("submit").WantStatus(0)
		j.feed(50)
		j.appendInput("poison <a>\npoison b\npoison c\n\xff\n")
		j.feed(50)
		j.awaitExact()
		ids := map[string]string{}
		for _, letter := range j.awaitLetters(4) {
			ids[strings.Join(letter.Tuple, "")] = letter.Letter
		}
		j.MustRun("dead-letters", "count", ids["poison <a>"]).WantStdout("failed in split after 3 attempts", `["poison <a>"]`, "cannot take poison")
		j.MustRun("dead-letters", "count", "--purge", ids["poison c"]).WantStderr("1 dead letter deleted")
		j.Run("dead-letters", "count", "--purge", ids["poison c"]).WantStatus(1).WantStderr("no dead letter was found")
		j.Run("dead-letters", "count", "purge").WantStatus(2).WantStderr("--purge")

		j.MustRun("dead-letters", "count", "--replay", ids["poison b"])
		for _, letter := range j.awaitLetters(3) {
			if letter.Letter == ids["poison b"] {
				t.Error("a letter that failed again has kept its id")
			}
		}
		j.shared.Write("mended", "")
		j.Run("dead-letters", "count", "--replay").WantStatus(1).WantStderr("2 dead letters replayed", ids[""]+": the record never became a tuple")
		j.want["poison"], j.want["<a>"], j.want["b"] = 2, 1, 1
		j.awaitExact()

		j.MustRun("kill", "count")
		j.awaitLetters(1)
		j.Run("dead-letters", "count", "--replay").WantStatus(1).WantStderr("is not running")
		j.MustRun("dead-letters", "count", "--purge")
		j.awaitLetters(0)
	})
}

func TestDeadLettersAreGatheredFromEveryMachine(t *testing.T) {
	t.Parallel()
	j := newJob(t, startCluster(t, 2))
	j.edit("name: count\n", "name: count\nguarantee: at-least-once\n")
	j.edit("follow: true}\n", "follow: false}\n    parallelism: 2\n")
	j.appendInput(strings.Repeat("poison\n", 6))
	j.send("submit").WantStatus(0)
	machines := map[string]bool{}
	for _, letter := range j.awaitLetters(6) {
		machine, _, _ := strings.Cut(letter.Letter, "-")
		machines[machine] = true
	}
	if len(machines) != 2 {
		t.Fatalf("the letters are on %v, want two machines", machines)
	}
	j.shared.Write("mended", "")
	j.MustRun("dead-letters", "count", "--replay").WantStderr("6 dead letters replayed")
	j.want["poison"] = 6
	j.awaitState()
	j.awaitLetters(0)

	j.cluster.Supervisors[0].Kill()
	j.Run("dead-letters", "count").WantStatus(1).WantStderr("out of reach")
}

func TestTheCommandsWorkOnTheFolderOfARun(t *testing.T) {
	t.Parallel()
	for _, guarantee := range []string{"exactly-once", "at-least-once"} {
		t.Run(guarantee, func(t *testing.T) {
			t.Parallel()
			j := newLocalJob(t)
			j.edit("name: count\n", "name: count\nguarantee: "+guarantee+"\n")
			j.flags = append(j.flags, "--data-dir", "data")
			j.Run("state", "count", "count", "--data-dir", "data").WantStatus(1).WantStderr("not the --data-dir of a run")
			run := j.Start(append([]string{"run"}, j.flags...)...)
			j.appendInput("poison 42\n")
			j.feed(50)
			j.awaitState("--data-dir", "data")
			run.WaitFor("the dead letter", func() bool { return len(j.letters("--data-dir", "data")) == 1 })
			run.Interrupt().WantStatus(3)
			j.Run("state", "other", "count", "--data-dir", "data").WantStatus(1).WantStderr("it has: count")

			j.shared.Write("mended", "")
			j.MustRun("dead-letters", "count", "--replay", "--data-dir", "data").WantStderr("1 dead letter queued")
			j.send("run", "--until-idle", "100ms").WantStatus(0).WantStderr("replayed 1 dead letter")
			j.want["poison"], j.want["42"] = 1, 1
			j.awaitState("--data-dir", "data")
			j.MustRun("dead-letters", "count", "--data-dir", "data").WantStderr("no dead letters")
			j.MustRun("state", "count", "count", "42", "--data-dir", "data").WantStdout("1\n")
			if got := j.MustRun("state", "count", "count", "--after", `"42"`, "-n", "1", "--data-dir", "data").Stdout; got != "\"poison\"\t1\n" {
				t.Errorf("the key after 42 is %q", got)
			}
		})
	}
}
