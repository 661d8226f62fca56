package config

import "regexp"

const hidden = "*****"

var (
	secretName = regexp.MustCompile(`(?i)passw|passphrase|secret|token($|[^is])|credential|jaas|auth\.payload|authorization|` +
		`(api|access|private|signing|encryption)[._-]?key|(^|[._-])(pass|pwd|auth|dsn)$`)
	urlPassword   = regexp.MustCompile(`(://[^/:@\s]*:)[^/\s]*@`)
	namedPassword = regexp.MustCompile(`(?i)((?:password|pwd|secret|token|api[_-]?key)=)[^&;\s]+`)
)

// Masked returns a copy that is fit to show. At any depth it hides the values of keys whose names
// suggest a secret, and passwords inside URLs and connection strings.
func Masked(values Values) Values {
	masked := make(Values, len(values))
	for name, value := range values {
		masked[name] = mask(name, value)
	}
	return masked
}

// MaskedText is [Masked] for one named text, such as an environment variable.
func MaskedText(name, text string) string {
	if secretName.MatchString(name) {
		return hidden
	}
	return namedPassword.ReplaceAllString(urlPassword.ReplaceAllString(text, "${1}"+hidden+"@"), "${1}"+hidden)
}

func mask(name string, value any) any {
	if value != nil && secretName.MatchString(name) {
		return hidden
	}
	switch value := value.(type) {
	case string:
		return MaskedText(name, value)
	case map[string]any:
		return map[string]any(Masked(value))
	case map[string]string:
		masked := make(map[string]string, len(value))
		for key, text := range value {
			masked[key] = MaskedText(key, text)
		}
		return masked
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = mask(name, item)
		}
		return masked
	}
	return value
}
