package transport

import (
	"encoding/binary"
	"errors"
	"io"
)

// The framing of ZeroMQ's protocol, ZMTP 3.
const (
	greetingBytes = 64
	flagMore      = 1
	flagLong      = 2
)

// commandBytes limits the frames of a link that is not carrying data.
const commandBytes = 4 << 10

// guard checks each frame header before zmq4 sees it, since zmq4 allocates whatever a header asks
// for, and takes any number of parts.
type guard struct {
	source io.Reader
	limit  int

	scratch [1 + sizeBytes]byte
	header  []byte // checked, and not yet handed on
	body    int    // bytes until the next header
	more    bool   // the last frame promised another part
}

func newGuard(source io.Reader) *guard {
	return &guard{source: source, limit: commandBytes, body: greetingBytes}
}

func (g *guard) Read(into []byte) (int, error) {
	if len(g.header) == 0 && g.body == 0 {
		if err := g.readHeader(); err != nil {
			return 0, err
		}
	}
	if len(g.header) > 0 {
		count := copy(into, g.header)
		g.header = g.header[count:]
		return count, nil
	}
	count, err := g.source.Read(into[:min(len(into), g.body)])
	g.body -= count
	return count, err
}

func (g *guard) readHeader() error {
	header := g.scratch[:2]
	if _, err := io.ReadFull(g.source, header); err != nil {
		return err
	}
	flags, size := header[0], uint64(header[1])
	if flags&flagLong != 0 {
		header = g.scratch[:]
		if _, err := io.ReadFull(g.source, header[2:]); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if size > uint64(g.limit) {
		return frameTooLong(size, g.limit)
	}
	if g.more && flags&flagMore != 0 {
		return errors.New("a message has more than two parts")
	}
	g.header, g.body, g.more = header, int(size), flags&flagMore != 0
	return nil
}
