package sdkpath

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"rainband"
)

func privateHome(t *testing.T) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("TMPDIR", t.TempDir())
}

func mustRoot(t *testing.T) string {
	t.Helper()
	root, err := Root()
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestTheBinaryCarriesEverySourceFileAndNoTests(t *testing.T) {
	unwanted := regexp.MustCompile(`_test\.go$|/(testdata|internal|__pycache__|node_modules)/|/\.`)
	repository := os.DirFS("../../..")
	for _, dir := range []string{
		"conf", "python/rainband", "python/shims", "ruby/lib", "ruby/shims", "node/lib", "node/shims",
		"multilang/component", "multilang/protocol", "multilang/sdk",
	} {
		err := fs.WalkDir(repository, dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if _, err := fs.Stat(rainband.SDKs, path); (err == nil) == unwanted.MatchString(path) {
				t.Errorf("embed.go is wrong about %s: carried is %v", path, err == nil)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestEnvLeadsTheSearchPathsAndKeepsTheRest(t *testing.T) {
	privateHome(t)
	base := []string{"PYTHONPATH=/overridden", "OTHER=kept", "PYTHONPATH=/mine", "RUBYLIB="}
	before := slices.Clone(base)
	env, err := Env(base)
	if err == nil {
		env, err = Env(env)
	}
	if err != nil {
		t.Fatal(err)
	}
	root := mustRoot(t)
	for name, want := range map[string]string{"PYTHONPATH": root + "/python:/mine", "RUBYLIB": root + "/ruby/lib", "OTHER": "kept"} {
		if got := Lookup(env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if !slices.Equal(base, before) {
		t.Errorf("the caller's list became %q", base)
	}
}

func TestRubyStartsWithALargerHeapUnlessTheUserChoosesOne(t *testing.T) {
	privateHome(t)
	const name = "RUBY_GC_HEAP_INIT_SLOTS"
	for given, want := range map[string]string{"OTHER=1": "200000", name + "=5000": "5000"} {
		if env, err := Env([]string{given}); err != nil || Lookup(env, name) != want {
			t.Errorf("with %s it is %q, want %s (%v)", given, Lookup(env, name), want, err)
		}
	}
}

func TestDamageIsRepairedEvenByManyAtOnce(t *testing.T) {
	privateHome(t)
	root := mustRoot(t)
	if err := os.WriteFile(filepath.Join(root, "python/rainband/__init__.py"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(filepath.Join(root, "ruby")); err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if again, err := Root(); again != root {
				t.Errorf("Root is %q, %v; want %q", again, err, root)
			}
		})
	}
	group.Wait()
	for _, path := range []string{"python/rainband/__init__.py", "ruby/lib/rainband.rb"} {
		want, _ := rainband.SDKs.ReadFile(path)
		if got, err := os.ReadFile(filepath.Join(root, path)); err != nil || string(got) != string(want) {
			t.Errorf("%s was not restored: %v", path, err)
		}
	}
}

func TestWithoutAHomeOnlyAPrivateTemporaryFolderIsUsed(t *testing.T) {
	privateHome(t)
	t.Setenv("HOME", "")
	root := mustRoot(t)
	if !strings.HasPrefix(root, os.TempDir()) {
		t.Fatalf("Root is %s", root)
	}
	if err := os.Chmod(filepath.Dir(filepath.Dir(root)), 0o777); err != nil {
		t.Fatal(err)
	}
	if _, err := Root(); err == nil || !strings.Contains(err.Error(), "not a private folder") {
		t.Errorf("the error is %v", err)
	}
}

func TestAGoFileWithABrokenImportIsLeftToTheCompiler(t *testing.T) {
	privateHome(t)
	dir := t.TempDir()
	text := "package main\n\nimport fmt\nimport \"rainband/multilang/sdk\"\n"
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := GoEnv(nil, dir); err != nil {
		t.Error(err)
	}
}
