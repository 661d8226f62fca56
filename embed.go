// Package rainband holds the files that the binary carries.
package rainband

import "embed"

// SDKs is what children need to run, at its paths in this repository.
//
// A pattern cannot leave files out, so these name endings rather than folders, which may hold caches.
// In Go packages, the endings are those that a test file cannot have.
//
//go:embed all:python/rainband/*.py python/rainband/py.typed python/shims/storm.py
var SDKs embed.FS
