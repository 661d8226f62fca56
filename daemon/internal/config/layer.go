package config

import (
	"fmt"
	"regexp"
	"strings"

	"rainband/daemon/internal/yamlfile"
)

// stormOnly matches Storm's keys for its JVMs, Thrift, Netty, queues and other parts that have no
// counterpart here. A declared key is never tested against it.
var stormOnly = regexp.MustCompile(`childopts|classpath|^java\.library\.path$|` +
	`^(storm|nimbus|supervisor|drpc|logviewer|pacemaker|transactional|dev\.zookeeper|blacklist\.scheduler|resource\.aware)\.|` +
	`^(ui|task|executor|worker)\.(port|host|filter|https?|actions|users|header|heartbeat|refresh|metrics|heap|profiler|gc)\b|` +
	`^topology\.(kryo|skip\.missing|fall\.back|worker|executor|transfer|producer|disruptor|trident|stats|eventlogger|` +
	`shellbolt|multilang|metrics|component|localityaware|disable\.loadaware|batch\.flush|backpressure|spout|bolts?|` +
	`sleep\.spout|scheduler|priority|tuple\.serializer|builtin\.metrics|ras|state|blobstore|error\.throttle|max\.error)\b`)

func isStormCredential(name string) bool {
	return stormOnly.MatchString(name) && secretName.MatchString(name)
}

// maxKeys bounds one layer, of which every task gets a copy.
const maxKeys = 2000

// ReadLayer checks a map of configuration that was written for a scope, and returns its values.
// Declared keys come back in their usual spelling, and all others as they were written.
func ReadLayer(report *yamlfile.Report, node *yamlfile.Node, scope Scope) Values {
	values := Values{}
	var ignored []string
	pairs := report.Map(node, "the configuration")
	if len(pairs) > maxKeys {
		report.Errorf(node.Place, "the configuration has %d keys, and the limit is %d; put a table of values under one key", len(pairs), maxKeys)
		return values
	}
	for _, pair := range pairs {
		if declared := registry[pair.Key]; declared != nil {
			declared.checkScope(report, pair.Place, scope)
			values[pair.Key] = declared.read(report, pair)
			continue
		}
		values[pair.Key] = report.Value(pair.Value)
		if checkUndeclared(report, pair) && stormOnly.MatchString(pair.Key) {
			ignored = append(ignored, pair.Key)
		}
	}
	const mostListed = 8
	if len(ignored) > mostListed+1 {
		ignored = append(ignored[:mostListed], fmt.Sprintf("and %d more", len(ignored)-mostListed))
	}
	if len(ignored) > 0 {
		report.Notef(yamlfile.Place{File: node.File}, "these Storm keys have no effect here: %s", strings.Join(ignored, ", "))
	}
	return values
}

func (d *declaration) checkScope(report *yamlfile.Report, at yamlfile.Place, written Scope) {
	switch {
	case d.scope == DaemonScope && written != DaemonScope:
		report.Notef(at, "%s is a setting of the daemons, and has no effect in a topology", d.name)
	case d.scope == TopologyScope && written == ComponentScope:
		report.Notef(at, "%s applies to a whole topology, and has no effect on one component", d.name)
	}
}

func (d *declaration) read(report *yamlfile.Report, pair yamlfile.Pair) any {
	value, err := d.check(asWritten(pair.Value))
	if err != nil {
		report.Errorf(pair.Place, "%v", err)
	}
	return value
}

// asWritten leaves every scalar as text, for a declaration to give it its type.
func asWritten(node *yamlfile.Node) any {
	switch node.Kind {
	case yamlfile.Scalar:
		return node.Text
	case yamlfile.List:
		items := make([]any, len(node.Items))
		for i, item := range node.Items {
			items[i] = asWritten(item)
		}
		return items
	case yamlfile.Map:
		entries := map[string]any{}
		for _, pair := range node.Pairs {
			entries[pair.Key] = asWritten(pair.Value)
		}
		return entries
	default:
		return nil
	}
}

// reserved matches the names that are not the user's to invent, in any case.
var reserved = regexp.MustCompile(`(?i)^(topology|storm|nimbus|supervisor|rainband)\.`)

// checkUndeclared returns false, having said so, for a key that was meant to be a declared one.
func checkUndeclared(report *yamlfile.Report, pair yamlfile.Pair) bool {
	if nested := nestedKey(pair.Key, pair.Value); nested != "" {
		report.Errorf(pair.Place, "keys are flat, not nested; write `%s: ...`", nested)
		return false
	}
	if pair.Key == "nimbus.host" {
		report.Notef(pair.Place, "nimbus.host is from before Storm 1.0; write nimbus.seeds: [HOST]")
		return false
	}
	ours := strings.HasPrefix(pair.Key, "rainband.")
	if dotted := strings.ReplaceAll(pair.Key, "_", "."); ours || reserved.MatchString(dotted) {
		if nearest := yamlfile.Nearest(dotted, declaredNames()); nearest != "" {
			report.Errorf(pair.Place, "unknown key %q; did you mean %q?", pair.Key, nearest)
			return false
		}
	}
	if ours {
		report.Errorf(pair.Place, "unknown key %q; docs/configuration.md lists the keys that start with rainband", pair.Key)
	}
	return !ours
}

// nestedKey returns a declared key that is spelt as maps inside maps, or "".
func nestedKey(prefix string, node *yamlfile.Node) string {
	for _, pair := range node.Pairs {
		name := prefix + "." + pair.Key
		if registry[name] != nil {
			return name
		}
		if len(name) < 100 {
			if deeper := nestedKey(name, pair.Value); deeper != "" {
				return deeper
			}
		}
	}
	return ""
}
