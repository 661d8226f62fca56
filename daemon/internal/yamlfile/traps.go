package yamlfile

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// notProse matches a comment that reads like the rest of a value: `#tag`, `# -f1` or `# | sort`.
var notProse = regexp.MustCompile(`^#([^\s#]|\s+(-\w|\|))`)

func (b *treeBuilder) seemsCut(node *Node, before, comment string) bool {
	return b.dialect == Strict && notProse.MatchString(comment) && node.Line <= len(b.lines) &&
		strings.Contains(b.lines[node.Line-1], before+" "+comment)
}

// markCutValue notes `grep #tag`, which YAML reads as `grep`.
func (b *treeBuilder) markCutValue(node *Node) {
	value, _ := node.resolve()
	node.cut = value == node.Text && b.seemsCut(node, node.Text, node.Comment)
}

// markLostValue notes `colour: #fff`, which YAML reads as null.
func (b *treeBuilder) markLostValue(key *Node, raw *yaml.Node, value *Node) {
	if value.Absent() && value.Text == "" && b.seemsCut(key, key.Text+":", raw.LineComment) {
		value.Place, value.Comment, value.cut = key.Place, raw.LineComment, true
	}
}

// CheckComments reports values, at any depth, of which a `#` seems to have taken a part. It is for free
// text, where no other check would notice.
func (r *Report) CheckComments(n *Node) {
	if n == nil {
		return
	}
	if n.cut {
		r.Errorf(n.Place, "YAML reads %q as a comment, which leaves %s; put the whole value in quotes, "+
			"or two spaces before a real comment", n.Comment, n.Describe())
	}
	for _, item := range n.Items {
		r.CheckComments(item)
	}
	for _, pair := range n.Pairs {
		r.CheckComments(pair.Value)
	}
}

// oddSpace matches a space from text copied off a web page, where YAML needs a plain one.
var oddSpace = regexp.MustCompile(`^[ -]*([\w.-]+:)?[\x{a0}\x{3000}]`)

const oddSpaceMessage = "this line has a no-break or wide space, which YAML takes for a letter; use plain spaces"

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// suspects are the usual causes of a syntax error. The library's line is only near the cause, so
// these are looked for around it.
var suspects = []struct {
	line    *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "this line is indented with a tab; YAML needs spaces"},
	{oddSpace, oddSpaceMessage},
	{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it"},
	{regexp.MustCompile(`^[^"'#]*(: |- |^)[\[{][^"'#]*\$\{`), `inside [ ] or { }, a ${...} needs quotes; write "${...}"`},
	{regexp.MustCompile(`^\s*(- )?[\w.-]+: +[^\s"'\[{|>&#][^#]*:( |\r?$)`),
		`a value that contains ": " needs quotes; or write ">-" after the key, and the value on the next line`},
}

func (r *Report) explainSyntax(file string, lines []string, err error) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	near, _ := strconv.Atoi(parts[1])
	message := parts[2]
	if strings.Contains(message, "UTF-8") || strings.Contains(message, "Unicode") {
		for i, line := range lines {
			if !utf8.ValidString(line) {
				r.Errorf(Place{file, i + 1}, "this line is not UTF-8; save the file as UTF-8")
				return
			}
		}
	}
	if strings.Contains(message, "exceeded max depth") { // the library's own limit, which is far above ours
		r.Errorf(Place{file, max(near, 1)}, tooDeep, maxDepth)
		return
	}
	const reach = 3
	for i := max(near-2, 0); i < min(near+reach, len(lines)); i++ {
		for _, suspect := range suspects {
			if suspect.line.MatchString(lines[i]) {
				r.Errorf(Place{file, i + 1}, "%s", suspect.message)
				return
			}
		}
	}
	fix := "check the indentation, brackets and quotes from here on"
	if strings.Contains(message, "escape") || strings.Contains(message, "hexdecimal") {
		fix = "inside double quotes a backslash starts an escape, so use single quotes"
	}
	r.Errorf(Place{file, max(near, 1)}, "not valid YAML: %s; %s", message, fix)
}
