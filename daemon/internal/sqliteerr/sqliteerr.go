// Package sqliteerr reads SQLite's errors, for the store and for the `sql` sink.
package sqliteerr

import (
	"errors"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Code returns the primary result code, or 0 for an error that is not SQLite's.
func Code(err error) int {
	const lowByte = 0xff
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code() & lowByte
	}
	return codes.SQLITE_OK
}

// RetryBusy is for the first use of a file. Of two connections that both turn on its log, SQLite refuses one at once,
// whatever the busy timeout.
func RetryBusy(patience time.Duration, use func() error) error {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err := use(); Code(err) != codes.SQLITE_BUSY || time.Since(began) > patience {
			return err
		}
	}
}
