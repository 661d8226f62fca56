// Count is the count step in Go.
package main

import "rainband/multilang/sdk"

type counts map[string]int

var _ sdk.Finisher = counts{}

func (c counts) Process(in sdk.Tuple, _ *sdk.Output) error {
	c[in.At(0).Text()]++
	return nil
}

func (c counts) Finish(out *sdk.Output) error {
	for word, count := range c {
		out.Emit(word, count)
	}
	return nil
}

func main() { sdk.RunBolt(counts{}) }
