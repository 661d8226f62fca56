package process

import (
	"errors"
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// exitCheckMillis is how late a polled stdout may end, if a process outside the child's group keeps the pipe open.
const exitCheckMillis = 250

// PollStdout replaces Stdout, which must no longer be read, with a reader that waits on a thread of its own.
// Go's poller wakes a thread at each write to a pipe, even if nobody is waiting to read, and that doubles the cost
// of a child that writes many small messages. The goroutine that reads must close the result.
func (p *Process) PollStdout() io.ReadCloser {
	fd := -1
	conn, err := p.stdout.SyscallConn()
	if err == nil {
		_ = conn.Control(func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	}
	if err != nil || fd < 0 {
		return io.NopCloser(p.Stdout)
	}
	closeAll(p.stdout) // which takes the pipe out of the poller
	return &polledPipe{fds: [1]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, exited: p.exited}
}

// polledPipe reads a non-blocking pipe until the child has exited, and from then on only what is already in it.
type polledPipe struct {
	fds    [1]unix.PollFd
	exited <-chan struct{}
	// drained says that the last read emptied the pipe, so that another at once would most likely find nothing.
	drained bool
}

func (r *polledPipe) Read(into []byte) (int, error) {
	for {
		ended := r.ended() // before the read, or the child's last words could come between the two
		if r.drained && !ended {
			if _, err := unix.Poll(r.fds[:], exitCheckMillis); err != nil && !errors.Is(err, syscall.EINTR) {
				return 0, err
			}
		}
		count, err := syscall.Read(int(r.fds[0].Fd), into)
		switch r.drained = count < len(into); {
		case count > 0:
			return count, nil
		case err == nil || (ended && errors.Is(err, syscall.EAGAIN)):
			return 0, io.EOF
		case !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR):
			return 0, err
		}
	}
}

func (r *polledPipe) ended() bool {
	select {
	case <-r.exited:
		return true
	default:
		return false
	}
}

func (r *polledPipe) Close() error { return syscall.Close(int(r.fds[0].Fd)) }
