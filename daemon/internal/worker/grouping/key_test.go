package grouping_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
)

// Saved state is filed by these hashes, so they must never change. They are the reference XXH3's.
func TestHashesAreFixed(t *testing.T) {
	for canonical, want := range map[string]uint64{
		`""`:                                  0xa10276e838f45d34,
		`"whale"`:                             0x8a02263e355a70fc,
		`"紅樓夢"`:                               0xb1ad0d90e0a5aca2,
		`0`:                                   0x1982e3a7bb241055,
		`15e-1`:                               0x41fb7b831802cd88,
		`null`:                                0xb785b6ec423c44e1,
		`["a",1]`:                             0xf185331ef0584728,
		`{"a":1,"b":[true]}`:                  0x83315254399c0f48,
		`"` + strings.Repeat("x", 200) + `"`:  0xa46e2120fc7f0c0b,
		`"` + strings.Repeat("x", 2000) + `"`: 0x588dfa6a2ebf7159,
	} {
		if got := grouping.Hash([]byte(canonical)); got != want {
			t.Errorf("the hash of %.20s is %#x, want %#x", canonical, got, want)
		}
	}
}

func canonical(value string) string { return string(component.Canonical([]byte(value))) }

// The canonical text is what is hashed, so it is fixed too.
func TestEqualValuesShareOneSpelling(t *testing.T) {
	for want, spellings := range map[string][]string{
		`1`:                      {`1.0`, `1e0`, `10E-1`, `0.001e+3`},
		`0`:                      {`-0`, `0.0`, `-0e5`},
		`-1200`:                  {`-12e2`, `-1200.00`},
		`15e-1`:                  {`1.5`, `1.50`, `0.15e1`},
		`9007199254740993`:       {`9007199254740993.0`},
		`1e500`:                  {"1" + strings.Repeat("0", 500), `10e499`},
		`1e99999999999`:          {`10e99999999998`},
		`"é/🐳"`:                  {`"\u00e9\/\ud83d\udc33"`, `"\u00E9/🐳"`},
		`"\u000a\"\\"`:           {`"\n\u0022\u005c"`},
		`"\ud83d"`:               {`"\uD83D"`},
		`["\udc33🐳�","\\ud83d"]`: {`["\uDC33\ud83d\udc33\ufffd", "\u005cud83d"]`},
		`[1,[],{}]`:              {`[ 1.0, [ ], { } ]`},
		`{"a":null,"b":true}`:    {`{"b": true, "\u0061": null}`},
	} {
		for _, spelling := range append(spellings, want) {
			if got := canonical(spelling); got != want {
				t.Errorf("%.40s became %.40s, want %s", spelling, got, want)
			}
		}
	}
}

func TestDifferentValuesStayApart(t *testing.T) {
	seen := map[string]string{}
	for _, value := range []string{
		`1`, `"1"`, `[1]`, `true`, `"true"`, `null`, `""`, `[]`, `{}`, `["a","b"]`, `["a,b"]`, `["a\",\"b"]`,
		`"\ud83d"`, `"\ud83e"`, `"\ufffd"`, `"\ufffdd83d"`, `{"\ud83d":1,"\ud83e":1}`, `{"\ud83d":1}`,
		`9007199254740992`, `9007199254740993`, `0.1`, `0.10000000000000001`, `1e99999999999999999999`, `1e99999999999999999998`,
	} {
		if other, clash := seen[canonical(value)]; clash {
			t.Errorf("%s and %s have the same key", value, other)
		}
		seen[canonical(value)] = value
	}
}

func TestNumbersAgreeWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	spellings := map[string]string{}
	for range 20_000 {
		number := []string{"", "-"}[random.IntN(2)] + fmt.Sprint(random.IntN(12)*[]int{1, 10, 100}[random.IntN(3)]) +
			[]string{"", ".0", ".5", ".050"}[random.IntN(4)] + []string{"", "e0", "E+2", "e-1", "e-02", "e399", "e398"}[random.IntN(7)]
		exact, _ := new(big.Rat).SetString(number)
		got := canonical(number)
		if back, ok := new(big.Rat).SetString(got); !ok || back.Cmp(exact) != 0 {
			t.Fatalf("%s became %s", number, got)
		}
		if earlier, seen := spellings[exact.String()]; seen && earlier != got {
			t.Fatalf("%s became %s, and an equal number %s", number, got, earlier)
		}
		spellings[exact.String()] = got
	}
}

func TestKeysPickTheirFields(t *testing.T) {
	for _, c := range []struct{ key, fields, tuple, want string }{
		{"a", "a", `["x"]`, `"x"`},
		{"a", "a", `[ "\u0078" ]`, `"x"`},
		{"b", "a b", `["x,", 2.0]`, `2`},
		{"c a", "a b c", `["x", [1, "]"], null]`, `[null,"x"]`},
		{"", "a b", `["x","y"]`, `"x"`},
		{"", "", `[]`, `[]`},
	} {
		key := grouping.NewKey(strings.Fields(c.key), strings.Fields(c.fields))
		if got := string(key.Of(component.Tuple(c.tuple))); got != c.want {
			t.Errorf("the key [%s] of %s is %s, want %s", c.key, c.tuple, got, c.want)
		}
	}
}
