// Package console writes logs to stderr for a person, above a live panel when stderr is a terminal.
package console

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/term"
)

// Console owns stderr while it is open.
type Console struct {
	live  atomic.Bool
	relay *relay // nil if os.Stdout is left alone

	mu    sync.Mutex
	panel string
	shown int // lines of the panel that are on the screen
}

// Open returns a console, which has a panel if one is wanted and stderr is a terminal. Redrawing the
// panel must never erase a result, so until Close, os.Stdout may pass through the console.
func Open(wantPanel bool) *Console {
	c := &Console{}
	if !wantPanel || !IsTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return c
	}
	c.live.Store(true)
	var err error
	switch {
	case IsTerminal(os.Stdout):
		c.relay, err = startRelay(c.copyAbovePanel)
	case isPipe(os.Stdout):
		c.relay, err = startRelay(c.copyInPlaceOfPanel)
	}
	if err != nil {
		c.live.Store(false)
	}
	return c
}

// IsTerminal reports whether a file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Live reports whether Show has any effect.
func (c *Console) Live() bool { return c.live.Load() }

// Show replaces the panel. Text that does not fit the terminal is cut.
func (c *Console) Show(panel string) {
	width, height, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 2 || height < 2 {
		return
	}
	var fitted strings.Builder
	for line := range strings.Lines(panel) {
		if height--; height > 0 {
			fmt.Fprintf(&fitted, "%.*s\n", width-1, strings.TrimSuffix(line, "\n"))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Live() {
		c.panel = fitted.String()
		c.redraw(os.Stderr, "")
	}
}

// removePanel removes the panel for good.
func (c *Console) removePanel() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live.Store(false)
	c.panel = ""
	c.redraw(os.Stderr, "")
}

// write puts whole lines above the panel.
func (c *Console) write(to *os.File, lines string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.redraw(to, lines)
}

// redraw needs c.mu. There is nowhere to report a failure to.
func (c *Console) redraw(to *os.File, lines string) {
	if c.shown > 0 {
		fmt.Fprintf(os.Stderr, "\r\x1b[%dA\x1b[J", c.shown)
	}
	if lines != "" {
		_, _ = to.WriteString(lines)
	}
	if c.shown = strings.Count(c.panel, "\n"); c.shown > 0 {
		fmt.Fprint(os.Stderr, c.panel)
	}
}

// Close removes the panel, and waits until every result has been passed on. It may be repeated.
func (c *Console) Close() {
	c.removePanel()
	if c.relay != nil {
		c.relay.close()
	}
}

// Abandon stops Close from waiting for a reader of stdout that is not reading.
func (c *Console) Abandon() {
	if c.relay != nil {
		c.relay.finish()
	}
}
