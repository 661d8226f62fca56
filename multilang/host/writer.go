package host

import (
	"bytes"
	"encoding/json"
	"os"
	"sync"
	"syscall"

	"rainband/multilang/process"
	"rainband/multilang/protocol"
)

// atomicWrite is PIPE_BUF on Linux: a reader never sees part of a write that is no longer.
const atomicWrite = 4096

// writer writes to a child's stdin without ever blocking its caller. What the pipe cannot take at
// once waits for a goroutine; the worker's limit on open calls bounds it. A failed write is ignored,
// because the reader reports the child's end with its cause.
type writer struct {
	pipe  *os.File
	widen sync.Once

	mu      sync.Mutex
	backlog [][]byte // non-empty while the goroutine runs
}

// send writes whole messages. It does not keep the slice.
func (w *writer) send(messages []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.backlog) == 0 {
		if messages = messages[w.tryWrite(messages):]; len(messages) == 0 {
			return
		}
		w.widen.Do(func() { process.Widen(w.pipe) })
		go w.drain()
	}
	w.backlog = append(w.backlog, bytes.Clone(messages))
}

func (w *writer) tryWrite(data []byte) (written int) {
	if conn, err := w.pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { written, _ = syscall.Write(int(fd), data) })
	}
	return max(written, 0)
}

func (w *writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.backlog) > 0 {
		data := w.backlog[0]
		w.mu.Unlock()
		_, _ = w.pipe.Write(data)
		w.mu.Lock()
		w.backlog[0], w.backlog = nil, w.backlog[1:]
	}
}

// sendJSON writes one message, in ASCII.
func (w *writer) sendJSON(message any) error {
	text, err := json.Marshal(message)
	if err == nil {
		w.send(append(protocol.AppendASCII(nil, text), protocol.Terminator...))
	}
	return err
}

// sendTaskLists answers a batched emit.
func (w *writer) sendTaskLists(tasks [][]int) error {
	for i := range tasks {
		if tasks[i] == nil {
			tasks[i] = []int{}
		}
	}
	return w.sendJSON(map[string]any{"command": "task_ids", "tasks": append([][]int{}, tasks...)})
}

// packer gathers classic messages into writes that end on message boundaries.
type packer struct {
	writer *writer
	text   []byte
	whole  int // the length of the complete messages in text
}

// endMessage closes the message that has been appended to text.
func (p *packer) endMessage() {
	p.text = append(p.text, protocol.Terminator...)
	if len(p.text) > atomicWrite && p.whole > 0 {
		p.writer.send(p.text[:p.whole])
		p.text = append(p.text[:0], p.text[p.whole:]...)
	}
	p.whole = len(p.text)
}

func (p *packer) flush() {
	p.writer.send(p.text)
	p.text, p.whole = p.text[:0], 0
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return protocol.AppendASCII(nil, quoted)
}
