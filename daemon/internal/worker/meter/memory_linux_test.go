package meter_test

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"rainband/daemon/internal/worker/meter"
	"rainband/multilang/process"
	"rainband/tests/testkit"
)

func TestPagesThatForksShareCountOnce(t *testing.T) {
	const pool = "import os, sys, time\nheld = b'x' * (40 << 20)\nfor _ in range(5):\n    os.fork() or time.sleep(3600)\nprint(flush=True)\nsys.stdin.read()"
	var children meter.Children
	child, err := process.Start(process.Watched(t.Context(), &children), process.Spec{
		Argv: []string{filepath.Join(testkit.PythonBin(t), "python3"), "-c", pool}, Env: os.Environ(), Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = child.Stop(time.Second) }()
	if _, err := bufio.NewReader(child.Stdout).ReadByte(); err != nil {
		t.Fatal(err)
	}
	const limit = 150 << 20
	scan, err := meter.Scan()
	if resident := children.Usage(scan).Memory; err != nil || resident <= limit {
		t.Fatalf("the resident sizes add up to only %d: %v", resident, err)
	}
	// A scan is shared for a while, so the first may be older than the pool.
	for range 2 {
		again, err := children.KillIfOver(limit, func(held int64) error {
			t.Errorf("six processes that share 40 MiB count as %d bytes", held)
			return io.EOF
		})
		if err != nil {
			t.Fatal(err)
		}
		testkit.WaitFor(t, "the next scan", func() bool { return time.Now().After(again) })
	}
	tooMuch := errors.New("too much")
	if _, err := children.KillIfOver(30<<20, func(int64) error { return tooMuch }); err != nil {
		t.Fatal(err)
	}
	if exit := child.Stop(testkit.Patience); !errors.Is(exit.Aborted, tooMuch) {
		t.Errorf("over a low limit, %v", exit)
	}
}
