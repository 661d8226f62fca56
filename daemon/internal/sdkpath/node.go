package sdkpath

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// nodeEnv lets `require` find the SDK through NODE_PATH, and `import` through a preloaded hook.
func nodeEnv(root string, env []string) ([]string, error) {
	modules := filepath.Join(root, "node_modules")
	if err := os.MkdirAll(modules, 0o700); err != nil {
		return nil, err
	}
	if err := os.Symlink("../node", filepath.Join(modules, "rainband")); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return preloadInNode(Prepend(env, "NODE_PATH", modules), filepath.Join(root, "node", "lib", "preload.js")), nil
}

// preloadInNode returns a copy of env in which every Node process first requires this file.
func preloadInNode(env []string, file string) []string {
	return addOption(env, "NODE_OPTIONS", `--require "`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(file)+`"`)
}

// addOption returns a copy of env in which the variable's options, between spaces, include this one.
func addOption(env []string, name, option string) []string {
	options := Lookup(env, name)
	if strings.Contains(options, option) {
		return env
	}
	return Set(env, name, strings.TrimSpace(options+" "+option))
}
