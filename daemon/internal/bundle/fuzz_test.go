package bundle

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"rainband/tests/fuzzkit"
)

// checkArchive holds Unpack to Verify's verdict, and to its folder.
func checkArchive(t *testing.T, archive []byte) {
	t.Helper()
	_, verdict := Verify(bytes.NewReader(archive))
	if verdict != nil {
		if !errors.Is(verdict, ErrCorrupt) && !errors.Is(verdict, ErrRefused) {
			t.Fatalf("the refusal %q is of no known kind", verdict)
		}
		return
	}
	outer, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dir := filepath.Join(outer, "in")
	must(t, os.Mkdir(dir, 0o700))
	if _, err := Unpack(bytes.NewReader(archive), dir); errors.Is(err, ErrCorrupt) || errors.Is(err, ErrRefused) {
		t.Fatalf("it was verified, and then %v", err) // other errors are the file system's, such as a name that is too long
	}
	must(t, filepath.WalkDir(outer, func(path string, _ fs.DirEntry, _ error) error {
		if target, err := filepath.EvalSymlinks(path); err == nil && path != outer && !strings.HasPrefix(target+"/", dir+"/") {
			t.Errorf("%s leads to %s", path, target)
		}
		return nil
	}))
}

// The input is a tar file, since hardly any change to a compressed one would pass gzip's checksum.
func FuzzArchivesAreRefusedOrStayInside(f *testing.F) {
	var seed bytes.Buffer
	writer := tar.NewWriter(&seed)
	for _, file := range [][2]string{{manifestName, `{"version":1,"entry":"a"}`}, {"a", "text"}, {strings.Repeat("é", 60), ""}} {
		err := writer.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
		if _, failed := io.WriteString(writer, file[1]); err != nil || failed != nil {
			f.Fatal(err, failed)
		}
	}
	zipper, _ := gzip.NewWriterLevel(nil, gzip.NoCompression) // the level is valid
	fuzzkit.Run(f, 500, []string{seed.String()}, func(t *testing.T, plain []byte) {
		var zipped bytes.Buffer
		zipper.Reset(&zipped)
		_, err := zipper.Write(plain)
		must(t, errors.Join(err, zipper.Close()))
		checkArchive(t, zipped.Bytes())
		checkArchive(t, plain)
	})
}

// The input is a listing, since a tar header has a checksum too: a line is a file, a folder/, or a link>target.
func FuzzEntriesCannotLeadOutside(f *testing.F) {
	seeds := []string{"a/\na/b\na/up>..\nl>a/b", "a/\na/b/\na/b/l>../..\nm>a/b/l\nm/x", "l>.\nm>l/..\n../x\n/y", "d/\nd/l>../d/../x\nx/"}
	fuzzkit.Run(f, 300, seeds, func(t *testing.T, listing []byte) {
		var headers []tar.Header
		for line := range strings.SplitSeq(string(listing), "\n") {
			header := tar.Header{Typeflag: tar.TypeReg}
			var isLink bool
			if header.Name, header.Linkname, isLink = strings.Cut(line, ">"); isLink {
				header.Typeflag = tar.TypeSymlink
			} else if strings.HasSuffix(line, "/") {
				header.Typeflag = tar.TypeDir
			}
			if tar.NewWriter(io.Discard).WriteHeader(&header) == nil {
				headers = append(headers, header)
			}
		}
		checkArchive(t, forge(t, `{"version":1}`, headers...).Bytes())
	})
}

var plainPattern = regexp.MustCompile(`^/?(\*\*/|(\*?[a-c?])+\*?/|\*/)*(\*\*|(\*?[a-c?])+\*?|\*)$`)

// gitMeaning is a plain pattern as gitignore(5) defines it.
func gitMeaning(pattern string) *regexp.Regexp {
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	words := strings.NewReplacer("**/", "([^/]+/)*", "**", ".+", "*", "[^/]*", "?", "[^/]")
	return regexp.MustCompile("^" + words.Replace(strings.TrimPrefix(pattern, "/")) + "$")
}

func FuzzIgnoreRulesMatchAsGitsDo(f *testing.F) {
	names := []string{"a", "b", "ab", "a/b", "a/a", "b/a", "a/b/c", "a/cc/b", "c/a/b", "a/b/a/b", "a/b/c/ab"}
	seeds := []string{"a", "/a", "a/**", "**/b", "a/**/b", "*/?", "a*/*b", "**", "/**/a/**/b", "![!a]*/", `\#a`}
	fuzzkit.Run(f, 1500, seeds, func(t *testing.T, line []byte) {
		parsed, err := parseRule(string(line))
		excluded := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !rules{parsed}.exclude(name, false) })
		if len(line) > 100 || !plainPattern.Match(line) {
			return
		}
		meaning := gitMeaning(string(line))
		want := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !meaning.MatchString(name) })
		if err != nil || !slices.Equal(excluded, want) {
			t.Fatalf("it excludes %v, %v; want %v", excluded, err, want)
		}
	})
}
