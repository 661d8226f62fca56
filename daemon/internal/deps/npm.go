package deps

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"rainband/daemon/internal/sdkpath"
)

const (
	packageFile = "package.json"
	npmConfig   = ".npmrc"
)

var npmLocks = []string{"package-lock.json", "npm-shrinkwrap.json"}

var npm = ecosystem{
	name: "npm", manifest: packageFile,
	runtime: []string{"node", "-p", "[process.platform, process.arch, process.versions.modules].join()"},
	inputs:  npmInputs,
	install: func(at *site, offline bool) error {
		if offline {
			return nil // the archive holds node_modules
		}
		return npmInstall(at)
	},
	fetch: npmInstall,
	// The SDK's resolver makes `import` search NODE_PATH, as `require` does.
	activate: func(at *site, env []string) []string {
		env = sdkpath.Prepend(env, "NODE_PATH", at.work("node_modules"))
		return sdkpath.Prepend(env, "PATH", at.work("node_modules", ".bin"))
	},
}

type nodePackage struct {
	Dependencies         map[string]string `json:"dependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	Workspaces           json.RawMessage   `json:"workspaces"`
}

var npmLocal = regexp.MustCompile(`^(?:file:(.+)|(\.{0,2}/.*|[^:]+\.t(?:ar\.)?gz))$`)

func readPackage(file string, into any) error {
	text, err := readText(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("%s is not a valid package file: %w", file, err)
	}
	return nil
}

func npmInputs(dir string) ([]string, error) {
	var top nodePackage
	if err := readPackage(filepath.Join(dir, packageFile), &top); err != nil {
		return nil, err
	}
	if len(top.Dependencies)+len(top.OptionalDependencies)+len(top.Workspaces) == 0 {
		return nil, nil
	}
	locals := top.localPaths(".")
	var workspaces struct{ Packages []string }
	if json.Unmarshal(top.Workspaces, &workspaces) != nil {
		_ = json.Unmarshal(top.Workspaces, &workspaces.Packages) // npm reports any other shape
	}
	for _, pattern := range workspaces.Packages {
		members, _ := fs.Glob(os.DirFS(dir), path.Clean(pattern))
		locals = append(locals, members...)
	}
	for i := 0; i < len(locals); i++ { // a local package may name others
		var local nodePackage
		if readPackage(filepath.Join(locate(dir, locals[i]), packageFile), &local) != nil {
			continue
		}
		for _, further := range local.localPaths(locals[i]) {
			if !slices.Contains(locals, further) {
				locals = append(locals, further)
			}
		}
	}
	return slices.Concat([]string{packageFile, npmConfig}, npmLocks, locals), nil
}

func (p nodePackage) localPaths(dir string) (paths []string) {
	for _, wanted := range []map[string]string{p.Dependencies, p.OptionalDependencies, p.DevDependencies} {
		for _, spec := range slices.Sorted(maps.Values(wanted)) {
			if match := npmLocal.FindStringSubmatch(spec); match != nil {
				paths = append(paths, locate(dir, match[1]+match[2]))
			}
		}
	}
	return paths
}

func npmInstall(at *site) error {
	if err := dropScripts(at.work(packageFile)); err != nil {
		return err
	}
	verb := "install"
	if slices.ContainsFunc(npmLocks, func(lock string) bool { return exists(at.work(lock)) }) {
		verb = "ci"
	}
	if err := at.run("npm", verb, "--omit=dev", "--no-audit", "--no-fund", "--no-update-notifier"); err != nil {
		return err
	}
	// It may hold a token, which has no place in the cache or an archive.
	if err := os.Remove(at.work(npmConfig)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// dropScripts keeps the project's own hooks, such as `prepare`, from running in a copy that lacks its sources.
func dropScripts(file string) error {
	var content map[string]json.RawMessage
	if err := readPackage(file, &content); err != nil {
		return err
	}
	delete(content, "scripts")
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}
