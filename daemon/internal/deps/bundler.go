package deps

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rainband/daemon/internal/sdkpath"
)

const gemfile = "Gemfile"

var bundler = ecosystem{
	name: "bundler", manifest: gemfile,
	runtime: []string{"ruby", "--disable-gems", "-e", "puts RUBY_DESCRIPTION"},
	inputs:  bundlerInputs,
	install: func(at *site, offline bool) error {
		if offline {
			return runBundler(at, "install", "--local")
		}
		return runBundler(at, "install")
	},
	fetch: func(at *site) error { return runBundler(at.with("BUNDLE_CACHE_ALL=true"), "cache") },
	activate: func(at *site, env []string) []string {
		programs, _ := fs.Glob(os.DirFS(at.dir), "gems/*/*/bin")
		for _, folder := range programs {
			env = sdkpath.Prepend(env, "PATH", filepath.Join(at.dir, folder))
		}
		env = sdkpath.Set(env, "RUBYOPT", strings.TrimSpace(sdkpath.Lookup(env, "RUBYOPT")+" -rbundler/setup"))
		return slices.Concat(env, bundlerEnv(at))
	},
}

var (
	gemDeclaration = regexp.MustCompile(`(?m)^[^#]*?\b(gem|gemspec|eval_gemfile)\b`)
	gemspecCall    = regexp.MustCompile(`(?m)^\s*gemspec\b`)
	gemLocal       = regexp.MustCompile(`\b(?:path|file|eval_gemfile|require_relative)(?::|\s*=>)?[\s(]*["']([^"']+)["']`)
)

// bundlerInputs goes by the usual spellings, since a Gemfile is a program.
func bundlerInputs(dir string) ([]string, error) {
	text, err := readText(filepath.Join(dir, gemfile))
	if err != nil || !gemDeclaration.MatchString(text) {
		return nil, err
	}
	paths := []string{gemfile, gemfile + ".lock", ".ruby-version", ".tool-versions", "vendor/cache"}
	for _, match := range gemLocal.FindAllStringSubmatch(text, -1) {
		paths = append(paths, match[1], match[1]+".rb")
	}
	if gemspecCall.MatchString(text) {
		paths = append(paths, ".")
	}
	return paths, nil
}

func bundlerEnv(at *site) []string {
	return []string{
		"BUNDLE_GEMFILE=" + at.work(gemfile),
		"BUNDLE_PATH=" + filepath.Join(at.dir, "gems"),
		"BUNDLE_WITHOUT=development:test",
	}
}

func runBundler(at *site, args ...string) error {
	return at.with(bundlerEnv(at)...).with("BUNDLE_SILENCE_ROOT_WARNING=true").run(append([]string{"bundle"}, args...)...)
}
