package config

import (
	"math"
	"math/big"
	"reflect"
	"testing"
	"time"

	"rainband/daemon/internal/yamlfile"
	"rainband/tests/fuzzkit"
)

// A value is stored in its usual spelling and read again by each daemon, so that must not change it.
func FuzzValuesMeanTheSameOnceStored(f *testing.F) {
	keys := []*declaration{
		{name: "a.secs", goType: durationType}, {name: "a.ms", goType: durationType}, {name: "n", goType: reflect.TypeFor[int]()},
		{name: "x", goType: reflect.TypeFor[float64]()}, {name: "l", goType: reflect.TypeFor[[]int]()}, {name: "b", goType: reflect.TypeFor[bool]()},
	}
	seeds := []string{"30", "0.001", "1.5e3", "1h2m3.5s", "500ms", "0x10", "1_000", "010", "yes", "9223372036", "2562047h"}
	fuzzkit.Run(f, 2000, seeds, func(t *testing.T, text []byte) {
		for _, key := range keys {
			value, err := key.convert(string(text))
			if err != nil {
				continue
			}
			stored := key.spell(value)
			again, err := key.convert(stored)
			if err != nil || !nearlyEqual(value, again) || (value.CanInt() && value.Int() < 0) {
				t.Fatalf("%s: it became %v, was stored as %v, and came back as %v, %v", key.name, value, stored, again, err)
			}
			if want, ok := exactDuration(key, string(text)); ok && !nearlyEqual(value, reflect.ValueOf(want)) {
				t.Fatalf("%s: it became %v, want %v", key.name, value, want)
			}
		}
	})
}

func exactDuration(key *declaration, text string) (time.Duration, bool) {
	if key.goType != durationType {
		return 0, false
	}
	if duration, err := time.ParseDuration(text); err == nil {
		return duration, true
	}
	number, _, err := big.ParseFloat(text, 10, 128, big.ToNearestEven)
	if _, isText := yamlfile.Resolve(text).(string); err != nil || isText {
		return 0, false
	}
	unit, _ := key.unit()
	nanoseconds, _ := number.Mul(number, big.NewFloat(float64(unit))).Int64()
	return time.Duration(nanoseconds), true
}

// nearlyEqual allows a duration the rounding of a float.
func nearlyEqual(a, b reflect.Value) bool {
	if a.Type() == durationType {
		return math.Abs(float64(a.Int()-b.Int())) <= 1+float64(a.Int())/1e15
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}
