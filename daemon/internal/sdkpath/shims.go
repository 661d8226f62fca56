package sdkpath

import (
	"path"
	"path/filepath"
	"strings"

	"rainband"
)

var shims = []struct{ file, searchPath string }{
	{"python/shims/storm.py", "PYTHONPATH"},
	{"ruby/shims/storm.rb", "RUBYLIB"},
	{"node/shims/storm.js", "NODE_PATH"},
}

// Shims returns the text of storm.py, storm.rb and storm.js, by name.
func Shims() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, shim := range shims {
		text, err := rainband.SDKs.ReadFile(shim.file)
		if err != nil {
			return nil, err
		}
		files[path.Base(shim.file)] = text
	}
	return files, nil
}

// withRelativeShims has Ruby and Node load a shim when a script asks for a ./storm that does not exist.
func withRelativeShims(root string, env []string) []string {
	ruby := filepath.Join(root, "ruby", "shims", "storm_fallback.rb")
	if strings.ContainsAny(ruby, " \t") {
		ruby = filepath.Base(ruby) // RUBYOPT has no quoting, so it is found on RUBYLIB
	}
	env = addOption(env, "RUBYOPT", "-r"+ruby)
	return preloadInNode(env, filepath.Join(root, "node", "shims", "storm-fallback.js"))
}
