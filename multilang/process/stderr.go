package process

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
)

const (
	// MaxLogLine is how much of one line of a child's text is logged.
	MaxLogLine = 8 << 10
	tailBytes  = 4 << 10
)

// logLines logs each line until the reader ends. Of a long line it logs the start, at once.
func logLines(source io.Reader, log *slog.Logger, recent *tail) {
	reader := bufio.NewReaderSize(source, MaxLogLine)
	skipped := -1 // bytes left out of the current line, if it has been cut
	for {
		line, err := reader.ReadSlice('\n')
		recent.add(line)
		cut := errors.Is(err, bufio.ErrBufferFull)
		if skipped >= 0 {
			skipped += len(bytes.TrimSuffix(line, []byte("\n")))
		} else if text := bytes.TrimRight(line, "\r\n"); len(text) > 0 {
			log.Info(string(text))
		}
		switch {
		case cut:
			skipped = max(skipped, 0)
			continue
		case skipped > 0:
			log.Info(fmt.Sprintf("(%d more bytes of a long line were left out)", skipped))
		}
		if skipped = -1; err != nil {
			return
		}
	}
}

// tail keeps the end of a text.
type tail struct{ text []byte }

func (t *tail) add(more []byte) {
	if t.text = append(t.text, more...); len(t.text) > 2*tailBytes {
		t.text = append(t.text[:0], t.text[len(t.text)-tailBytes:]...)
	}
}

func (t *tail) String() string {
	text := t.text[max(len(t.text)-tailBytes, 0):]
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "\uFFFD")
}
