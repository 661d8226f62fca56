package store

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/worker/checkpoint"
)

// maxSlotKey is the longest key that is indexed whole. PostgreSQL indexes at most 2,700 bytes.
const maxSlotKey = 256

// boltID is short, since every entry repeats it. The table of bolts would refuse a collision.
func boltID(topology, bolt string) int64 {
	sum := sha256.Sum256([]byte(topology + "\x00" + bolt))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// slot is what an entry is indexed by: its space, then its key, or the start and the digest of a long key.
func slot(space checkpoint.Space, key string) []byte {
	start := key[:min(len(key), maxSlotKey)]
	slot := append(append(make([]byte, 0, 1+len(start)), byte(space)), start...)
	if len(key) > maxSlotKey {
		sum := sha256.Sum256([]byte(key))
		slot = append(slot, sum[:]...)
	}
	return slot
}

var (
	upsertEntries = bulk{`INSERT INTO rainband_entries VALUES `, `(?,?,?,?,?,?,?)`, ` ON CONFLICT (bolt, slot) DO UPDATE SET
		hash = excluded.hash, shared = excluded.shared, written = excluded.written, value = excluded.value`}
	deleteEntries = bulk{`DELETE FROM rainband_entries WHERE bolt = ? AND slot IN (`, `?`, `)`}
)

// saveEntries writes in the order of the index, which visits each of its pages once.
func (t *tx) saveEntries(topology, bolt string, entries []checkpoint.Entry) {
	var id any = boltID(topology, bolt)
	t.exec(`INSERT INTO rainband_bolts VALUES (?, ?, ?) ON CONFLICT (topology, name) DO NOTHING`, topology, bolt, id)
	if t.beforeEntries != nil {
		t.beforeEntries(t)
	}
	var set, deleted []*checkpoint.Entry
	for i := range entries {
		if entries[i].Value == nil {
			deleted = append(deleted, &entries[i])
		} else {
			set = append(set, &entries[i])
		}
	}
	slices.SortFunc(set, bySlot)
	slices.SortFunc(deleted, bySlot)
	t.execBulk(deleteEntries, list(id), len(deleted), func(int) int { return maxSlotKey }, func(args []any, i int) []any {
		return append(args, slot(deleted[i].Space, deleted[i].Key))
	})
	t.execBulk(upsertEntries, nil, len(set), func(i int) int { return len(set[i].Key) + len(set[i].Value) }, func(args []any, i int) []any {
		entry := set[i]
		var longKey any
		if len(entry.Key) > maxSlotKey {
			longKey = []byte(entry.Key)
		}
		var written int64
		if !entry.Written.IsZero() {
			written = entry.Written.UnixNano()
		}
		return append(args, id, slot(entry.Space, entry.Key), longKey, int64(entry.Hash), entry.Shared, written, entry.Value)
	})
}

func bySlot(a, b *checkpoint.Entry) int {
	return cmp.Or(cmp.Compare(a.Space, b.Space), strings.Compare(a.Key, b.Key))
}

// eachEntry visits a bolt's entries. args is the bolt's id, then what the rest of the query needs.
func (t *tx) eachEntry(rest string, args []any, visit func(checkpoint.Entry)) {
	var slot, longKey, value sql.RawBytes
	var hash, written int64
	var shared bool
	t.each(`SELECT slot, long_key, hash, shared, written, value FROM rainband_entries WHERE bolt = ? `+rest,
		args, list(&slot, &longKey, &hash, &shared, &written, &value), func() {
			key := slot[1:]
			if len(key) > maxSlotKey {
				key = longKey
			}
			entry := checkpoint.Entry{
				Space: checkpoint.Space(slot[0]), Key: string(key), Hash: uint64(hash), Shared: shared, Value: append([]byte{}, value...),
			}
			if written != 0 {
				entry.Written = time.Unix(0, written)
			}
			visit(entry)
		})
}
