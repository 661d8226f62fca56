package process

import (
	"context"
	"time"
)

// Watcher hears of the children that are started under a context. A child's pid is also its group's id.
type Watcher interface {
	// Started gives a way to kill the group, for a reason that its [ExitError] will carry.
	Started(pid int, abort func(why error))
	// Ended gives the CPU time of the child and of all that it waited for.
	Ended(pid int, cpu time.Duration)
}

type watcherKey struct{}

// Watched returns a context whose children are reported to watcher.
func Watched(ctx context.Context, watcher Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, watcher)
}

// announce tells any watcher of the child, and returns what to call once it has been waited for.
func (p *Process) announce(ctx context.Context) (ended func()) {
	watcher, watched := ctx.Value(watcherKey{}).(Watcher)
	if !watched {
		return func() {}
	}
	watcher.Started(p.pid, p.abort)
	return func() {
		var cpu time.Duration
		if p.state != nil {
			cpu = p.state.UserTime() + p.state.SystemTime()
		}
		watcher.Ended(p.pid, cpu)
	}
}
