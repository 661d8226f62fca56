package deps

import "strings"

func lookup(env []string, name string) (value string) {
	for _, entry := range env {
		if found, ok := strings.CutPrefix(entry, name+"="); ok {
			value = found
		}
	}
	return value
}

func set(env []string, name, value string) []string {
	return append(env[:len(env):len(env)], name+"="+value)
}

func prepend(env []string, name, dir string) []string {
	return set(env, name, strings.TrimSuffix(dir+":"+lookup(env, name), ":"))
}
