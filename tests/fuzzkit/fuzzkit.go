// Package fuzzkit gives every fuzz target a quick run that is the same each time. Under `go test` a target
// gets its seeds, its corpus in testdata/fuzz, and a fixed number of seeded mutations. Under `make fuzz`,
// Go's own fuzzer takes the place of the mutations.
package fuzzkit

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
)

// Run is the whole body of a fuzz target. check may keep or change its input.
func Run(f *testing.F, mutations int, seeds []string, check func(t *testing.T, input []byte)) {
	f.Helper()
	if len(seeds) == 0 {
		f.Fatal("the target has no seeds")
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	if flag.Lookup("test.fuzz").Value.String() == "" {
		random := rand.New(rand.NewPCG(1, 1))
		for i := range mutations {
			f.Add(mutate(random, []byte(seeds[i%len(seeds)]), []byte(seeds[random.IntN(len(seeds))])))
		}
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		passed := false
		defer func() {
			if !passed {
				t.Logf("the input was %q", input)
			}
		}()
		check(t, slices.Clip(slices.Clone(input)))
		passed = !t.Failed()
	})
}

// awkward is what parsers tend to trip over.
var awkward = []string{
	"\x00", "\x01", "\x7f", "\x80", "\xff", "\xff\xff\xff\x7f", "\xff\xff\xff\xff\xff\xff\xff\xff\x7f", "\ufeff", "é",
	"\n", "\r\n", "\t", " ", `"`, `'`, `\`, "[", "]", "{", "}", ",", ":", "*", "$", "-", "0", "-1", "1e999", "9223372036854775807", "null",
}

// mutate makes one to three small changes. It may copy from donor.
func mutate(random *rand.Rand, text, donor []byte) []byte {
	const longestPiece = 24
	piece := func(of []byte) (from, to int) {
		from = random.IntN(len(of) + 1)
		return from, min(from+1+random.IntN(1+random.IntN(longestPiece)), len(of))
	}
	for range 1 + random.IntN(1+random.IntN(3)) {
		switch from, to := piece(text); random.IntN(8) {
		case 0:
			text = slices.Delete(text, from, to)
		case 1:
			text = text[:from]
		case 2, 3:
			start, end := piece(donor)
			text = slices.Insert(text, from, donor[start:end]...)
		case 4, 5:
			text = slices.Replace(text, from, min(from+random.IntN(2), to), []byte(awkward[random.IntN(len(awkward))])...)
		default:
			if from < to {
				text[from] ^= 1 << random.IntN(8)
			}
		}
	}
	return text
}
