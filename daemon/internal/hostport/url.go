package hostport

import (
	"net/url"
	"slices"
	"strings"
)

// IsServerURL reports whether text is a URL with one of the schemes. It is false if part of the password would
// be read as the host or the path, which messages show.
func IsServerURL(text string, schemes ...string) bool {
	parsed, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, parsed.Scheme) || !strings.HasPrefix(text, parsed.Scheme+"://") {
		return false
	}
	signs := strings.Count(text, "@")
	return signs == 0 || signs == 1 && parsed.User != nil
}
