// Total is a bolt that adds up each country's orders, and emits the sums when its input ends.
package main

import "rainband/multilang/sdk"

type sum struct{ orders, cents int64 }

type totals map[string]sum

var _ sdk.Finisher = totals{}

func (t totals) Process(in sdk.Tuple, _ *sdk.Output) error {
	country, cents := in.Get("country").Text(), in.Get("cents").Int()
	t[country] = sum{t[country].orders + 1, t[country].cents + cents}
	return nil
}

func (t totals) Finish(out *sdk.Output) error {
	for country, sum := range t {
		out.Emit(country, sum.orders, sum.cents)
	}
	return nil
}

func main() { sdk.RunBolt(totals{}) }
