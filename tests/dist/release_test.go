// Package dist builds Rainband as a stranger would, from a git URL, and uses the result with no source in reach.
package dist

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"rainband/multilang/protocol"
	"rainband/tests/testkit"
)

const archiveName = "rainband-" + protocol.Release + "-" + runtime.GOOS + "-" + runtime.GOARCH

// release is what `make install` and `make dist` made from clones that have since been removed. Every user can read it.
type release struct {
	commit string
	// prefix is that of `make install`, and unpacked the archive's folder.
	prefix, unpacked string
	// dists is the output of `make dist` in two clones.
	dists [2]string
}

// shell runs a script to its end. It has no deadline, since an empty build cache takes minutes to fill.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	command.Dir = dir
	// The make or the git hook that runs the tests must not steer this make and git, nor must the user's settings.
	command.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") }),
		"MAKEFLAGS=", "DESTDIR=", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func buildRelease(t *testing.T) release {
	t.Helper()
	kept, err := os.MkdirTemp("", "rainband-release") // Only this user can enter the test's own folders.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(kept) })
	r := release{prefix: filepath.Join(kept, "local"), unpacked: filepath.Join(kept, archiveName)}

	// The work tree is committed to a new repository, so that what is tested is what is there now.
	work := t.TempDir()
	r.commit = shell(t, work, `git init --quiet --bare origin
		export GIT_DIR=$PWD/origin GIT_WORK_TREE=$1
		git add --all
		git -c user.name=test -c user.email=test@example.com -c gc.auto=0 commit --quiet --message snapshot
		git rev-parse --short=12 HEAD`, testkit.Path())
	for i, umask := range []string{"022", "077"} {
		clone := fmt.Sprint("clone ", i)
		r.dists[i] = filepath.Join(kept, fmt.Sprint("dist", i))
		shell(t, work, `umask "$1"
			git clone --quiet "file://$PWD/origin" "$2"
			make -C "$2" dist TARGETS="$3" WHEEL_PYTHON="$4"
			mv "$2/dist" "$5"`,
			umask, clone, runtime.GOOS+"/"+runtime.GOARCH, testkit.Tool(t, "python-wheel", "bin/python"), r.dists[i])
	}
	shell(t, work, `umask 022
		make -C "clone 0" install PREFIX="$1"
		rm -rf origin "clone 0" "clone 1"
		tar -C "$2" -xzf "$3"
		chmod 755 "$2"`, r.prefix, kept, filepath.Join(r.dists[0], archiveName+".tar.gz"))
	return r
}

func (r release) binary() string { return filepath.Join(r.unpacked, "rainband") }

func read(t *testing.T, elem ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestARelease(t *testing.T) {
	r := buildRelease(t)
	for name, test := range map[string]func(*testing.T){
		"is reproducible":         r.isReproducible,
		"is static and trimmed":   r.isStaticAndTrimmed,
		"has every licence":       r.hasEveryLicense,
		"runs for any user":       r.runsForAnyUser,
		"has a wheel":             r.hasAWheel,
		"has an npm tarball":      r.hasATarball,
		"has a gem":               r.hasAGem,
		"has a Go module":         r.hasAGoModule,
		"builds Go with no files": r.runsGo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (r release) isReproducible(t *testing.T) {
	first, second := read(t, r.dists[0], "SHA256SUMS"), read(t, r.dists[1], "SHA256SUMS")
	if first != second {
		t.Errorf("two clones gave\n%s\nand\n%s", first, second)
	}
	checked := shell(t, r.dists[0], `if command -v sha256sum >/dev/null; then sha256sum -c SHA256SUMS; else shasum -c SHA256SUMS; fi`)
	if strings.Count(checked, ": OK") != 4 {
		t.Errorf("the checksums should cover an archive and three packages:\n%s", checked)
	}
}

func (r release) isStaticAndTrimmed(t *testing.T) {
	binary, modules := read(t, r.binary()), shell(t, ".", "go env GOMODCACHE")
	for _, path := range []string{"clone 0", modules + "/github.com"} {
		if strings.Contains(binary, path) {
			t.Errorf("the binary holds the path %s", path)
		}
	}
	if runtime.GOOS != "linux" {
		return // Every program for macOS is linked to the system's library.
	}
	file, err := elf.NewFile(strings.NewReader(binary))
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range []string{".interp", ".dynamic", ".symtab", ".debug_info"} {
		if file.Section(section) != nil {
			t.Errorf("the binary has the section %s", section)
		}
	}
}

func (r release) hasEveryLicense(t *testing.T) {
	info, err := buildinfo.ReadFile(r.binary())
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"go " + info.GoVersion}
	for _, module := range info.Deps {
		want = append(want, module.Path+" "+module.Version)
	}
	if listed := testkit.Lines(read(t, r.unpacked, "licenses", "modules.txt")); !slices.Equal(listed, want) {
		t.Errorf("listed are %q, and linked %q", listed, want)
	}
	for _, line := range want {
		if found, _ := filepath.Glob(filepath.Join(r.unpacked, "licenses", strings.Fields(line)[0], "[LlC][IiO][CcP]*")); found == nil {
			t.Errorf("there is no licence for %s", line)
		}
	}
	for _, name := range []string{"LICENSE", "NOTICE", "conf/rainband-nimbus.service"} {
		if read(t, r.unpacked, name) != read(t, testkit.Path(name)) {
			t.Errorf("%s is not the repository's", name)
		}
	}
}

func (r release) runsForAnyUser(t *testing.T) {
	for binary, languages := range map[string][]string{
		r.binary(): {"python", "node", "ruby", "bash"},
		filepath.Join(r.prefix, "bin", "rainband"): {"python"},
	} {
		for _, language := range languages {
			project := testkit.UnprivilegedProject(t)
			project.RunProgram(binary, "version").WantStatus(0).WantStdout(protocol.Release + " (commit " + r.commit + ",")
			countsWords(project, binary, language)
		}
	}
}

// runsGo stays the test's own user, since another would have to compile the standard library.
func (r release) runsGo(t *testing.T) {
	project := testkit.NewProject(t, nil)
	project.Setenv("GOPROXY", "off")
	countsWords(project, r.binary(), "go")
}

func countsWords(project *testkit.Project, binary, language string) {
	project.RunProgram(binary, "init", "--lang", language).WantStatus(0)
	project.RunProgram(binary, "run").WantStatus(0).WantStdout(`{"word":"rain","count":3}`)
}
