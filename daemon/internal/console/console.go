// Package console writes logs to stderr for a person, above a live panel when stderr is a terminal.
package console

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
)

// Console owns stderr while it is open.
type Console struct {
	live bool

	mu    sync.Mutex
	panel string
	shown int // lines of the panel that are on the screen

	closeOnce     sync.Once
	restoreStdout func()
}

// Open returns a console, which has a panel if one is wanted and stderr is a terminal. If stdout is a
// terminal too, os.Stdout passes through the console until Close, so that results stay above the panel.
func Open(wantPanel bool) *Console {
	c := &Console{live: wantPanel && isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb", restoreStdout: func() {}}
	if c.live && isTerminal(os.Stdout) {
		c.relayStdout()
	}
	return c
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (c *Console) relayStdout() {
	source, sink, err := os.Pipe()
	if err != nil {
		c.live = false
		return
	}
	terminal, relayed := os.Stdout, make(chan struct{})
	os.Stdout = sink
	c.restoreStdout = func() {
		os.Stdout = terminal
		_ = sink.Close()
		<-relayed
		_ = source.Close()
	}
	go func() {
		defer close(relayed)
		var lines []byte
		for reader := bufio.NewReaderSize(source, 64<<10); ; {
			line, err := reader.ReadBytes('\n')
			lines = append(lines, line...)
			if waiting, _ := reader.Peek(reader.Buffered()); !bytes.Contains(waiting, []byte("\n")) {
				c.write(terminal, lines)
				lines = lines[:0]
			}
			if err != nil {
				return
			}
		}
	}()
}

// Live reports whether Show has any effect.
func (c *Console) Live() bool { return c.live }

// Show replaces the panel. Text that does not fit the terminal is cut.
func (c *Console) Show(panel string) {
	width, height, err := term.GetSize(int(os.Stderr.Fd()))
	if !c.live || err != nil || width < 2 || height < 2 {
		return
	}
	var fitted strings.Builder
	for line := range strings.Lines(panel) {
		if height--; height > 0 {
			fmt.Fprintf(&fitted, "%.*s\n", width-1, strings.TrimSuffix(line, "\n"))
		}
	}
	c.replacePanel(fitted.String())
}

func (c *Console) replacePanel(panel string) {
	c.mu.Lock()
	c.panel = panel
	c.mu.Unlock()
	c.write(os.Stderr, nil)
}

// write puts whole lines above the panel. There is nowhere to report a failure to.
func (c *Console) write(to *os.File, lines []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shown > 0 {
		fmt.Fprintf(os.Stderr, "\r\x1b[%dA\x1b[J", c.shown)
	}
	_, _ = to.Write(lines)
	if c.shown = strings.Count(c.panel, "\n"); c.shown > 0 {
		fmt.Fprint(os.Stderr, c.panel)
	}
}

// Close removes the panel. It may be repeated.
func (c *Console) Close() {
	c.closeOnce.Do(func() {
		c.replacePanel("")
		c.restoreStdout()
	})
}

// Printable returns text with its control characters, but for tabs and newlines, spelt out.
// So nothing that a component prints can drive the terminal.
func Printable(text string) string {
	var safe strings.Builder
	for _, char := range text {
		if char == '\n' || char == '\t' || !unicode.In(char, unicode.Cc, unicode.Bidi_Control) {
			safe.WriteRune(char)
		} else {
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", char), "'"))
		}
	}
	return safe.String()
}
