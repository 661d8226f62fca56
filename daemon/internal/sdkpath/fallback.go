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
	node := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(root, "node", "shims", "storm-fallback.js"))
	env = Set(env, "RUBYOPT", strings.TrimSpace(Lookup(env, "RUBYOPT")+" -r"+ruby))
	return Set(env, "NODE_OPTIONS", strings.TrimSpace(Lookup(env, "NODE_OPTIONS")+` --require "`+node+`"`))
}
