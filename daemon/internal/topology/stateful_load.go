package topology

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/yamlfile"
)

// The limits on a window.
const (
	maxWindowCount = 1 << 30
	// maxOverlap bounds the windows that one tuple belongs to, and so the work that it causes.
	maxOverlap = 100_000
)

// utc is the one zone that a window may assume. Windows are counted from the epoch, so with another their days would
// not begin at midnight.
const utc = "UTC"

var windowKeys = []string{"length", "slide", "count", "gap", "time", "unit", "zone", "lag", "idle", "late"}

// keeping reads state and window.
func (l *loader) keeping(d *draft) {
	l.state(d)
	l.window(d)
	key := d.keepingKey()
	switch at := d.node.Get(key); {
	case !d.Stateful():
	case d.Role == Spout:
		l.Errorf(at.Place, "%s cannot have %s, which is for bolts; a spout saves its place with position and seek", d, key)
		d.State, d.Window = nil, nil
	case d.Pipe != nil || d.Use != "":
		l.Errorf(at.Place, "%s cannot have %s, as only a run component can use it; move it to a bolt with run", d, key)
		d.State, d.Window = nil, nil
	case d.State != nil && d.Concurrency > 1:
		l.Errorf(d.node.Get("concurrency").Place, "%s has state, so it takes one call at a time; use parallelism instead of concurrency", d)
	}
}

// keepingKey names the key that makes the bolt stateful.
func (d *draft) keepingKey() string {
	if d.State != nil {
		return "state"
	}
	return "window"
}

func (l *loader) state(d *draft) {
	node := d.node.Get("state")
	if node.Absent() {
		return
	}
	if node.Is(yamlfile.Map) {
		l.Keys(node, "state", stateKeys...)
		d.State = &State{TTL: l.duration(node, "ttl")}
	} else if flag, ok := yamlfile.ParseBool(node.Text); !ok {
		l.Errorf(node.Place, "%s: state cannot be %s; write true, or {ttl: 24h}", d, node.Describe())
	} else if flag {
		d.State = &State{}
	}
}

func (l *loader) window(d *draft) {
	node := d.node.Get("window")
	if node.Absent() {
		return
	}
	kinds := slices.DeleteFunc(slices.Clone(windowKinds), func(key string) bool { return node.Get(key).Absent() })
	if len(kinds) > 1 {
		l.Errorf(node.Place, "%s: the window has %s; keep only one", d, strings.Join(kinds, " and "))
		return
	}
	if node.Is(yamlfile.Map) {
		l.Keys(node, "window", windowKeys...)
	}
	if len(kinds) == 0 {
		l.Errorf(node.Place, "%s: the window has no size; write {length: 10s}, {count: 100} or {gap: 30s}", d)
		return
	}
	d.Window = &Window{}
	l.windowSize(d, node, kinds[0])
	l.windowTime(d, node)
}

func (l *loader) windowSize(d *draft, node *yamlfile.Node, kind string) {
	w, before := d.Window, l.Count()
	var size, slide int64
	switch kind {
	case "length":
		w.Length = l.milliseconds(node, "length")
		w.Slide = cmp.Or(l.milliseconds(node, "slide"), w.Length)
		size, slide = int64(w.Length), int64(w.Slide)
	case "count":
		w.Count = l.count(node, "count", maxWindowCount)
		w.SlideCount = cmp.Or(l.count(node, "slide", maxWindowCount), w.Count)
		size, slide = int64(w.Count), int64(w.SlideCount)
	default:
		w.Gap = l.milliseconds(node, "gap")
	}
	switch at := node.Get("slide"); {
	case at.Absent() || l.Count() > before:
	case kind == "gap":
		l.Errorf(at.Place, "%s: a session window does not slide; remove slide, or use length instead of gap", d)
	case slide > size:
		l.Errorf(at.Place, "%s: slide is more than %s, so some tuples would be in no window; lower it", d, kind)
	case size/slide > maxOverlap:
		l.Errorf(at.Place, "%s: each tuple would be in %d windows, and the limit is %d; raise slide", d, size/slide, maxOverlap)
	}
}

func (l *loader) windowTime(d *draft, node *yamlfile.Node) {
	w := d.Window
	if w.Time = l.Text(node.Get("time"), "time"); w.Time == "" {
		for _, key := range []string{"time", "unit", "zone", "lag", "idle", "late"} {
			if at := node.Get(key); !at.Absent() && at.Kind == yamlfile.Scalar {
				l.Errorf(at.Place, "%s: %s is for event time; name the timestamp's field with time: FIELD, or remove it", d, key)
			}
		}
		return
	}
	w.Unit = l.Choice(node.Get("unit"), "unit", timeUnits...)
	if w.Zone = l.Text(node.Get("zone"), "zone"); w.Zone != "" && w.Zone != utc {
		l.Errorf(node.Get("zone").Place, "%s: zone can only be UTC, which takes local times as they are written, so that a day is still their day", d)
	}
	w.Lag, w.Idle = l.milliseconds(node, "lag"), l.duration(node, "idle")
	if late := node.Get("late"); !late.Absent() {
		if w.Late = l.Text(late, "late"); late.Is(yamlfile.Scalar) {
			l.checkID(late.Place, "stream", w.Late)
		}
	}
}

// milliseconds reads a duration that bounds a window.
func (l *loader) milliseconds(parent *yamlfile.Node, key string) time.Duration {
	duration := l.duration(parent, key)
	if duration%time.Millisecond != 0 {
		l.Errorf(parent.Get(key).Place, "%s must be a whole number of milliseconds, not %s", key, parent.Get(key).Text)
	}
	return duration
}
