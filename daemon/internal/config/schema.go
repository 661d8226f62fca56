package config

import "reflect"

// Schema returns the JSON Schema of a topology's `config`. Any value may instead match variable.
func Schema(variable map[string]any) map[string]any {
	properties := map[string]any{}
	for name, d := range registry {
		if d.scope == DaemonScope {
			continue
		}
		key := map[string]any{"description": d.help, "anyOf": []any{typeSchema(d.goType), variable, map[string]any{"type": "null"}}}
		if d.fallback != nil {
			key["default"] = d.fallback
		}
		properties[name] = key
	}
	return map[string]any{"type": []string{"object", "null"}, "properties": properties}
}

func typeSchema(of reflect.Type) map[string]any {
	switch kind := of.Kind(); {
	case of == durationType:
		return map[string]any{"type": []string{"number", "string"}, "minimum": 0, "pattern": "^[0-9.]"}
	case kind == reflect.Bool:
		return map[string]any{"enum": []any{true, false, "true", "false", "yes", "no", "on", "off"}}
	case kind == reflect.String:
		return map[string]any{"type": []string{"string", "number", "boolean"}}
	case kind == reflect.Float64:
		return map[string]any{"type": "number", "minimum": 0}
	case kind == reflect.Slice:
		return map[string]any{"anyOf": []any{typeSchema(of.Elem()), map[string]any{"type": "array", "items": typeSchema(of.Elem())}}}
	case kind == reflect.Map:
		return map[string]any{"type": "object"}
	}
	return map[string]any{"type": "integer", "minimum": 0}
}
