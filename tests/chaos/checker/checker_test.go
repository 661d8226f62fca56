package checker

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestTheCheckerSharesNoCodeWithTheEngine(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}").Output()
	if err != nil {
		t.Fatal(err)
	}
	if packages := strings.Fields(string(out)); !slices.Equal(packages, []string{"rainband/tests/chaos/checker"}) {
		t.Errorf("beyond the standard library, it is made of %v", packages)
	}
}

func TestEachWrongOutputIsCaught(t *testing.T) {
	const fed = 100
	line := func(id, count int) string {
		return fmt.Sprintf(`{"n":%d,"part":%d,"key":%d,"count":%d}`+"\n", id/Parts, id%Parts, id%Keys, count)
	}
	var right []string
	for id := range Parts * fed {
		right = append(right, line(id, id/Keys+1))
	}
	with := func(at int, lines ...string) []string { return slices.Replace(slices.Clone(right), at, at+1, lines...) }
	for name, c := range map[string]struct {
		lines                    []string
		atLeastOnce, exactlyOnce error
	}{
		"right":                   {right, nil, nil},
		"a part missing":          {with(71), ErrLost, ErrLost},
		"the last line torn":      {with(len(right)-1, `{"n":99`), ErrLost, ErrLost},
		"a repeat":                {with(71, right[71], right[71]), nil, ErrRepeated},
		"an update applied twice": {with(71, line(71, 3)), nil, ErrMiscounted},
		"a record never fed":      {with(71, right[71], line(Parts*fed, 9)), ErrDamaged, ErrDamaged},
		"two lines run together":  {with(71, `{"n":35,`), ErrDamaged, ErrDamaged},
		"an empty object":         {with(71, right[71], "{}\n"), ErrDamaged, ErrDamaged},
	} {
		var output Output
		read := output.Read([]byte(strings.Join(c.lines, "")))
		if err := errors.Join(read, output.AtLeastOnce(fed)); !errors.Is(err, c.atLeastOnce) {
			t.Errorf("%s, at least once: got %v, want %v", name, err, c.atLeastOnce)
		}
		if err := errors.Join(read, output.ExactlyOnce(fed)); !errors.Is(err, c.exactlyOnce) {
			t.Errorf("%s, exactly once: got %v, want %v", name, err, c.exactlyOnce)
		}
	}

	var output Output
	if err := output.Read([]byte(right[0] + right[1])); err != nil || output.Whole() != 1 {
		t.Fatalf("one record read as %d: %v", output.Whole(), err)
	}
	if err := output.Read([]byte(right[0] + right[2] + right[1])); !errors.Is(err, ErrDamaged) {
		t.Errorf("a line that was taken back: got %v", err)
	}
}

func TestADeposedLeadersWriteIsCaught(t *testing.T) {
	create := func(session uint64, node string) Transaction {
		return Transaction{Session: session, Created: []string{node}, Written: []string{node}}
	}
	const assignment = "/rainband/assignments/a"
	history := []Transaction{
		create(1, nimbusFolder+"/one"), create(2, nimbusFolder+"/two"), create(1, leaderNode), create(1, assignment),
		create(2, leaderNode), create(2, assignment), create(3, nimbusFolder+"/one"),
	}
	if seen, err := OneLeader(history); err != nil || seen != (Leadership{Handovers: 1, Writes: 2}) {
		t.Errorf("a sound history: got %+v, %v", seen, err)
	}
	for _, session := range []uint64{1, 3, 4} {
		if _, err := OneLeader(append(slices.Clip(history), create(session, assignment))); !errors.Is(err, ErrTwoLeaders) {
			t.Errorf("a write by session %d: got %v", session, err)
		}
	}
}
