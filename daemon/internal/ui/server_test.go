package ui

import (
	"errors"
	"log/slog"
	"strconv"
	"syscall"
	"testing"
)

func TestATakenPortIsGivenUpUnlessItWasChosen(t *testing.T) {
	options := Options{Listen: "127.0.0.1", Host: "127.0.0.1", Log: slog.New(slog.DiscardHandler)}
	first, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	options.Port, _ = strconv.Atoi(first.url.Port())
	second, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if second.URL() == first.URL() || second.key == first.key {
		t.Errorf("both have the address or the key of %s", first.Link())
	}
	options.Insist = true
	if _, err := Start(options); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("got %v", err)
	}
}
