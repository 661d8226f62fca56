package topology

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/yamlfile"
)

// The limits on one component.
const (
	maxConcurrency = 4096
	maxBatch       = 1 << 20
	maxAttempts    = 1 << 30
	maxDuration    = 365 * 24 * time.Hour
)

var componentKeys = []string{
	"run", "pipe", "use", "with", "format", "types", "scope", "inputs", "outputs", "parallelism", "tasks",
	"placement", "env", "config", "timeout", "start_timeout", "concurrency", "batch", "retry", "memory", "state", "window",
}

// otherWords gives the fix for keys that people bring from other systems, or put at the wrong level.
var otherWords = map[string]string{
	"command": "run", "cmd": "run", "script": "run", "exec": "run", "shell": "pipe", "environment": "env",
	"from": "inputs", "fields": "outputs", "replicas": "parallelism", "numTasks": "tasks", "options": "with", "path": "with",
}

// validID matches the ids of components and streams.
var validID = regexp.MustCompile(`^[\pL\pN_$][\pL\pM\pN_$ .:@+-]*$`)

func (l *loader) checkID(at yamlfile.Place, kind, id string) {
	if strings.HasPrefix(id, "__") {
		l.Errorf(at, "%s ids that start with __ are reserved; rename %q", kind, id)
	} else if !validID.MatchString(id) || utf8.RuneCountInString(id) > maxIDLength {
		l.Errorf(at, "%.80q cannot name a %s; use up to %d letters, digits, _ and -", id, kind, maxIDLength)
	}
}

func (l *loader) components(node *yamlfile.Node, role Role, conf config.Values) {
	if node.Is(yamlfile.List) {
		l.Errorf(node.Place, "%ss must be a map from id to component, not a list; remove the dashes", role)
		return
	}
	for _, pair := range l.Map(node, string(role)+"s") {
		if other := l.drafts[pair.Key]; other != nil {
			l.Errorf(pair.Place, "%q already names the %s at %s; rename one of them", pair.Key, other.Role, other.at)
			continue
		}
		if len(l.drafts) == config.MaxTasks {
			l.Errorf(pair.Place, "the topology has more than the limit of %d tasks; split it into several", config.MaxTasks)
			return
		}
		l.checkID(pair.Place, "component", pair.Key)
		d := &draft{Component: &Component{ID: pair.Key, Role: role}, at: pair.Place, node: pair.Value}
		l.drafts[d.ID] = d
		l.component(d, conf)
	}
}

func (l *loader) component(d *draft, conf config.Values) {
	l.checkComponentKeys(d)
	for _, key := range []string{"run", "pipe", "with", "env"} {
		if node := d.node.Get(key); !node.Absent() {
			l.CheckComments(node)
		}
	}
	d.Config = l.configuration(d.node.Get("config"), config.ComponentScope)
	d.Env = l.environment(d.node.Get("env"))
	d.Placement = l.textMap(d.node.Get("placement"), "placement")
	l.outputs(d)
	l.inputs(d)
	l.implementation(d)
	l.taskCounts(d, conf)
	l.pacing(d)
	l.memory(d)
	l.keeping(d)
}

func (l *loader) checkComponentKeys(d *draft) {
	for _, pair := range l.Map(d.node, d.String()) {
		switch {
		case slices.Contains(componentKeys, pair.Key):
		case otherWords[pair.Key] != "":
			l.Errorf(pair.Place, "unknown key %q in %s; did you mean %q?", pair.Key, d, otherWords[pair.Key])
		default:
			l.Errorf(pair.Place, "unknown key %q in %s; %s", pair.Key, d, yamlfile.Hint(pair.Key, componentKeys))
		}
	}
}

// implementation reads whichever of run, pipe and use the component has.
func (l *loader) implementation(d *draft) {
	kinds := slices.DeleteFunc(slices.Clone(implementations), func(key string) bool { return d.node.Get(key).Absent() })
	if len(kinds) != 1 {
		d.outputsUnknown = d.outputsUnknown || d.Outputs == nil
		l.fill(d.node.Get("with")) // its variables still count as used
		if len(kinds) == 0 {
			l.Errorf(d.at, "%s does not say what it runs; give it one of run, pipe and use", d)
		} else {
			l.Errorf(d.at, "%s has %s; keep only one", d, strings.Join(kinds, " and "))
		}
		return
	}
	for _, only := range goesOnlyWith {
		if node := d.node.Get(only[0]); !node.Absent() && kinds[0] != only[1] {
			l.fill(node)
			l.Errorf(node.Place, "%s: %s goes only with %s; pass settings to a child in config or env", d, only[0], only[1])
		}
	}
	switch kinds[0] {
	case "run":
		l.command(d)
	case "pipe":
		l.pipe(d)
	default:
		l.builtin(d)
	}
}

