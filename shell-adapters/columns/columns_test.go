package columns

import "testing"

func TestConverters(t *testing.T) {
	const refused = ""
	for typeName, cases := range map[string]map[string]string{
		"int": {
			"  42  ": "42", "007": "7", "+5": "5", "-0": "0", "-12": "-12", "123456789012345678901234567890": "123456789012345678901234567890",
			"": refused, "-": refused, "1.0": "1", "1.000": refused, "1.5": refused, "1,2": refused, "-+1": refused,
		},
		"float": {
			"3": "3.0", "0.10": "0.10", ".5": "0.5", "1e3": "1e3", "+2": "2.0", "nan": refused, "inf": refused, "1e999": refused, "": refused,
		},
		"bool":   {"true": "true", "0": "false", "yes": refused},
		"json":   {`{"a":[1.0]}`: `{"a":[1.0]}`, "1,2": refused, "NaN": refused},
		"string": {`a"b`: `"a\"b"`, "\xff": refused},
	} {
		convert, err := ConverterFor("field", typeName)
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range cases {
			if got, err := convert(nil, []byte(text)); string(got) != want || (err != nil) != (want == refused) {
				t.Errorf("%s of %q: got %q, %v; want %q", typeName, text, got, err, want)
			}
		}
	}
}
