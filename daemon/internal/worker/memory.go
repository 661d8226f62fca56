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

// watchMemory ends the life as a crash would. It leaves a child that is being stopped to finish its work.
func (l *life) watchMemory() {
	for warned := false; l.alive(); {
		limit := l.settings.Load().maxMemory
		held, again, err := l.children.Excess(int64(limit))
		if err != nil && !warned {
			l.log.Warn("cannot check the limit on memory: " + err.Error())
			warned = true
		}
		if limit > 0 && held > 0 && l.alive() {
			l.cancel(fmt.Errorf("its processes were killed for holding %s of memory, over the limit of %s; if they need more, raise `memory` on the component, or %s",
				humanize.IBytes(uint64(held)), humanize.IBytes(uint64(limit)), config.ChildMemory.Name))
		}
		select {
		case <-time.After(time.Until(again)):
		case <-l.ctx.Done():
		}
	}
}