func (l *loader) taskCounts(d *draft, conf config.Values) {
	conf = config.Merge(config.Values{
		config.Tasks.Name:              conf[config.Tasks.Name],
		config.MaxTaskParallelism.Name: conf[config.MaxTaskParallelism.Name],
	}, d.Config)
	executors := cmp.Or(l.count(d.node, "parallelism", config.MaxTasks), 1)
	stated := l.count(d.node, "tasks", config.MaxTasks)
	if stated > 0 && stated < executors {
		l.Errorf(d.node.Get("tasks").Place, "%s has %d tasks for %d executors; raise tasks, or lower parallelism", d, stated, executors)
	}
	d.Tasks = min(cmp.Or(stated, config.Tasks.Get(conf), executors), cmp.Or(config.MaxTaskParallelism.Get(conf), config.MaxTasks))
	d.Parallelism = min(executors, d.Tasks)
	l.limitToOneTask(d)
}

func (l *loader) pacing(d *draft) {
	batch, retry := d.node.Get("batch"), d.node.Get("retry")
	l.Keys(batch, "batch", batchKeys...)
	l.Keys(retry, "retry", retryKeys...)
	d.Timeout, d.StartTimeout = l.duration(d.node, "timeout"), l.duration(d.node, "start_timeout")
	d.Concurrency = cmp.Or(l.count(d.node, "concurrency", maxConcurrency), 1)
	d.Batch = Batch{Max: l.count(batch, "max", maxBatch), Wait: l.duration(batch, "wait")}
	d.Retry = Retry{
		Attempts:   l.count(retry, "attempts", maxAttempts),
		Backoff:    l.duration(retry, "backoff"),
		MaxBackoff: l.duration(retry, "max_backoff"),
	}
	if d.Retry.MaxBackoff > 0 && d.Retry.MaxBackoff < d.Retry.Backoff {
		l.Errorf(retry.Place, "%s: max_backoff is less than backoff; raise it", d)
	}
	if d.Role == Spout && d.Concurrency > 1 {
		l.Errorf(d.node.Get("concurrency").Place, "%s: a spout takes one call at a time; use parallelism instead of concurrency", d)
	}
}

// count reads a positive whole number, or 0 if the key is absent.
func (l *loader) count(parent *yamlfile.Node, key string, most int64) int {
	return int(l.Int(parent.Get(key), key, 1, most))
}

// duration reads a time with its unit, or 0 if the key is absent.
func (l *loader) duration(parent *yamlfile.Node, key string) time.Duration {
	node := parent.Get(key)
	if node.Absent() {
		return 0
	}
	duration, err := parseDuration(node.Text)
	_, isNumber := yamlfile.Resolve(node.Text).(json.Number)
	switch {
	case err != nil && isNumber:
		l.Errorf(node.Place, "%s needs a unit; write %[2]ss or %[2]sms", key, node.Text)
	case err != nil:
		l.Errorf(node.Place, "%s must be a duration, not %s; write it like 250ms, 30s, 5m, 2h or 7d", key, node.Describe())
	case duration < 0 || duration > maxDuration || duration == 0 && key != "wait" && key != "lag":
		l.Errorf(node.Place, "%s must be more than 0 and at most a year, not %s", key, node.Text)
	}
	return duration
}

// parseDuration is [time.ParseDuration] with whole days of 24 hours, as in 7d or 1d12h.
func parseDuration(text string) (time.Duration, error) {
	if number, rest, found := strings.Cut(text, "d"); found {
		if days, err := strconv.ParseUint(number, 10, 32); err == nil {
			text = strconv.FormatUint(24*days, 10) + "h" + rest
		}
	}
	return time.ParseDuration(text)
}

func (l *loader) environment(node *yamlfile.Node) map[string]string {
	if node.Is(yamlfile.List) {
		l.Errorf(node.Place, "env must be a map, not a list; write `NAME: value`")
		return nil
	}
	env := l.textMap(node, "env")
	for _, pair := range l.Map(node, "env") {
		env[pair.Key] = l.fill(pair.Value).Text
		if pair.Key == "" || strings.ContainsAny(pair.Key, "=\x00") || strings.ContainsRune(env[pair.Key], 0) {
			l.Errorf(pair.Place, "%q cannot be set in an environment; write `NAME: value`, without NUL characters", pair.Key)
		}
	}
	return env
}

func (l *loader) textMap(node *yamlfile.Node, what string) map[string]string {
	pairs := l.Map(node, what)
	if len(pairs) == 0 {
		return nil
	}
	texts := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		if pair.Value.Absent() {
			l.Errorf(pair.Place, `%s has no value in %s; write "" for an empty one`, pair.Key, what)
		}
		texts[pair.Key] = l.Text(pair.Value, pair.Key)
	}
	return texts
}
