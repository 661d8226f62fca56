package grouping_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
	"rainband/tests/fuzzkit"
)

// exact is a number in a form that compares by value.
type exact string

// meaning decodes JSON so that equal values are deeply equal.
func meaning(t *testing.T, text string) any {
	t.Helper()
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || !json.Valid([]byte(text)) {
		t.Fatalf("%q is not JSON", text)
	}
	return withExactNumbers(value)
}

func withExactNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		number, _ := new(big.Rat).SetString(string(value))
		return exact(number.String())
	case []any:
		for i := range value {
			value[i] = withExactNumbers(value[i])
		}
	case map[string]any:
		for name := range value {
			value[name] = withExactNumbers(value[name])
		}
	}
	return value
}

var (
	hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d{2}`)
	halfOfAPair  = regexp.MustCompile(`(?i)\\ud[89a-f]`)
)

func FuzzCanonicalTextIsStableAndMeansTheSame(f *testing.F) {
	seeds := []string{`1.50`, `"a\n"`, `{"b":[1e3, -0.0],"a":"\ud83d\udc33","\u0062":null}`, `-12E-1`, `["\ud83d\ufffd\\udc33\udc33", true]`}
	fuzzkit.Run(f, 5000, seeds, func(t *testing.T, value []byte) {
		var tuples component.Tuples
		if tuples.Append(fmt.Appendf(nil, "[%s]", value)) != nil || len(tuples.Check([]string{"a"})) > 0 {
			return
		}
		once := string(grouping.NewKey(nil, []string{"a"}).Of(tuples.At(0)))
		if !json.Valid([]byte(once)) || canonical(once) != once {
			t.Fatalf("it became %s, and then %s", once, canonical(once))
		}
		// The model cannot tell the halves of pairs apart, and so neither the members that they name.
		namesHalves := halfOfAPair.Match(value) && strings.Contains(once, "{")
		if !namesHalves && !hugeExponent.Match(value) && !reflect.DeepEqual(meaning(t, once), meaning(t, string(value))) {
			t.Fatalf("it became %s", once)
		}
	})
}

// spell writes a value that is drawn from values, in a spelling that is drawn from style.
func spell(values, style *rand.Rand, depth int) string {
	space := strings.Repeat(" ", style.IntN(2))
	switch kind := values.IntN(5 - 2*min(depth/2, 1)); kind {
	case 0:
		digits, zeros := values.IntN(30)-10, style.IntN(3)
		if power := values.IntN(3) - 1; digits != 0 {
			return fmt.Sprintf("%d%s%se%d", digits, strings.Repeat("0", zeros), []string{"", ".0"}[style.IntN(2)], power-zeros)
		}
		return []string{"0", "-0", "0.0e7"}[zeros]
	case 1:
		return spellText(values, style)
	case 2:
		return []string{"null", "true", "false"}[values.IntN(3)]
	case 3:
		return "[" + spell(values, style, depth+1) + space + "," + spell(values, style, depth+1) + "]"
	}
	members := []string{`"a":` + space + spell(values, style, depth+1), `"\u0062"` + space + ":" + spell(values, style, depth+1)}
	first := style.IntN(2)
	return "{" + members[first] + "," + members[1-first] + space + "}"
}

func spellText(values, style *rand.Rand) string {
	letters := []rune("a/\"\\\né紅🐳\ufffd")
	var text strings.Builder
	for range values.IntN(3) {
		letter := letters[values.IntN(len(letters))]
		if style.IntN(2) == 0 {
			quoted, _ := json.Marshal(string(letter))
			text.Write(quoted[1 : len(quoted)-1])
			continue
		}
		for _, unit := range utf16.Encode([]rune{letter}) {
			fmt.Fprintf(&text, []string{`\u%04x`, `\u%04X`}[style.IntN(2)], unit)
		}
	}
	return `"` + text.String() + `"`
}

func TestKeysShareAHashExactlyWhenTheyAreEqual(t *testing.T) {
	style, key := rand.New(rand.NewPCG(1, 0)), grouping.NewKey([]string{"b"}, []string{"a", "b"})
	byHash, byMeaning := map[uint64]string{}, map[string]uint64{}
	for round := range uint64(20_000) {
		value := spell(rand.New(rand.NewPCG(round/4, 1)), style, 0)
		hash, meant := grouping.Hash(key.Of(fmt.Appendf(nil, "[%d, %s]", round, value))), fmt.Sprintf("%#v", meaning(t, value))
		if earlier, seen := byHash[hash]; seen && earlier != meant {
			t.Fatalf("%s has the hash of %s", value, earlier)
		}
		if earlier, seen := byMeaning[meant]; seen && earlier != hash {
			t.Fatalf("%s has another hash than an equal value", value)
		}
		byHash[hash], byMeaning[meant] = meant, hash
	}
}

// Saved entries go to the task that this gives, so it is fixed for good, like the hash.
func TestTheOwnerIsTheHashScaledToTheTasks(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 20_000 {
		hash, tasks := random.Uint64()>>random.IntN(2), 1+random.IntN(4096)
		want := new(big.Int).SetUint64(hash)
		if want.Rsh(want.Mul(want, big.NewInt(int64(tasks))), 64); int64(grouping.Owner(hash, tasks)) != want.Int64() {
			t.Fatalf("task %d of %d owns %#x, want %v", grouping.Owner(hash, tasks), tasks, hash, want)
		}
	}
}
