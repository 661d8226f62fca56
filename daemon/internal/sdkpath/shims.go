package sdkpath

import (
	"path"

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
