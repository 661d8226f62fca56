package workerproc

import (
	"bufio"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/supervisor/logs"
)

// captureStdout sends what the stdout bolt prints to the log, which is where a cluster shows it.
// finish returns once all of it is there.
func captureStdout(log *logs.Log) (finish func(), err error) {
	printed, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdout.Close() }()
	if err := unix.Dup2(int(stdout.Fd()), unix.Stdout); err != nil {
		return nil, err
	}
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		logLines(printed, log)
	}()
	return func() {
		_ = unix.Dup2(unix.Stderr, unix.Stdout)
		select {
		case <-logged:
		case <-time.After(time.Second): // a task that was cut short still holds the pipe
		}
	}, nil
}

// logLines makes an entry of each line, and several of one that is too long for an entry.
func logLines(source io.Reader, log *logs.Log) {
	lines := bufio.NewReaderSize(source, logs.MaxMessageBytes)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		_ = log.Add(cluster.LogLine{Level: "STDOUT", Message: string(line)}) // a full disk must not stop the tuples
	}
}
