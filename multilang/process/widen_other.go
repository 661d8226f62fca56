//go:build !linux

package process

import "os"

const usualPipeBytes = 64 << 10

// Widen does nothing: only Linux can resize a pipe.
func Widen(*os.File) {}
