package topology

import (
	"fmt"
	"maps"
	"slices"

	"rainband/daemon/internal/config"
	"rainband/multilang/component"
)

// shape is a part of a JSON Schema.
type shape = map[string]any

// Schema returns a JSON Schema (draft 7) for topology files. Its keys, choices, limits, built-ins and
// settings are those that [Load] goes by. It cannot follow a reference to a component or a file.
func Schema(builtins []component.Builtin) map[string]any {
	components := func(role Role) shape {
		return shape{"type": []string{"object", "null"}, "additionalProperties": componentShape(role, builtins)}
	}
	root := object(topologyKeys, shape{
		"name":      help("The topology's name. Unset, it is that of its folder.", textShape()),
		"guarantee": help("What is promised about each record.", shape{"enum": guarantees}),
		"config":    help("Settings, Rainband's and your own, which every component gets.", reference("config")),
		"shims":     help("Give children Rainband's storm.py, storm.rb and storm.js.", reference("boolean")),
		"spouts":    help("The sources of tuples, by id.", components(Spout)),
		"bolts":     help("What processes tuples, by id.", components(Bolt)),
	})
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "Rainband topology"
	root["required"], root["patternProperties"] = []string{"spouts"}, shape{"^x-": true}
	root["definitions"] = shape{
		"config":   config.Schema(reference("variable")),
		"variable": shape{"type": "string", "pattern": `\$\{`},
		"boolean":  anyOf(shape{"type": "boolean"}, shape{"enum": []string{"yes", "no", "on", "off"}}),
		"duration": anyOf(shape{"type": "string", "pattern": `^([0-9]+d|[0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+$`}, shape{"const": 0}),
		"texts":    anyOf(textShape(), shape{"type": "array", "items": textShape()}),
		"textMap":  shape{"type": "object", "additionalProperties": textShape()},
	}
	return root
}

// object panics unless shapes covers exactly the keys that validation knows, so that neither gains one alone.
func object(keys []string, shapes shape) shape {
	if described := slices.Sorted(maps.Keys(shapes)); !slices.Equal(described, slices.Sorted(slices.Values(keys))) {
		panic(fmt.Sprintf("topology: the schema describes %v, but the keys are %v", described, keys))
	}
	return shape{"type": "object", "properties": shapes, "additionalProperties": false}
}

func help(text string, s shape) shape { s["description"] = text; return s }
func anyOf(shapes ...shape) shape     { return shape{"anyOf": shapes} }
func textShape() shape                { return shape{"type": []string{"string", "number", "boolean"}} }
func upTo(most int) shape             { return shape{"type": "integer", "minimum": 1, "maximum": most} }

// reference is wrapped, since draft 7 ignores whatever stands beside a $ref.
func reference(name string) shape { return shape{"allOf": []shape{{"$ref": "#/definitions/" + name}}} }

func exactlyOne(keys ...string) (choices []shape) {
	for _, key := range keys {
		choices = append(choices, shape{"required": []string{key}})
	}
	return choices
}

func componentShape(role Role, builtins []component.Builtin) shape {
	names, rules := builtinShapes(role, builtins)
	properties := shape{
		"run":   help("A program that speaks the protocol: a command, or its arguments as a list.", reference("texts")),
		"pipe":  help("A shell command whose lines are tuples.", textShape()),
		"use":   help("A built-in.", shape{"enum": names}),
		"with":  help("The built-in's options.", shape{"type": []string{"object", "null"}}),
		"types": help("The types of a pipe's output fields.", reference("textMap")),
		"scope": help("Whether a pipe's command sees each batch, or all the input.", shape{"enum": pipeScopes}),
		"format": help("How a pipe's lines are spelt.", anyOf(shape{"enum": pipeFormats},
			object(formatKeys, shape{"in": shape{"enum": pipeFormats}, "out": shape{"enum": pipeFormats}}))),
		"inputs": help("The streams that a bolt takes.", anyOf(inputShape(), shape{"type": "array", "items": inputShape()})),
		"outputs": help("The fields of the default stream, or of each stream by name.",
			anyOf(reference("texts"), shape{"type": "object", "maxProperties": maxStreams, "additionalProperties": reference("texts")})),
		"placement": help("Labels that a supervisor must have to run this.", reference("textMap")),
		"env":       help("Environment variables for its children.", reference("textMap")),
		"config":    help("Settings for this component alone.", reference("config")),
		"state":     help("Keep state by key.", anyOf(reference("boolean"), object(stateKeys, shape{"ttl": reference("duration")}))),
		"window":    help("Process tuples in windows.", windowShape()),
	}
	maps.Copy(properties, pacingShapes())
	s := object(componentKeys, properties)
	s["oneOf"], s["allOf"] = exactlyOne(implementations...), rules
	dependencies := shape{}
	for _, only := range goesOnlyWith {
		dependencies[only[0]] = []string{only[1]}
	}
	if s["dependencies"] = dependencies; role == Bolt {
		s["required"] = []string{"inputs"}
	} else {
		for _, key := range []string{"inputs", "state", "window", "scope"} {
			delete(properties, key)
		}
	}
	return s
}

