package topology

import (
	"fmt"
	"maps"
	"slices"

	"rainband/multilang/component"
)

// OptionsFor returns a built-in's options from a topology that another release may have loaded. An option
// that has been added since gets its default. One that this release lacks is refused, since it may be a safeguard.
func OptionsFor(builtin component.Builtin, spec *Component) (component.Options, error) {
	with := component.Options{}
	for _, option := range builtin.Options {
		if value, isSet := spec.With[option.Name]; isSet {
			with[option.Name] = value
		} else {
			setDefault(with, option)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.With)) {
		if _, known := with[name]; !known {
			return nil, fmt.Errorf("in this Rainband the built-in %s has no option %q; upgrade Rainband on this machine", spec.Use, name)
		}
	}
	return with, nil
}

func setDefault(with component.Options, option component.Option) {
	if number, ok := option.Default.(int); ok {
		with[option.Name] = int64(number)
	} else if option.Default != nil {
		with[option.Name] = option.Default
	}
}
