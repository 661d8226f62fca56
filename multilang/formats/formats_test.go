package formats

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

var second = Format{"sample", 2}

func TestJSONOfAnyEarlierVersionIsRead(t *testing.T) {
	type sample struct {
		Raw json.RawMessage `json:"raw,omitempty"`
	}
	for want, value := range map[string]sample{`{"version":2}`: {}, `{"version":2,"raw":["<",1.0]}`: {[]byte(`["<",1.0]`)}} {
		if got, err := second.Marshal(value); string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	for _, text := range []string{`{"raw":1}`, `{"version":1,"raw":1}`, `{"raw":1,"version":2,"added":true}`} {
		var got sample
		if err := second.Unmarshal("it", []byte(text), &got); err != nil || string(got.Raw) != "1" {
			t.Errorf("%s gave %s, %v", text, got.Raw, err)
		}
	}
	var reshaped struct{ Count int }
	if err := second.Unmarshal("it", []byte(`{"count":[1],"version":3}`), &reshaped); !IsNewer(err) {
		t.Errorf("a newer version of another shape gave %v", err)
	}
}

func TestMarks(t *testing.T) {
	type verdict struct{ isMark, newer bool }
	for text, want := range map[string]verdict{
		"rainband-format-1": {true, false}, second.Mark() + "\r": {true, false}, "rainband-format-3": {true, true},
		"rainband-format-99999999999999999999": {true, true}, "rainband-format-3.txt": {}, "rainband-format--3": {}, "3": {}, "": {},
	} {
		if isMark, err := second.CheckMark("it", text); (verdict{isMark, IsNewer(err)}) != want {
			t.Errorf("%q gave %v, %v", text, isMark, err)
		}
	}
}

func TestAFolderOnceMarkedIsClosedToEarlierVersions(t *testing.T) {
	dir, first := t.TempDir(), Format{"sample", 1}
	for _, format := range []Format{first, first, second} {
		if err := format.MarkFolder(dir); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Remove(filepath.Join(dir, first.Mark())); err != nil {
		t.Fatal(err)
	}
	if err := first.MarkFolder(dir); !IsNewer(err) {
		t.Errorf("got %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the refusal left %v", entries)
	}
}
