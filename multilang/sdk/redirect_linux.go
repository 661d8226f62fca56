package sdk

import "syscall"

// redirect makes descriptor to a copy of from. Linux on arm64 has no dup2.
func redirect(from, to int) error { return syscall.Dup3(from, to, 0) }
