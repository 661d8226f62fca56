package shell_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// wheel makes a Python package of one module, whose function main is also a program.
func wheel(t *testing.T, name, code, requires string) string {
	t.Helper()
	info := name + "-1.0.dist-info/"
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for path, content := range map[string]string{
		name + ".py":              code,
		info + "METADATA":         "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n" + requires,
		info + "WHEEL":            "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": "[console_scripts]\n" + name + " = " + name + ":main\n",
		info + "RECORD":           "",
	} {
		file, err := archive.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = file.Write([]byte(content))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// packageServer serves a Python, a Node and a Ruby package that it makes. Each has a library and a program.
func packageServer(t *testing.T) *httptest.Server {
	t.Helper()
	p := testkit.NewProject(t, map[string]string{
		"simple/greeter/greeter-1.0-py3-none-any.whl": wheel(t, "greeter", "from words import WORD\ndef main(): print('pip program')", "Requires-Dist: words\n"),
		"simple/words/words-1.0-py3-none-any.whl":     wheel(t, "words", "WORD = 'pip'", ""),

		"package/package.json": `{"name": "greeter", "version": "1.0.0", "bin": {"node-greeter": "bin.js"},
			"exports": {"import": "./index.mjs", "require": "./index.js"}}`,
		"package/index.js":  `exports.word = "commonjs";`,
		"package/index.mjs": `export const word = "esm";`,
		"package/bin.js":    "#!/usr/bin/env node\nconsole.log('npm program');",

		"lib/greeter.rb":   `WORD = "bundler"`,
		"bin/ruby-greeter": "#!/usr/bin/env ruby\nputs 'bundler program'",
		"greeter.gemspec": `Gem::Specification.new("greeter", "1.0") { |s|
			s.summary = "Greets"; s.authors = ["Rainband"]; s.files = ["lib/greeter.rb"]; s.executables = ["ruby-greeter"] }`,
		"index.rb": `require "zlib"
			spec = Gem::Specification.load("greeter.gemspec")
			File.binwrite("quick/Marshal.4.8/greeter-1.0.gemspec.rz", Zlib.deflate(Marshal.dump(spec)))
			File.binwrite("specs.4.8.gz", Zlib.gzip(Marshal.dump([["greeter", spec.version, "ruby"]])))
			File.binwrite("prerelease_specs.4.8.gz", Zlib.gzip(Marshal.dump([])))`,
	})
	p.RunProgram("sh", "-ec", `tar -czf greeter.tgz package; mkdir -p gems quick/Marshal.4.8
		gem build greeter.gemspec -o gems/greeter-1.0.gem; ruby index.rb`).WantStatus(0)
	server := httptest.NewServer(http.FileServer(http.Dir(p.Dir)))
	t.Cleanup(server.Close)
	return server
}

// offline keeps the installers from any index but the test's own.
func offline(p *testkit.Project) *testkit.Project {
	p.Env = append(p.Env, "PIP_RETRIES=0", "npm_config_fetch_retries=0", "no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1", "PIP_EXTRA_INDEX_URL=")
	return p
}

func threeLanguages(t *testing.T, url string) *testkit.Project {
	t.Helper()
	return offline(testkit.NewProject(t, map[string]string{
		"in.txt":           "a\n",
		"requirements.txt": "\uFEFF--index-url " + url + "/simple\r\ngreeter # says hello\r\n",
		"package.json":     `{"dependencies": {"greeter": "` + url + `/greeter.tgz"}, "scripts": {"prepare": "exit 1"}}`,
		"Gemfile":          "source '" + url + "'\ngem 'greeter'\n",
		"bolt.py":          "from greeter import WORD\nfrom rainband import Bolt\nclass B(Bolt):\n  def process(self, tup): self.emit([WORD])\nB().run()",
		"bolt.cjs":         `const { word } = require("greeter"); new (class extends require("rainband").Bolt { process() { this.emit([word]); } })().run();`,
		"bolt.mjs":         `import { word } from "greeter"; import { Bolt } from "rainband"; new (class extends Bolt { process() { this.emit([word]); } })().run();`,
		"bolt.rb":          "require 'greeter'\nrequire 'rainband'\nClass.new(Rainband::Bolt) { def process(_) = emit([WORD]) }.new.run",
		"topology.yaml": `
name: test
spouts:
  in: ` + fileSpout + `
bolts:
  py: {run: python3 bolt.py, inputs: [in], outputs: [line]}
  cjs: {run: node bolt.cjs, inputs: [in], outputs: [line]}
  mjs: {run: node bolt.mjs, inputs: [in], outputs: [line]}
  rb: {run: ruby bolt.rb, inputs: [in], outputs: [line]}
  programs: {pipe: greeter; node-greeter; ruby-greeter, inputs: [in]}
  print: {use: stdout, inputs: [py, cjs, mjs, rb, programs]}
`,
	}))
}

var greetings = []string{"pip", "commonjs", "esm", "bundler", "pip program", "npm program", "bundler program"}

func listing(t *testing.T, dir string) (paths []string) {
	t.Helper()
	if err := fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestDependenciesAreInstalledOnceOutsideTheProject(t *testing.T) {
	t.Parallel()
	server := packageServer(t)
	p := threeLanguages(t, server.URL)
	before := listing(t, p.Dir)
	var logs strings.Builder
	for _, racer := range []*testkit.Process{p.Start("run", "."), p.Start("run", ".")} {
		result := racer.Wait().WantStatus(0)
		wantSame(t, linesOf(t, result.Stdout), greetings...)
		logs.WriteString(result.Stderr)
	}
	if installs := strings.Count(logs.String(), "installing "); installs != 3 {
		t.Errorf("two runs made %d installs of three manifests:\n%s", installs, &logs)
	}
	wantSame(t, listing(t, p.Dir), before...)

	server.Close()
	moved := threeLanguages(t, server.URL)
	wantSame(t, linesOf(t, p.MustRun("run", moved.Dir).Stdout), greetings...)
}

func TestAVendoredBundleNeedsNoNetwork(t *testing.T) {
	t.Parallel()
	server := packageServer(t)
	bundle := filepath.Join(t.TempDir(), "test.rbundle")
	threeLanguages(t, server.URL).MustRun("bundle", ".", "--vendor", "-o", bundle)
	server.Close()
	elsewhere := offline(testkit.NewProject(t, nil))
	wantSame(t, linesOf(t, elsewhere.MustRun("run", bundle).Stdout), greetings...)
}

func TestAChangeToALocalPackageIsInstalled(t *testing.T) {
	t.Parallel()
	packages := func(word string) map[string]string {
		return map[string]string{
			"wheels/words-1.0-py3-none-any.whl": wheel(t, "words", "WORD = 'pip "+word+"'", ""),
			"node/index.js":                     `module.exports = "npm ` + word + `";`,
			"app/gem/lib/words.rb":              `WORD = "bundler ` + word + `"`,
		}
	}
	files := map[string]string{
		"app/requirements.txt":  "--no-index\n-r more/base.txt\n",
		"app/more/base.txt":     "../wheels/words-1.0-py3-none-any.whl\n",
		"app/package.json":      `{"dependencies": {"words": "file:../node"}}`,
		"node/package.json":     `{"name": "words", "version": "1.0.0"}`,
		"app/Gemfile":           `gem "words", path: "gem"`,
		"app/gem/words.gemspec": `Gem::Specification.new("words", "1.0") { |s| s.summary = "Words"; s.authors = ["Rainband"] }`,
		"app/topology.yaml": `
name: test
spouts:
  in:
    pipe: python3 -c 'import words; print(words.WORD)'; node -p 'require("words")'; ruby -e 'require "words"; puts WORD'
bolts:
  print: {use: stdout, inputs: [in]}
`,
	}
	p := offline(testkit.NewProject(t, files))
	for _, word := range []string{"old", "new"} {
		for path, content := range packages(word) {
			p.Write(path, content)
		}
		wantSame(t, linesOf(t, p.MustRun("run", "app").Stdout), "pip "+word, "npm "+word, "bundler "+word)
	}
}

func TestWorkspacesAreInstalledInEitherForm(t *testing.T) {
	t.Parallel()
	for _, workspaces := range []string{`["libs/*"]`, `{"packages": ["libs/*"]}`} {
		p := offline(testkit.NewProject(t, map[string]string{
			"package.json":            `{"workspaces": ` + workspaces + `}`,
			"libs/words/package.json": `{"name": "words", "version": "1.0.0"}`,
			"libs/words/index.js":     `module.exports = "found";`,
			"topology.yaml": `
spouts:
  in:
    pipe: node -p 'require("words")'
bolts:
  print: {use: stdout, inputs: [in]}
`,
		}))
		p.MustRun("run", ".").WantStdout(`{"line":"found"}`)
	}
}

func TestAFailedInstallShowsTheInstallersWordsEachTime(t *testing.T) {
	t.Parallel()
	for manifest, test := range map[string]struct{ content, words string }{
		"requirements.txt": {"--no-index\nabsent\n", "No matching distribution found for absent"},
		"package.json":     {`{"dependencies": {"absent": "file:absent.tgz"}}`, "ENOENT"},
		"Gemfile":          {`gem "absent", path: "nowhere"`, "does not exist"},
	} {
		p := offline(project(t, fileSpout, nil, map[string]string{"in.txt": "a\n", manifest: test.content}))
		for range 2 {
			p.Run("run", ".").WantStatus(1).WantStderr("cannot install "+manifest, test.words)
		}
	}
}

func TestManifestsThatAskForNothingNeedNoInstaller(t *testing.T) {
	t.Parallel()
	p := project(t, fileSpout, nil, map[string]string{
		"in.txt": "a\n", "requirements.txt": "# none yet\n", "Gemfile": "# gem 'none'\n",
		"package.json": `{"type": "module", "devDependencies": {"absent": "1"}}`,
	})
	p.Setenv("PATH", t.TempDir())
	p.MustRun("run", ".").WantStdout(`{"line":"a"}`)
}
