package topology

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rainband/daemon/internal/yamlfile"
)

// maxFilledBytes bounds what --var values add to one topology.
const maxFilledBytes = 4 << 20

var (
	// placeholder matches the escape `$${`, or anything that starts like a variable.
	placeholder = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	variable    = regexp.MustCompile(`(?s)^\$\{([A-Za-z_][\w.-]*)(:-(.*))?\}$`)
)

// fill returns a copy of node with the variables in its values filled in.
func (l *loader) fill(node *yamlfile.Node) *yamlfile.Node {
	return node.MapScalars(func(scalar *yamlfile.Node) *yamlfile.Node { return l.fillText(scalar, false) })
}

// fillText fills one scalar. An unquoted one takes the type of its new text, unless that is in doubt.
// After a mistake the result is null, which draws no further complaints.
func (l *loader) fillText(node *yamlfile.Node, isPath bool) *yamlfile.Node {
	if !node.Is(yamlfile.Scalar) || !strings.Contains(node.Text, "${") {
		return node
	}
	var text envText
	done, before := 0, l.Count()
	for _, span := range placeholder.FindAllStringIndex(node.Text, -1) {
		text.addLiteral(node.Text[done:span[0]])
		done = span[1]
		switch found := node.Text[span[0]:done]; {
		case found == "$${":
			text.addLiteral("${")
		case strings.HasSuffix(found, "}") && envReference.FindString(found) == found:
			text.addReference(found)
		default:
			value, given := l.lookUp(node.Place, found)
			if startsValue := span[0] == 0 && (done == len(node.Text) || node.Text[done] == '/'); given && startsValue {
				value = l.fromWorkDir(value, isPath)
			}
			text.addLiteral(value)
		}
	}
	if l.Count() > before {
		return &yamlfile.Node{Place: node.Place}
	}
	text.addLiteral(node.Text[done:])
	filled := yamlfile.NewText(node.Place, text.String())
	filled.Plain = node.Plain && yamlfile.Resolve(filled.Text) != filled.Text
	return filled
}

// lookUp returns a variable's value, and whether that came from --var.
func (l *loader) lookUp(at yamlfile.Place, found string) (value string, given bool) {
	parts := variable.FindStringSubmatch(found)
	if parts == nil || strings.Contains(parts[3], "${") {
		l.Errorf(at, "%.60q is not a variable; write ${name}, ${name:-default}, ${env:NAME}, or $${ for the text ${", found)
		return "", false
	}
	name, hasDefault := parts[1], parts[2] != ""
	l.usedVars[name] = true
	if value, given = l.Vars[name]; given && (value != "" || !hasDefault) {
		if l.filledBytes += len(value); l.filledBytes > maxFilledBytes {
			l.Errorf(at, "variables add more than the limit of %d MiB to the topology", maxFilledBytes>>20)
			return "", false
		}
		return value, true
	}
	if !hasDefault {
		l.Errorf(at, "${%s} has no value; pass --var %[1]s=VALUE, or write ${%[1]s:-DEFAULT} or ${env:%s}", name, strings.ToUpper(name))
	}
	return parts[3], false
}

// fromWorkDir makes a relative path start where it was typed. A value that is not known to be a path
// counts as one if it starts with ./ or ../.
func (l *loader) fromWorkDir(value string, isPath bool) string {
	isPath = isPath || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../")
	if !isPath || value == "" || value == "-" || filepath.IsAbs(value) || strings.HasPrefix(value, "~/") {
		return value
	}
	// Not filepath.Join, which drops a final slash and takes `..` to undo a symbolic link.
	return strings.TrimSuffix(l.WorkDir, "/") + "/" + strings.TrimPrefix(value, "./")
}

func (l *loader) checkVarsUsed(root *yamlfile.Node) {
	used := slices.Sorted(maps.Keys(l.usedVars))
	for _, name := range slices.Sorted(maps.Keys(l.Vars)) {
		if l.usedVars[name] {
			continue
		}
		if at := slices.IndexFunc(l.ids, func(id string) bool { return l.drafts[id].mentions("${" + name) }); at >= 0 {
			d := l.drafts[l.ids[at]]
			l.Errorf(d.at, `--var %s does not reach the command of %s; pass it through env: {%[1]s: "${%[1]s}"}`, name, d)
		} else {
			l.Errorf(yamlfile.Place{File: root.File}, "--var %s matches no variable of this topology; %s", name, yamlfile.Hint(name, used))
		}
	}
}
