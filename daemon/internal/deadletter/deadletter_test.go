package deadletter_test

import (
	"os"
	"strings"
	"sync"
	"testing"

	"rainband/daemon/internal/deadletter"
	"rainband/tests/testkit"
)

func add(t *testing.T, path string, letter deadletter.Letter) {
	t.Helper()
	if err := deadletter.NewFile(path).Add([]deadletter.Letter{letter}); err != nil {
		t.Error(err)
	}
}

func TestLettersKeepTheirBytesInAPrivateFile(t *testing.T) {
	p := testkit.NewProject(t, nil)
	add(t, p.Path("a", "b", "dead"), deadletter.Letter{Tuple: []byte(`[1.0,9007199254740993,"<紅>"]`)})
	add(t, p.Path("a", "b", "dead"), deadletter.Letter{Raw: []byte("\xff\n")})
	letters := testkit.Records[deadletter.Letter](t, p.Read("a/b/dead"))
	if len(letters) != 2 || string(letters[0].Tuple) != `[1.0,9007199254740993,"<紅>"]` || string(letters[1].Raw) != "\xff\n" {
		t.Errorf("got %+v", letters)
	}
	if info, err := os.Stat(p.Path("a", "b", "dead")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestWritersThatCreateOneFileAtOnceLoseNothing(t *testing.T) {
	p := testkit.NewProject(t, nil)
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() { add(t, p.Path("dead"), deadletter.Letter{Cause: "mine"}) })
	}
	writers.Wait()
	if got := strings.Count(p.Read("dead"), "mine"); got != 20 {
		t.Errorf("%d of 20 letters were kept", got)
	}
}

func TestHalfALetterDoesNotSpoilTheNext(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"dead": `{"time":`})
	add(t, p.Path("dead"), deadletter.Letter{Cause: "whole"})
	_, rest, _ := strings.Cut(p.Read("dead"), "\n")
	if letters := testkit.Records[deadletter.Letter](t, rest); len(letters) != 1 || letters[0].Cause != "whole" {
		t.Errorf("the file is %q", p.Read("dead"))
	}
}

func TestADeviceNeedsNoSync(t *testing.T) { add(t, os.DevNull, deadletter.Letter{}) }
