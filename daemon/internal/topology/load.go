package topology

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

// Options is everything besides its file that decides what a topology is.
type Options struct {
	// Dir is the absolute path of the topology's folder.
	Dir string
	// Name is the name of a topology that states none. Empty, it is that of Dir.
	Name string
	// WorkDir is where a relative path given in Vars starts.
	WorkDir string
	// Vars fills `${name}`.
	Vars     map[string]string
	Settings config.Settings
	Builtins []component.Builtin
	// CheckPipe, if set, refuses a pipe that would give wrong results.
	CheckPipe func(Role, Pipe) error
}

// Load reads a topology file's bytes. The error lists every mistake; notes stop nothing.
func Load(file string, data []byte, options Options) (top *Topology, notes []string, err error) {
	report := &yamlfile.Report{}
	top = Decode(report, report.Parse(file, data, yamlfile.Strict), options)
	return top, report.Notes, report.Err()
}

// Decode builds a topology from a parsed file. It returns nil if the report then holds any mistake.
func Decode(report *yamlfile.Report, root *yamlfile.Node, options Options) *Topology {
	if root == nil {
		return nil
	}
	if !root.Is(yamlfile.Map) {
		report.Errorf(root.Place, "a topology is a map with spouts and bolts, but this is %s", root.Describe())
		return nil
	}
	l := &loader{Report: report, Options: options, usedVars: map[string]bool{}, drafts: map[string]*draft{}}
	top := l.topology(root)
	if report.Failed() {
		return nil
	}
	return top
}

// loader holds the state of one Decode.
type loader struct {
	*yamlfile.Report
	Options
	usedVars    map[string]bool
	filledBytes int
	drafts      map[string]*draft
	// ids is the keys of drafts, sorted.
	ids []string
}

// draft is a component together with where its parts were written.
type draft struct {
	*Component
	at   yamlfile.Place
	node *yamlfile.Node
	// inputs holds the place of each of Inputs.
	inputs []yamlfile.Place
	// outputsUnknown is set after a mistake that leaves Outputs in doubt, so that it is reported only once.
	outputsUnknown bool
}

func (d *draft) String() string { return string(d.Role) + " " + d.ID }

func (l *loader) topology(root *yamlfile.Node) *Topology {
	l.Keys(withoutExtensions(root), "the topology", topologyKeys...)
	top := &Topology{Config: config.Merge(
		l.Settings.Machine.ForTopology(),
		l.configuration(root.Get("config"), config.TopologyScope),
		l.Settings.Flags.ForTopology(),
	)}
	top.Name = l.name(root)
	top.Shims = l.Bool(root.Get("shims"), "shims")
	top.Config[nameKey] = top.Name

	l.components(root.Get("spouts"), Spout, top.Config)
	l.components(root.Get("bolts"), Bolt, top.Config)
	l.ids = slices.Sorted(maps.Keys(l.drafts))
	nextTask := 1
	for _, id := range l.ids {
		c := l.drafts[id].Component
		c.FirstTask = nextTask
		nextTask += c.Tasks
		top.Components = append(top.Components, c)
	}
	if tasks := nextTask - 1; tasks > config.MaxTasks {
		l.Errorf(root.Place, "the topology has %d tasks; the limit is %d; lower `tasks` or `parallelism`, or split it into several", tasks, config.MaxTasks)
	}
	top.Guarantee = l.guarantee(root.Get("guarantee"), top)
	l.declareLateStreams()
	l.checkGraph(root)
	l.checkStateful(top)
	l.checkBuiltinInputs(top)
	l.checkVarsUsed(root)
	return top
}

// withoutExtensions drops the `x-` keys, under which a file may keep anchors.
func withoutExtensions(root *yamlfile.Node) *yamlfile.Node {
	kept := *root
	kept.Pairs = slices.DeleteFunc(slices.Clone(root.Pairs), func(pair yamlfile.Pair) bool {
		return strings.HasPrefix(pair.Key, "x-")
	})
	return &kept
}

func (l *loader) configuration(node *yamlfile.Node, scope config.Scope) config.Values {
	if node.Absent() {
		return nil
	}
	l.CheckComments(node)
	return config.ReadLayer(l.Report, l.fill(node), scope)
}

const (
	// nameKey is where Storm's components look for the topology's name.
	nameKey = "topology.name"
	// Lengths are checked apart: counted in a regexp, Unicode classes cost every process megabytes.
	maxNameLength = 64
	maxIDLength   = 128
)

var (
	validName  = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_-]*$`)
	notInNames = regexp.MustCompile(`[^\pL\pM\pN_]+`)
)

// NameFrom makes a topology's name from that of a file or folder.
func NameFrom(path string) string {
	return cmp.Or(strings.Trim(notInNames.ReplaceAllString(filepath.Base(path), "-"), "-"), "topology")
}

func (l *loader) name(root *yamlfile.Node) string {
	name, at := NameFrom(cmp.Or(l.Name, l.Dir)), root.Place
	if node := root.Get("name"); !node.Absent() {
		name, at = l.Text(node, "name"), node.Place
	}
	if renamed := l.Settings.Flags[nameKey]; renamed != nil { // a name such as 2024 has been read as a number
		name, at = fmt.Sprint(renamed), yamlfile.Place{File: "-c " + nameKey}
	}
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > maxNameLength {
		l.Errorf(at, "%.80q cannot name a topology; use up to %d letters, digits, _ and -", name, maxNameLength)
	}
	return name
}

func (l *loader) guarantee(node *yamlfile.Node, top *Topology) Guarantee {
	stated := Guarantee(l.Choice(node, "guarantee", guarantees...))
	tracked := config.Ackers.Get(top.Config) > 0
	switch {
	case stated != "":
		if !tracked && stated != AtMostOnce {
			l.Errorf(node.Place, "%s needs tracking, which %s: 0 turns off; remove one of the two", stated, config.Ackers.Name)
		}
		return stated
	case !tracked:
		return AtMostOnce
	case top.Stateful() || slices.ContainsFunc(top.Components, l.needsOrder):
		return ExactlyOnce
	}
	return AtLeastOnce
}
