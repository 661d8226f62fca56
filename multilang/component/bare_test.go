package component_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"rainband/multilang/component"
)

func TestRunsOfOneValueAreCutAndSentBareAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	odd := []string{`1`, `"é"`, `"\"],[\""`, `"],["`, `["a"]`, `{"a":"b"}`, `null`, ` "a" `}
	for range 500 {
		values := make([]string, 1+random.IntN(30))
		for i := range values {
			if values[i] = `"` + strings.Repeat("w", random.IntN(20)) + `"`; random.IntN(6) == 0 {
				values[i] = odd[random.IntN(len(odd))]
			}
		}
		var tuples component.Tuples
		message := `{"tuples":[[` + strings.Join(values, "],[") + `]]}`
		if _, size := component.CutTuples([]byte(message), nil, &tuples); size != len(message) || tuples.Len() != len(values) {
			t.Fatalf("cut %d tuples from %d bytes of %s", tuples.Len(), size, message)
		}
		from := random.IntN(len(values) + 1)
		rest := tuples.Slice(from, len(values))
		if got, want := string(rest.AppendBare([]byte("<"))), "<"+strings.Join(values[from:], ","); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
