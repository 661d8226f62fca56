package component

import "time"

// Builtin declares a spout or a bolt that a topology names with `use`. Validation and the reference
// pages come from this declaration. A name may be declared once as a spout and once as a bolt.
type Builtin struct {
	Name    string
	Help    string
	Options []Option
	// Outputs gives the fields of each stream, for the options that the user set.
	Outputs func(with Options) map[string][]string
	// Fields replaces Outputs where the topology's `outputs` chooses the fields of the default stream.
	// It is given those, or nil if there are none, and returns the fields or what is wrong with them.
	Fields func(with Options, declared []string) ([]string, error)
	// Check, if set, reports what is wrong with options that each have the right type.
	Check func(with Options) error

	// Resumable, if set, says why a spout with these options cannot resume, or returns nil if it can.
	// A spout without it cannot.
	Resumable func(with Options) error
	// StartsAtEnd, if set, says whether a spout that lost its saved position would pass over records.
	StartsAtEnd func(with Options) bool

	// Pinned, if not empty, says why a task must stay on the machine where it first ran.
	Pinned string
	// OneTask, if set, says why a component with these options cannot have several tasks, or returns "".
	OneTask func(with Options) string

	// Ordered, if set, returns "" unless a bolt with these options must never get a tuple after a newer
	// one, and otherwise how its user can lift that need. The need makes exactly-once the topology's
	// default, and a topology that could break it is refused.
	Ordered func(with Options) (wayOut string)
	// CheckInputs, if set, reports why a bolt cannot take its inputs. The task has only Count, Inputs,
	// Sources and ExactlyOnce.
	CheckInputs func(with Options, task *Task) error

	// Exactly one of these is set.
	NewSpout func(with Options) Spout
	NewBolt  func(with Options) Bolt
}

// OptionType is the kind of value that an option takes.
type OptionType string

// The option types. The comments give the Go type in [Options].
const (
	Text       OptionType = "text"        // string
	InputPath  OptionType = "input path"  // string; read by the task, or "-" for stdin
	OutputPath OptionType = "output path" // string; written by the task
	Boolean    OptionType = "boolean"     // bool
	Integer    OptionType = "integer"     // int64
	Duration   OptionType = "duration"    // string, read with [Options.Duration]; above zero
	List       OptionType = "list"        // []any of strings, read with [Options.List]; one text is a list of itself
	Map        OptionType = "map"         // map[string]any of strings, read with [Options.Map]
)

// Option declares one key under `with`.
type Option struct {
	Name     string
	Type     OptionType
	Help     string
	Required bool
	Default  any
	// OneOf, if set, lists the allowed values of a Text option.
	OneOf []string
	// Secret hides the value wherever a topology is shown, as a name like `password` or `token` does anyway.
	Secret bool
}

// Options is a component's `with`, checked against its declaration and filled with defaults.
type Options map[string]any

// Text returns a text or path option, or "" if it is unset.
func (o Options) Text(name string) string { text, _ := o[name].(string); return text }

// Bool returns a boolean option, or false if it is unset.
func (o Options) Bool(name string) bool { flag, _ := o[name].(bool); return flag }

// Int returns an integer option, or 0 if it is unset.
func (o Options) Int(name string) int64 { number, _ := o[name].(int64); return number }

// Duration returns a duration option, or 0 if it is unset.
func (o Options) Duration(name string) time.Duration {
	duration, _ := time.ParseDuration(o.Text(name))
	return duration
}

// List returns a list option, or nil if it is unset.
func (o Options) List(name string) (texts []string) {
	items, _ := o[name].([]any)
	for _, item := range items {
		text, _ := item.(string)
		texts = append(texts, text)
	}
	return texts
}

// Map returns a map option, which is empty if it is unset.
func (o Options) Map(name string) map[string]string {
	entries, _ := o[name].(map[string]any)
	texts := make(map[string]string, len(entries))
	for key, value := range entries {
		texts[key], _ = value.(string)
	}
	return texts
}
