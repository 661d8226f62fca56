package topology

import (
	"maps"
	"strings"
	"testing"

	"rainband/multilang/component"
)

func TestOptionsThatAnotherReleaseStored(t *testing.T) {
	builtin := component.Builtin{Options: []component.Option{{Name: "kept", Default: "new"}, {Name: "added", Default: 7}, {Name: "unset"}}}
	got, err := OptionsFor(builtin, &Component{With: component.Options{"kept": "old"}})
	if err != nil || !maps.Equal(got, component.Options{"kept": "old", "added": int64(7)}) {
		t.Errorf("an earlier release's became %v, %v", got, err)
	}
	if _, err := OptionsFor(builtin, &Component{With: component.Options{"guard": true}}); err == nil || !strings.Contains(err.Error(), `no option "guard"`) {
		t.Errorf("a later release's gave %v", err)
	}
}
