package sdkpath

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"rainband"
)

type sdkFile struct {
	path string
	text []byte
}

type sdkFiles struct {
	files []sdkFile
	hash  string
}

var carried = sync.OnceValues(func() (sdkFiles, error) {
	var files []sdkFile
	hash := sha256.New()
	err := fs.WalkDir(rainband.SDKs, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := rainband.SDKs.ReadFile(path)
		files = append(files, sdkFile{path, text})
		hash.Write(fmt.Appendf(nil, "%s %d\n%s", path, len(text), text))
		return err
	})
	return sdkFiles{files, fmt.Sprintf("%x", hash.Sum(nil)[:8])}, err
})

// Root returns the folder that holds the SDKs, laid out as in the repository. It is named by their
// hash, in the user's cache folder or else the temporary one. Missing or altered files are rewritten.
func Root() (string, error) {
	sdks, err := carried()
	if err != nil {
		return "", err
	}
	var failures error
	for _, find := range []func() (string, error){userCacheFolder, privateTempFolder} {
		folder, err := find()
		root := filepath.Join(folder, "sdk", sdks.hash)
		if err == nil {
			err = hold(root, root)
		}
		if err == nil {
			err = unpack(sdks.files, root)
		}
		if err == nil {
			return root, nil
		}
		failures = errors.Join(failures, err)
	}
	return "", fmt.Errorf("unpacking the SDKs: %w", failures)
}

func userCacheFolder() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "rainband"), err
}

// privateTempFolder serves users without a writable home. Children run what is in it, so it must be ours alone.
func privateTempFolder() (string, error) {
	folder, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("rainband-cache-%d", os.Getuid())))
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(folder)
	if err != nil {
		return "", err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || int(stat.Uid) != os.Getuid() || !info.IsDir() || info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("%s is not a private folder of this user", folder)
	}
	return folder, nil
}

func unpack(files []sdkFile, root string) error {
	for _, file := range files {
		path := filepath.Join(root, file.path)
		if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, file.text) {
			continue
		}
		if err := replace(path, file.text); err != nil {
			return err
		}
	}
	return nil
}

// replace is atomic, as other processes may be unpacking or reading the same file. It does not
// sync, which would slow a first run: unpack repairs whatever a crash leaves.
func replace(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	_, err = partial.Write(text)
	if err = errors.Join(err, partial.Close()); err == nil {
		err = os.Rename(partial.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return nil
}
