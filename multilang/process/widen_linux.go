package process

import (
	"os"
	"syscall"
)

const usualPipeBytes, widePipeBytes = 64 << 10, 512 << 10

// Widen lets a pipe hold a whole batch, so that neither end waits for the other in the middle of one. A user's
// pipes share an allowance, so it is for a pipe that has been full. Past the allowance it does nothing.
func Widen(pipe *os.File) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_SETPIPE_SZ, widePipeBytes)
		})
	}
}
