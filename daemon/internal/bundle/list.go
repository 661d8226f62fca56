package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// member is one entry of a bundle that is yet to be written.
type member struct {
	name   string // slash-separated, from the top of the bundle
	source string
	info   fs.FileInfo
	target string // of a link
}

// Listing is what a folder's bundle will hold.
type Listing struct {
	members map[string]member
	spent   budget
}

// List chooses the files of dir's bundle, and checks them against the limits.
func List(dir string, options Options) (*Listing, error) {
	ignored, err := readRules(dir)
	if err != nil {
		return nil, err
	}
	var skipped []fs.FileInfo
	for _, path := range options.Skip {
		if info, err := os.Stat(path); err == nil {
			skipped = append(skipped, info)
		}
	}
	listing := &Listing{members: map[string]member{}}
	err = listing.walk(dir, func(name string, info fs.FileInfo) bool {
		return ignored.exclude(name, info.IsDir()) ||
			slices.ContainsFunc(skipped, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
	})
	if err == nil && options.Overlay != "" {
		err = listing.walk(options.Overlay, func(string, fs.FileInfo) bool { return false })
	}
	if errors.Is(err, ErrRefused) {
		return nil, fmt.Errorf("%w; to leave a path out, name it in %s", err, filepath.Join(dir, IgnoreFile))
	}
	return listing, err
}

// HasMatch is Has for a path that may be a glob, of which one match is enough.
func (l *Listing) HasMatch(pattern string) bool {
	for name := range l.members {
		if matches, _ := filepath.Match(filepath.Clean(pattern), name); matches {
			return true
		}
	}
	return l.Has(pattern)
}

// Has says whether the bundle holds a path, which is relative to its folder.
func (l *Listing) Has(path string) bool {
	name := filepath.ToSlash(filepath.Clean(path))
	const mostLinks = 40
	for range mostLinks {
		link, rest, found := l.firstLink(name)
		if !found {
			_, held := l.members[name]
			return held || name == "."
		}
		name = filepath.Join(filepath.Dir(link.name), link.target, rest)
	}
	return false
}

func (l *Listing) firstLink(name string) (link member, rest string, found bool) {
	segments := strings.Split(name, "/")
	for i := range segments {
		if link = l.members[strings.Join(segments[:i+1], "/")]; link.target != "" {
			return link, strings.Join(segments[i+1:], "/"), true
		}
	}
	return member{}, "", false
}

func (l *Listing) walk(dir string, exclude func(name string, info fs.FileInfo) bool) error {
	top, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if top, err = filepath.EvalSymlinks(top); err != nil {
		return err
	}
	return filepath.WalkDir(top, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || source == top {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(source[len(top):], "/")
		if name != manifestName && !exclude(name, info) {
			return l.add(top, member{name: name, source: source, info: info})
		}
		if info.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
}

func (l *Listing) add(top string, m member) error {
	var size int64
	switch m.info.Mode().Type() {
	case 0:
		size = m.info.Size()
	case fs.ModeDir:
	case fs.ModeSymlink:
		var err error
		if m.target, err = linkTarget(top, m); err != nil {
			return err
		}
	default:
		return fmt.Errorf("%w: %q is not a file, folder or link", ErrRefused, m.name)
	}
	l.members[m.name] = m
	return l.spent.spend(m.name, size)
}

// linkTarget returns a link's target in a form that holds wherever the bundle is unpacked.
func linkTarget(top string, link member) (string, error) {
	written, err := os.Readlink(link.source)
	if err != nil {
		return "", err
	}
	if target := strings.TrimSuffix(strings.TrimPrefix(written, "./"), "/"); staysInside(link.name, target) {
		return target, nil
	}
	if resolved, err := filepath.EvalSymlinks(link.source); err == nil && strings.HasPrefix(resolved+"/", top+"/") {
		return filepath.Rel(filepath.Dir(link.source), resolved)
	}
	return "", fmt.Errorf("%w: the link %q leads out of the folder, to %q", ErrRefused, link.name, written)
}
