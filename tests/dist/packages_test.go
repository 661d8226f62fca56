package dist

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rainband/multilang/protocol"
	"rainband/tests/testkit"
)

// installer is a project from `init`, with the archive's binary on its PATH and a copy of its sdk folder.
type installer struct {
	*testkit.Project
	t *testing.T
}

func (r release) project(t *testing.T, language string) installer {
	t.Helper()
	p := installer{testkit.NewProject(t, nil), t}
	p.PrependPath(r.unpacked)
	p.must("rainband init --lang " + language)
	if err := os.CopyFS(p.Path("sdk"), os.DirFS(filepath.Join(r.unpacked, "sdk"))); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p installer) try(script string, args ...string) testkit.Result {
	p.t.Helper()
	return p.RunProgram("sh", append([]string{"-ec", script, "sh"}, args...)...)
}

func (p installer) must(script string, args ...string) testkit.Result {
	p.t.Helper()
	return p.try(script, args...).WantStatus(0)
}

// install runs the command that the manual gives for a language and an archive.
func (p installer) install(language string) {
	p.t.Helper()
	_, row, found := strings.Cut(read(p.t, testkit.Path("docs", "install.md")), "\n| "+language+" | `")
	if !found {
		p.t.Fatalf("docs/install.md does not say how to install for %s", language)
	}
	command, _, _ := strings.Cut(row, "`")
	p.must(command)
}

// pretend makes an installed file claim another release.
func (p installer) pretend(file, from, to string) {
	p.t.Helper()
	text := p.Read(file)
	if !strings.Contains(text, `"`+from+`"`) {
		p.t.Fatalf("%s does not declare %s", file, from)
	}
	p.Write(file, strings.ReplaceAll(text, `"`+from+`"`, `"`+to+`"`))
}

// runsQuietly checks that the project runs, with no word about its SDK.
func (p installer) runsQuietly() {
	p.t.Helper()
	if result := p.must("rainband run").WantStdout(counted); strings.Contains(result.Stderr, "SDK") {
		p.t.Errorf("equal releases gave %s", result.Stderr)
	}
}

const (
	counted = `{"word":"rain","count":3}`
	// otherSeries and otherPatch differ from the release in its first number and its last.
	otherSeries = "99.0.0"
	otherPatch  = protocol.Release + "9"
	hidden      = "SDK " + otherSeries + " is installed, so editors and tests see that, but this child runs SDK " + protocol.Release
)

func (r release) hasAWheel(t *testing.T) {
	p := r.project(t, "python")
	// Lending a pip saves the seconds that installing one takes.
	p.must(`"$1" -m venv --without-pip .venv`, testkit.Tool(t, "python-wheel", "bin/python"))
	p.PrependPath(testkit.Tool(t, "python-wheel", "bin"))
	p.PrependPath(p.Path(".venv", "bin"))
	p.Env = append(p.Env, "PIP_PYTHON="+p.Path(".venv", "bin", "python"), "PIP_NO_INDEX=1", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	p.install("Python")
	p.must("python3 -m unittest")
	p.must("find .venv -path '*/rainband*'").WantStdout("LICENSE", "NOTICE")

	p.Write("wrong.py", strings.Replace(p.Read("split.py"), "self.emit([word])", "self.emit([word], stream=7)", 1))
	p.try(`"$1" --strict --python-executable .venv/bin/python split.py count.py wrong.py`, testkit.Tool(t, "python-lint", "bin/mypy")).
		WantStatus(1).WantStdout("wrong.py", `"stream"`, "Found 1 error in 1 file")

	p.runsQuietly()
	p.must(`cd .venv/lib/*/site-packages; mv rainband-*.dist-info "rainband-$1.dist-info"; echo 'raise SystemExit' >rainband/__init__.py`, otherSeries)
	p.must("rainband run").WantStdout(counted).WantStderr(hidden)
}

func (r release) hasATarball(t *testing.T) {
	p := r.project(t, "node")
	p.Env = append(p.Env, "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	p.install("Node")
	p.must("node --test; cd node_modules/rainband; ls LICENSE NOTICE")

	const bolt = `import { Bolt, type Tuple } from "rainband";
import { testBolt } from "rainband/testing";
class Echo extends Bolt { process(tup: Tuple<[string]>) { this.emit(VALUES); } }
await testBolt(new Echo());
`
	const check = `"$1" --strict --noEmit --module node16 --target es2022 "$2"`
	tsc := testkit.Tool(t, "node-lint", "node_modules/.bin/tsc")
	p.Write("right.mts", strings.Replace(bolt, "VALUES", "[tup.values[0].length]", 1))
	p.Write("wrong.mts", strings.Replace(bolt, "VALUES", "[tup.values[0].toFixed()]", 1))
	p.must(check, tsc, "right.mts")
	p.try(check, tsc, "wrong.mts").WantStdout("'toFixed' does not exist on type 'string'")

	p.runsQuietly()
	const manifest = "node_modules/rainband/package.json"
	p.pretend(manifest, protocol.Release, otherPatch)
	p.must("rainband run").WantStdout(counted).WantStderr("loaded SDK " + otherPatch)
	p.pretend(manifest, otherPatch, otherSeries)
	p.try("rainband run").WantStatus(1).
		WantStderr("loaded SDK " + otherSeries + " from " + p.Path("node_modules", "rainband") + ", and this is Rainband " + protocol.Release)
}

func (r release) hasAGem(t *testing.T) {
	p := r.project(t, "ruby")
	p.Setenv("GEM_HOME", p.Path("gems"))
	p.install("Ruby")
	p.must("ruby bolts_test.rb; cd gems/gems/rainband-*; ls LICENSE NOTICE")

	const rbs = `ruby -e 'load Gem.bin_path("rbs", "rbs")' -- -r rainband -I sig `
	p.Write("sig/split.rbs", "class Split < Rainband::Bolt\n  def process: (Rainband::Tuple tup) -> void\nend\n")
	p.must(rbs+"method ::Split emit").WantStdout("defined_in: ::Rainband::Bolt", "stream:")

	p.runsQuietly()
	installed := "gems/specifications/rainband-" + protocol.Release + ".gemspec"
	p.pretend(installed, protocol.Release, otherSeries)
	p.must(`sed "s/rainband $2/rainband $3/" "$1" >"gems/specifications/rainband-$3.gemspec"; rm "$1"`, installed, protocol.Release, otherSeries)
	p.must("rainband run").WantStdout(counted).WantStderr(hidden)
}

func (r release) hasAGoModule(t *testing.T) {
	p := r.project(t, "go")
	p.Setenv("GOPROXY", "off")
	p.install("Go")
	p.must("go vet . && go build -o bolts .")
	p.Write("topology.yaml", strings.ReplaceAll(p.Read("topology.yaml"), "go run .", "./bolts"))
	p.runsQuietly()

	p.pretend("sdk/go/multilang/protocol/release.go", protocol.Release, otherSeries)
	p.must("go build -o bolts .")
	p.try("rainband run").WantStatus(1).WantStderr("was built with SDK " + otherSeries + ", and this is Rainband " + protocol.Release)
}
