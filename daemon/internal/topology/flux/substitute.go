package flux

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/magiconair/properties"

	"rainband/daemon/internal/yamlfile"
)

var (
	placeholder = regexp.MustCompile(`\$\{[^{}\n]+\}`)
	listItem    = regexp.MustCompile(`^(.+)\[(\d+)\]$`)
)

// readFilter gathers the properties, and returns whether it could.
func (t *translator) readFilter() bool {
	t.properties = map[string]string{}
	if t.Filter != nil {
		at := yamlfile.Place{File: t.Filter.Name}
		if !utf8.Valid(t.Filter.Data) {
			t.Errorf(at, "this file is not UTF-8; save it as UTF-8")
			return false
		}
		loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
		loaded, err := loader.LoadBytes(bytes.TrimPrefix(t.Filter.Data, []byte("\ufeff")))
		if err != nil {
			t.Errorf(at, "%v", err)
			return false
		}
		t.properties = loaded.Map()
	}
	maps.Copy(t.properties, t.Vars)
	return true
}

// substitute fills placeholders in a file's text, before it is parsed, as Flux does.
func (t *translator) substitute(file File) (data []byte, ok bool) {
	before := t.Count()
	size, number := len(file.Data), 0
	for line := range bytes.Lines(file.Data) {
		number++
		at := yamlfile.Place{File: file.Name, Line: number}
		if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			line = placeholder.ReplaceAllFunc(line, func(found []byte) []byte {
				if size > 2*yamlfile.MaxBytes {
					return nil
				}
				value := t.replacement(at, string(found))
				size += len(value)
				return []byte(value)
			})
		}
		if data = append(data, line...); size > 2*yamlfile.MaxBytes {
			t.Errorf(at, "with its placeholders filled, the file passes the limit of %d MiB", 2*yamlfile.MaxBytes>>20)
			break
		}
	}
	return data, t.Count() == before
}

// replacement returns a placeholder's value, or the placeholder if it has none.
func (t *translator) replacement(at yamlfile.Place, found string) string {
	key := found[len("${") : len(found)-len("}")]
	if value, ok := t.lookUp(key); ok {
		return value
	}
	name, fromEnv := strings.CutPrefix(key, "ENV-")
	switch {
	case strings.HasPrefix(key, "env:"):
	case fromEnv && t.LookupEnv == nil:
		t.Errorf(at, "%s has no value; pass --env-filter", found)
	case fromEnv:
		t.Errorf(at, "%s has no value; set %s in the environment", found, name)
	case t.Filter == nil:
		t.Errorf(at, "%s has no value; pass --filter FILE or --var %s=VALUE", found, key)
	default:
		t.Notef(at, "%s has no value in %s, and stays as it is", found, t.Filter.Name)
	}
	return found
}

func (t *translator) lookUp(key string) (string, bool) {
	t.usedVars[key] = true
	if value, ok := t.properties[key]; ok {
		return value, true
	}
	if name, fromEnv := strings.CutPrefix(key, "ENV-"); fromEnv && t.LookupEnv != nil {
		return t.LookupEnv(name)
	}
	parts := listItem.FindStringSubmatch(key)
	if parts == nil {
		return "", false
	}
	t.usedVars[parts[1]] = true
	items, parsed := t.lists[parts[1]]
	if !parsed {
		items = new(yamlfile.Report).Parse("", []byte(t.properties[parts[1]]), yamlfile.Storm).List()
		t.lists[parts[1]] = items
	}
	if index, err := strconv.Atoi(parts[2]); err == nil && index < len(items) && items[index].Is(yamlfile.Scalar) {
		return items[index].Text, true
	}
	return "", false
}

func (t *translator) checkVarsUsed(file File) {
	used := slices.Sorted(maps.Keys(t.usedVars))
	for _, name := range slices.Sorted(maps.Keys(t.Vars)) {
		if !t.usedVars[name] {
			t.Errorf(yamlfile.Place{File: file.Name}, "--var %s matches no placeholder of this file; %s", name, yamlfile.Hint(name, used))
		}
	}
}
