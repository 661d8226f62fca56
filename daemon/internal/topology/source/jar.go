package source

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rainband/daemon/internal/bundle"
	"rainband/daemon/internal/topology/flux"
	"rainband/daemon/internal/yamlfile"
)

const (
	resourcesFolder = "resources/"
	// maxJarYAMLBytes bounds the search for a jar's Flux file.
	maxJarYAMLBytes = 16 * yamlfile.MaxBytes
)

// jar is an open jar file.
type jar struct {
	*zip.Reader
	name string
}

func (o *opener) openJar(name string) error {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return fmt.Errorf("%s cannot be read as a jar: %w", name, err)
	}
	defer func() { _ = archive.Close() }()
	j := jar{&archive.Reader, name}
	file, err := j.fluxFile(o.Flux)
	if err != nil {
		return err
	}
	if o.Flux.Resources != "" {
		err = o.findResources()
	} else {
		err = o.unpack(j.extractResources)
	}
	if err != nil {
		return err
	}
	return o.translate(file, func(included string, resource bool) (flux.File, error) {
		if beside := filepath.Join(filepath.Dir(file.Name), included); !resource && !exists(included) && exists(beside) {
			included = beside
		}
		return j.find(included, resource)
	})
}

// find reads a file from disk if it is there and may be, and else from the jar.
func (j jar) find(name string, onlyInJar bool) (flux.File, error) {
	if !onlyInJar && exists(name) {
		return readFluxFile(name)
	}
	inside := strings.TrimPrefix(path.Clean(name), "/")
	entry, err := j.Open(inside)
	if err != nil {
		return flux.File{}, fmt.Errorf("%s holds no file %s", j.name, name)
	}
	defer func() { _ = entry.Close() }()
	file := flux.File{Name: j.name + "/" + inside}
	file.Data, err = yamlfile.ReadAll(entry, file.Name)
	return file, err
}

// fluxFile returns the file that the options name, or else the one Flux file that no other includes.
func (j jar) fluxFile(options FluxOptions) (flux.File, error) {
	if options.File != "" {
		return j.find(options.File, options.InJar)
	}
	var names []string
	included, searched := map[string]bool{}, uint64(0)
	for _, entry := range j.File {
		if !isYAML(entry.Name) || strings.HasPrefix(entry.Name, "META-INF/") || entry.UncompressedSize64 > yamlfile.MaxBytes {
			continue
		}
		if searched += entry.UncompressedSize64; searched > maxJarYAMLBytes {
			return flux.File{}, fmt.Errorf("%s holds too much YAML to search; name its Flux file with --flux", j.name)
		}
		file, err := j.find(entry.Name, true)
		if err != nil {
			return file, err
		}
		if flux.Is(file.Data) {
			names = append(names, entry.Name)
			for _, name := range flux.Includes(file.Data) {
				included[path.Base(name)] = true
			}
		}
	}
	switch names = slices.DeleteFunc(names, func(name string) bool { return included[path.Base(name)] }); len(names) {
	case 0:
		return flux.File{}, fmt.Errorf("%s holds no Flux file, and Java classes cannot run here; name a Flux file with --flux", j.name)
	case 1:
		return j.find(names[0], true)
	}
	return flux.File{}, fmt.Errorf("%s holds several Flux files; choose one of %q with --flux", j.name, names)
}

// extractResources writes the jar's resources/ into dir. The zip reader holds each entry to its stated size.
func (j jar) extractResources(dir string) error {
	var entries []*zip.File
	var size uint64
	for _, entry := range j.File {
		if inside, ok := strings.CutPrefix(entry.Name, resourcesFolder); ok && inside != "" {
			if !filepath.IsLocal(inside) || entry.Mode()&fs.ModeSymlink != 0 {
				return fmt.Errorf("%s: the entry %q is a link, or leads out of its folder", j.name, entry.Name)
			}
			entries = append(entries, entry)
			size += min(entry.UncompressedSize64, bundle.MaxBytes+1)
		}
	}
	if size > bundle.MaxBytes || len(entries) > bundle.MaxEntries {
		return fmt.Errorf("%s: resources/ passes the limit of %d GiB or %d files", j.name, bundle.MaxBytes>>30, bundle.MaxEntries)
	}
	for _, entry := range entries {
		if err := extract(entry, filepath.Join(dir, strings.TrimPrefix(entry.Name, resourcesFolder))); err != nil {
			return fmt.Errorf("%s: %q: %w", j.name, entry.Name, err)
		}
	}
	return nil
}

// extract writes one entry. Jars lose execute bits, so a script that starts with #! gets them back.
func extract(entry *zip.File, target string) error {
	if entry.FileInfo().IsDir() {
		return os.MkdirAll(target, 0o750)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o750); err != nil {
		return err
	}
	packed, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = packed.Close() }()
	content := bufio.NewReader(packed)
	mode := fs.FileMode(0o600)
	if start, _ := content.Peek(2); string(start) == "#!" || entry.Mode()&0o100 != 0 {
		mode = 0o700
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
