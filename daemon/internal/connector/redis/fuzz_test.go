package redis

import (
	"testing"

	"rainband/multilang/component"
	"rainband/tests/fuzzkit"
)

// With each field's own {name} as its value, a key's template must give itself.
func FuzzTemplatesLoseNoText(f *testing.F) {
	fuzzkit.Run(f, 1000, []string{"plain", "count:{word}:{day}", "{}{a}{{b}}{"}, func(t *testing.T, text []byte) {
		parsed := parseTemplate(string(text))
		var values [][]byte
		for _, name := range parsed.names {
			value, err := component.AppendString(nil, []byte("{"+name+"}"))
			if err != nil {
				return
			}
			values = append(values, value)
		}
		if got, err := parsed.fill(parsed.names, values); err != nil || got != string(text) {
			t.Fatalf("it gave %q, %v", got, err)
		}
	})
}
