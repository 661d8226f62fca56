package sdkpath

import (
	"path/filepath"
	"strings"
)

// withRelativeShims has Ruby and Node load a shim when a script asks for a ./storm that does not exist.
func withRelativeShims(root string, env []string) []string {
	ruby := filepath.Join(root, "ruby", "shims", "storm_fallback.rb")
	if strings.ContainsAny(ruby, " \t") {
		ruby = filepath.Base(ruby) // RUBYOPT has no quoting, so it is found on RUBYLIB
	}
	env = Set(env, "RUBYOPT", strings.TrimSpace(Lookup(env, "RUBYOPT")+" -r"+ruby))
	return preloadInNode(env, filepath.Join(root, "node", "shims", "storm-fallback.js"))
}
