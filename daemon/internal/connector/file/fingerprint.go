package file

import (
	"errors"
	"hash/crc32"
	"io"
)

// sampleSize is how much of each end of some content its fingerprint covers.
const sampleSize = 4 << 10

// fingerprint recognises the first Size bytes of a file, whatever its name or inode has become.
type fingerprint struct {
	Size int64  `json:"size"`
	Head uint32 `json:"head"`
	Tail uint32 `json:"tail"`
}

// sample is an io.Writer that keeps both ends of what it is given.
type sample struct {
	size       int64
	head, tail []byte
}

func (s *sample) Write(data []byte) (int, error) {
	s.size += int64(len(data))
	s.head = append(s.head, data[:min(len(data), sampleSize-len(s.head))]...)
	fresh := data[max(len(data)-sampleSize, 0):]
	kept := s.tail[max(len(s.tail)+len(fresh)-sampleSize, 0):]
	s.tail = append(append(s.tail[:0], kept...), fresh...)
	return len(data), nil
}

func (s *sample) fingerprint() fingerprint {
	return fingerprint{Size: s.size, Head: crc32.ChecksumIEEE(s.head), Tail: crc32.ChecksumIEEE(s.tail)}
}

// sampleOf samples the first size bytes of a file. A shorter file gives an empty sample.
func sampleOf(file io.ReaderAt, size int64) (sample, error) {
	length := min(size, sampleSize)
	s := sample{size: size, head: make([]byte, length), tail: make([]byte, length)}
	_, err := file.ReadAt(s.tail, size-length)
	if err == nil {
		_, err = file.ReadAt(s.head, 0)
	}
	if errors.Is(err, io.EOF) {
		return sample{}, nil
	}
	return s, err
}
