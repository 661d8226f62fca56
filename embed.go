// Package rainband holds the files that the binary carries.
package rainband

import "embed"

const (
	// GoVersion is the language version that the Go SDK needs.
	GoVersion = "1.26.0"
	// GoMod makes a module of the Go SDK. The repository's own go.mod would bring what only the daemon needs.
	GoMod = "module rainband\n\ngo " + GoVersion + "\n"
)

// SDKs is what children need to run, and conf/, at their paths in this repository.
//
// A pattern cannot leave files out, so these name endings rather than folders, which may hold caches.
// In Go packages, the endings are those that a test file cannot have. The tests of sdkpath check the result.
//
//go:embed all:conf
//go:embed all:python/rainband/*.py python/rainband/py.typed python/shims/*.py
//go:embed ruby/lib/*.rb ruby/lib/rainband/*.rb ruby/shims/*.rb
//go:embed node/package.json node/lib/*.js node/shims/*.js node/types/*.d.ts
//go:embed shell-adapters/rainband.sh
//go:embed multilang/component/*[^t].go multilang/component/*[^s]t.go multilang/protocol/*[^t].go
//go:embed multilang/sdk/*[^t].go multilang/sdk/*[^s]t.go multilang/sdk/*/*[^t].go multilang/sdk/*/*[^s]t.go
//go:embed multilang/sdk/sdktest/sdktest.go
var SDKs embed.FS