func pacingShapes() shape {
	return shape{
		"parallelism":   help("The number of executors.", upTo(config.MaxTasks)),
		"tasks":         help("The number of tasks, which bounds a later rebalance.", upTo(config.MaxTasks)),
		"concurrency":   help("How many calls each task takes at once.", upTo(maxConcurrency)),
		"timeout":       help("How long the component may take over a call.", reference("duration")),
		"start_timeout": help("How long it may take to start.", reference("duration")),
		"memory":        help("The most memory that the processes of one task may hold, such as 512MiB.", shape{"type": "string", "pattern": sizePattern}),
		"batch":         help("Bounds on a batch.", object(batchKeys, shape{"max": upTo(maxBatch), "wait": reference("duration")})),
		"retry": help("What happens to records that fail.", object(retryKeys, shape{
			"attempts": upTo(maxAttempts), "backoff": reference("duration"), "max_backoff": reference("duration"),
		})),
	}
}

func inputShape() shape {
	full := object(inputKeys, shape{
		"from": textShape(), "stream": textShape(), "grouping": shape{"enum": groupings}, "fields": reference("texts"),
	})
	full["required"] = []string{"from"}
	return anyOf(textShape(), full)
}

func windowShape() shape {
	s := object(windowKeys, shape{
		"length": reference("duration"), "count": upTo(maxWindowCount), "gap": reference("duration"),
		"slide": anyOf(reference("duration"), upTo(maxWindowCount)),
		"time":  textShape(), "unit": shape{"enum": timeUnits}, "zone": shape{"const": utc},
		"lag": reference("duration"), "idle": reference("duration"), "late": textShape(),
	})
	s["oneOf"] = exactlyOne(windowKinds...)
	return s
}

// builtinShapes returns the names of a role's built-ins, and for each a rule about its options.
func builtinShapes(role Role, builtins []component.Builtin) (names []string, rules []shape) {
	for _, builtin := range builtins {
		if roleOf(builtin) != role {
			continue
		}
		options, required := shape{}, []string{}
		for _, option := range builtin.Options {
			options[option.Name] = help(option.Help, optionShape(option))
			if option.Required {
				required = append(required, option.Name)
			}
		}
		then := shape{"properties": shape{"with": shape{"properties": options, "required": required, "additionalProperties": false}}}
		if len(required) > 0 {
			then["required"] = []string{"with"}
		}
		names = append(names, builtin.Name)
		rules = append(rules, shape{
			"if": shape{"required": []string{"use"}, "properties": shape{"use": shape{"const": builtin.Name}}}, "then": then,
		})
	}
	return names, rules
}

func optionShape(option component.Option) shape {
	s, special := map[component.OptionType]shape{
		component.Boolean: reference("boolean"), component.Integer: {"type": "integer"}, component.Duration: reference("duration"),
		component.List: reference("texts"), component.Map: reference("textMap"),
	}[option.Type]
	if option.OneOf != nil {
		s = shape{"enum": option.OneOf}
	} else if !special {
		return textShape()
	}
	return anyOf(s, reference("variable"))
}
