package worker

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"rainband/daemon/internal/config"
)

// limitMemory starts to hold the life's children to their limit, once they have one.
func (l *life) limitMemory() {
	if !l.limited && l.settings.Load().maxMemory > 0 {
		l.limited = true
		go l.watchMemory()
	}
}

// watchMemory only kills: the component meets that as it would any crash. It leaves a child that is being stopped to
// finish its work.
func (l *life) watchMemory() {
	for warned := false; l.alive(); {
		limit := l.settings.Load().maxMemory
		if limit == 0 { // the component's code has lifted it
			return
		}
		again, err := l.children.KillIfOver(int64(limit), func(held int64) error {
			return fmt.Errorf("it held %s of memory, over the limit of %s; if it needs more, raise `memory` on the component, or %s",
				humanize.IBytes(uint64(held)), humanize.IBytes(uint64(limit)), config.ChildMemory.Name)
		})
		if err != nil && !warned {
			l.log.Warn("cannot check the limit on memory: " + err.Error())
			warned = true
		}
		select {
		case <-time.After(time.Until(again)):
		case <-l.ctx.Done():
		}
	}
}
