package topology

import (
	"math"
	"regexp"

	"github.com/dustin/go-humanize"

	"rainband/daemon/internal/config"
)

// sizePattern has no bare M or G, which mean powers of ten to some tools and of two to others.
const sizePattern = `^[0-9]*\.?[0-9]+ ?[MGT]i?B$`

var validSize = regexp.MustCompile(sizePattern)

// memory reads the key that stands for [config.ChildMemory] in the component's own config.
func (l *loader) memory(d *draft) {
	node := d.node.Get("memory")
	if node.Absent() {
		return
	}
	size, err := humanize.ParseBytes(node.Text)
	switch {
	case !validSize.MatchString(node.Text) || err != nil || size == 0 || size > math.MaxInt:
		l.Errorf(node.Place, "memory must be a size above 0, not %s; write it like 512MiB or 2GiB", node.Describe())
	case !d.node.Get("use").Absent():
		l.Errorf(node.Place, "%s: memory limits child processes, and a built-in has none; remove it", d)
	case config.ChildMemory.IsSet(d.Config):
		l.Errorf(node.Place, "%s has both memory and %s; keep only one", d, config.ChildMemory.Name)
	default:
		d.Config = config.Merge(config.Values{}, d.Config)
		config.ChildMemory.Set(d.Config, int(size))
	}
}
