package sdkpath

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rainband"
)

// goSearchDepth is how many folders below a topology's own are searched for Go components.
const goSearchDepth = 3

var (
	goDirective = regexp.MustCompile(`(?m)^go\s+(\S+)`)
	// namesSDKModule matches a go.mod that is, requires or replaces the module rainband.
	namesSDKModule = regexp.MustCompile(`(?m)^\s*(?:module|require|replace)?\s*"?rainband"?(?:\s|$)`)
)

// GoEnv returns env such that the go command builds the programs in dir against the carried SDK,
// with nothing fetched and nothing written to dir. It makes a workspace of their modules and the
// SDK, and lends dir a go.mod if it has none. A project that has a workspace, or whose go.mod names
// the SDK, has made its own arrangement, and env is returned as it is.
func GoEnv(env []string, dir string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	workspace := planWorkspace(dir)
	if len(workspace.modules) == 0 {
		return env, nil
	}
	root, err := Root()
	if err != nil {
		return nil, err
	}
	// One that this package made is for another folder, or an older SDK.
	if chosen := Lookup(env, "GOWORK"); chosen != "" && !strings.HasPrefix(chosen, filepath.Dir(root)) {
		return env, nil
	}
	folder := filepath.Join(root, "workspaces", fmt.Sprintf("%.8x", sha256.Sum256([]byte(dir))))
	if err := hold(root, folder); err != nil {
		return nil, err
	}
	if err := workspace.write(root, folder); err != nil {
		return nil, fmt.Errorf("preparing the Go SDK: %w", err)
	}
	if workspace.bare != "" {
		env = addOption(env, "GOFLAGS", "'-overlay="+filepath.Join(folder, "overlay.json")+"'")
	}
	return Set(env, "GOWORK", filepath.Join(folder, "go.work")), nil
}

type goWorkspace struct {
	modules []string
	// bare is the one of the modules that has no go.mod, if any.
	bare    string
	version string
}

func planWorkspace(dir string) goWorkspace {
	workspace := goWorkspace{version: rainband.GoVersion}
	for _, user := range sdkUsers(dir) {
		module, text := findAbove(user, "go.mod")
		if own, _ := findAbove(user, "go.work"); own != "" || namesSDKModule.Match(text) {
			return goWorkspace{}
		}
		if module == "" {
			module, workspace.bare = dir, dir
		}
		if !slices.Contains(workspace.modules, module) {
			workspace.modules = append(workspace.modules, module)
		}
		if match := goDirective.FindSubmatch(text); match != nil &&
			version.Compare("go"+string(match[1]), "go"+workspace.version) > 0 {
			workspace.version = string(match[1])
		}
	}
	return workspace
}

func (w goWorkspace) write(root, folder string) error {
	work := []byte("go " + w.version + "\n")
	for _, module := range append([]string{root}, w.modules...) {
		work = fmt.Appendf(work, "use %q\n", module)
	}
	lent := filepath.Join(folder, "lent.mod")
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(w.bare, "go.mod"): lent}})
	if err != nil {
		return err
	}
	if err := unpack([]sdkFile{{"go.mod", []byte(rainband.GoMod)}}, root); err != nil {
		return err
	}
	return unpack([]sdkFile{
		{"go.work", work},
		{"overlay.json", overlay},
		{filepath.Base(lent), []byte("module components\n\ngo " + rainband.GoVersion + "\n")},
	}, folder)
}

// findAbove returns the nearest folder, from dir upwards, that has this file, and the file's text.
func findAbove(dir, name string) (folder string, text []byte) {
	for {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			return dir, text
		}
		if dir == filepath.Dir(dir) {
			return "", nil
		}
		dir = filepath.Dir(dir)
	}
}

// sdkUsers lists the folders in dir that have a Go file which imports the SDK.
func sdkUsers(dir string) []string {
	var users []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch name := filepath.Base(path); {
		case err != nil || path == ".": // what cannot be read cannot be built either
		case entry.IsDir():
			if name[0] == '.' || name == "node_modules" || name == "vendor" || strings.Count(path, "/") >= goSearchDepth {
				return fs.SkipDir
			}
		case strings.HasSuffix(name, ".go") && importsSDK(filepath.Join(dir, path)):
			users = append(users, filepath.Join(dir, filepath.Dir(path)))
		}
		return nil
	})
	return slices.Compact(users)
}

func importsSDK(path string) bool {
	// A file with a mistake still gives the imports that were read, and the go command reports the mistake.
	file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
	if file == nil {
		return false
	}
	for _, imported := range file.Imports {
		if path, _ := strconv.Unquote(imported.Path.Value); strings.HasPrefix(path, "rainband/multilang/") {
			return true
		}
	}
	return false
}
