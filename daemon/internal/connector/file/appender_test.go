package file

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func appendTo(path, text string) error {
	file, err := openAppender(path)
	if err != nil {
		return err
	}
	return errors.Join(file.append([]byte(text)), file.sync(), file.close())
}

func TestOnlyATornObjectIsCutOff(t *testing.T) {
	const whole = `{"a":1}` + "\n"
	for before, want := range map[string]string{
		"":             "",
		whole:          whole,
		whole + "{":    whole,
		`{"a":"b`:      "",
		`{"a":1}`:      whole,
		"my notes":     "my notes\n",
		"{ my notes":   "{ my notes\n",
		whole + `["a"`: whole + `["a"` + "\n",
		whole + `{"a":"` + strings.Repeat("x", 200_000): whole,
	} {
		path := filepath.Join(t.TempDir(), "out")
		if err := errors.Join(os.WriteFile(path, []byte(before), 0o600), appendTo(path, "{}\n")); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(path); string(got) != want+"{}\n" {
			t.Errorf("after %.30q: got %.60q", before, got)
		}
	}
}

func TestParallelWritersNeverCutEachOtherOff(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folders", "out")
	line := `{"a":"` + strings.Repeat("x", 300_000) + "\"}\n"
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 5 {
				if err := appendTo(path, line); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if got, _ := os.ReadFile(path); !bytes.Equal(got, bytes.Repeat([]byte(line), 40)) {
		t.Errorf("got %d bytes in %d lines", len(got), bytes.Count(got, []byte("\n")))
	}
}
