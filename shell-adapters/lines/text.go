package lines

import (
	"bytes"
	"io"
)

// Mangled reports whether decoding the JSON string quoted into text put U+FFFD in the place of half
// a surrogate pair, which UTF-8 cannot hold.
func Mangled(text, quoted []byte) bool {
	replacement := []byte("\uFFFD")
	count := bytes.Count(text, replacement)
	return count > 0 && count > bytes.Count(quoted, replacement)+bytes.Count(bytes.ToLower(quoted), []byte(`\ufffd`))
}

// TailStart returns the offset past the last newline in the first size bytes of a file: the start of
// an unfinished line, or size if there is none.
func TailStart(file io.ReaderAt, size int64) (int64, error) {
	for step := int64(1); size > 0; step = bufferSize {
		block := make([]byte, min(step, size))
		size -= int64(len(block))
		if _, err := file.ReadAt(block, size); err != nil {
			return 0, err
		}
		if at := bytes.LastIndexByte(block, '\n'); at >= 0 {
			return size + int64(at) + 1, nil
		}
	}
	return 0, nil
}
