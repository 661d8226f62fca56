package checker

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"os"
	"path/filepath"
	"slices"
)

// ZooKeeper's numbers for the operations that matter here.
const (
	opCreate  = 1
	opDelete  = 2
	opSetData = 5
	opMulti   = 14
)

// Transaction is one entry of ZooKeeper's log. One that failed has no paths.
type Transaction struct {
	ID, Session uint64
	// Created has the nodes that it made, and Written those that it made, changed or deleted.
	Created, Written []string
}

// ReadHistory returns, in order, the transactions that a majority of an ensemble's data folders have logged.
func ReadHistory(folders ...string) ([]Transaction, error) {
	var history []Transaction
	holders := map[uint64]map[string]bool{}
	for _, folder := range folders {
		logs, err := filepath.Glob(filepath.Join(folder, "version-2", "log.*"))
		if err != nil {
			return nil, err
		}
		for _, path := range logs {
			content, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			for _, transaction := range parseLog(content) {
				if holders[transaction.ID] == nil {
					holders[transaction.ID] = map[string]bool{}
					history = append(history, transaction)
				}
				holders[transaction.ID][folder] = true
			}
		}
	}
	history = slices.DeleteFunc(history, func(t Transaction) bool { return 2*len(holders[t.ID]) <= len(folders) })
	if len(history) == 0 {
		return nil, fmt.Errorf("found no transaction in %q", folders)
	}
	slices.SortFunc(history, func(a, b Transaction) int { return cmp.Compare(a.ID, b.ID) })
	return history, nil
}

// parseLog reads up to the padding, or to an entry that a kill cut short.
func parseLog(content []byte) (transactions []Transaction) {
	const headerBytes, endOfEntry = 16, "B"
	log := &reader{content}
	log.take(headerBytes)
	for {
		checksum, entry := log.number(8), &reader{log.buffer()}
		if !bytes.Equal(log.take(1), []byte(endOfEntry)) || uint64(adler32.Checksum(entry.rest)) != checksum {
			return transactions
		}
		transaction := Transaction{Session: entry.number(8)}
		entry.take(4) // the client's number for it
		transaction.ID = entry.number(8)
		entry.take(8) // the time
		transaction.add(entry.number(4), entry)
		transactions = append(transactions, transaction)
	}
}

func (t *Transaction) add(op uint64, body *reader) {
	switch op {
	case opMulti:
		for range body.number(4) {
			t.add(body.number(4), &reader{body.buffer()})
		}
	case opCreate, opDelete, opSetData:
		path := string(body.buffer())
		if t.Written = append(t.Written, path); op == opCreate {
			t.Created = append(t.Created, path)
		}
	}
}

// reader gives nothing, or zero, past its end.
type reader struct{ rest []byte }

func (r *reader) take(count uint64) (taken []byte) {
	count = min(count, uint64(len(r.rest)))
	taken, r.rest = r.rest[:count], r.rest[count:]
	return taken
}

func (r *reader) number(size uint64) uint64 {
	var padded [8]byte
	copy(padded[8-size:], r.take(size))
	return binary.BigEndian.Uint64(padded[:])
}

func (r *reader) buffer() []byte { return r.take(r.number(4)) }
