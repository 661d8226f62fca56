package process_test

import (
	"bufio"
	"fmt"
	"io"
	"syscall"
	"testing"
)

func TestAPolledStdoutGivesAllOfTheOutput(t *testing.T) {
	child, _ := shell(t.Context(), t, "echo first; read -r; head -c 1000000 /dev/zero")
	stdout := child.PollStdout()
	defer stdout.Close()
	reader := bufio.NewReader(stdout)
	if line, err := reader.ReadString('\n'); line != "first\n" {
		t.Fatalf("got %q and %v", line, err)
	}
	_ = child.Stdin.Close()
	if count, err := io.Copy(io.Discard, reader); count != 1000000 || err != nil {
		t.Errorf("got %d bytes and %v", count, err)
	}
}

func TestAPolledStdoutEndsThoughAnotherGroupHoldsThePipe(t *testing.T) {
	child, _ := shell(t.Context(), t, "set -m; sleep 3600 & echo $!; read -r; printf last")
	stdout := child.PollStdout()
	defer stdout.Close()
	reader := bufio.NewReader(stdout)
	var holder int
	if _, err := fmt.Fscanln(reader, &holder); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Kill(holder, syscall.SIGKILL) }()
	_ = child.Stdin.Close()
	if rest, err := io.ReadAll(reader); string(rest) != "last" || err != nil {
		t.Errorf("got %q and %v", rest, err)
	}
}
