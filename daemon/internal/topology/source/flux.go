package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rainband/daemon/internal/topology/flux"
	"rainband/daemon/internal/yamlfile"
)

// FluxOptions are the flags that only a Flux file or a jar takes.
type FluxOptions struct {
	// File is the Flux file that goes with a jar. InJar says not to look for it on disk.
	File  string
	InJar bool
	// Filter is a properties file, and EnvFilter allows `${ENV-NAME}`.
	Filter    string
	EnvFilter bool
	// Resources is the folder with the scripts.
	Resources string
}

func (o *opener) checkFluxFlags(path string) error {
	if !o.isFlux && o.Flux != (FluxOptions{}) {
		return fmt.Errorf("%s is not a Flux file or a jar, so it takes none of --filter, --env-filter, --resources and --flux", path)
	}
	return nil
}

// openFlux loads a Flux file that lies in folder.
func (o *opener) openFlux(file flux.File, folder string) error {
	if o.Flux.File != "" {
		return errors.New("--flux chooses the Flux file of a jar, but this PATH is a Flux file itself")
	}
	if err := o.findResources(); err != nil {
		return err
	}
	return o.translate(file, func(name string, resource bool) (flux.File, error) {
		if !resource && (filepath.IsAbs(name) || exists(name)) {
			return readFluxFile(name)
		}
		return readFluxFile(filepath.Join(folder, name))
	})
}

// findResources moves Dir from the Flux file's folder to that of the scripts: the one given, or one
// where a Storm project keeps them.
func (o *opener) findResources() (err error) {
	if o.Flux.Resources != "" {
		if !isFolder(o.Flux.Resources) {
			return fmt.Errorf("--resources: there is no folder %s", o.Flux.Resources)
		}
		o.loaded.Dir, err = filepath.Abs(o.Flux.Resources)
		return err
	}
	project := strings.TrimSuffix(o.loaded.Dir, "/src/main/resources")
	usual := []string{
		filepath.Join(o.loaded.Dir, "resources"),
		filepath.Join(project, "multilang", "resources"),
		filepath.Join(project, "src", "main", "multilang", "resources"),
		filepath.Join(project, "src", "main", "resources", "resources"),
	}
	if found := slices.IndexFunc(usual, isFolder); found >= 0 {
		o.loaded.Dir = usual[found]
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func readFluxFile(path string) (flux.File, error) {
	data, err := yamlfile.ReadFile(path)
	return flux.File{Name: path, Data: data}, err
}

func (o *opener) translate(file flux.File, include func(string, bool) (flux.File, error)) error {
	options := flux.Options{Vars: o.Vars, Include: include}
	if o.Flux.EnvFilter {
		options.LookupEnv = os.LookupEnv
	}
	if o.Flux.Filter != "" {
		filter, err := readFluxFile(o.Flux.Filter)
		if err != nil {
			return fmt.Errorf("--filter: %w", err)
		}
		options.Filter = &filter
	}
	o.isFlux, o.Name, o.Vars = true, stem(file.Name), nil
	o.loaded.tree = flux.Translate(&o.report, file, options)
	return nil
}
