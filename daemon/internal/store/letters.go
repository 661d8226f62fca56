package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"strings"

	"rainband/daemon/internal/deadletter"
	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// Letter is a dead letter in the store. A topology's letters are numbered from 1, and no number is used twice.
type Letter struct {
	Number int64 `json:"number"`
	// Queued says that it waits to be replayed.
	Queued bool `json:"queued,omitempty"`
	deadletter.Letter
}

// AddLetters returns once the letters are durable.
func (db *DB) AddLetters(ctx context.Context, topology string, letters []deadletter.Letter) error {
	return db.write(ctx, func(t *tx) {
		t.lockTopology(topology)
		t.addLetters(topology, letters)
	})
}

func (t *tx) addLetters(topology string, letters []deadletter.Letter) {
	if len(letters) == 0 {
		return
	}
	encoded := make([][]byte, len(letters))
	for i, letter := range letters {
		var err error
		if encoded[i], err = formats.DeadLetter.Marshal(letter); err != nil {
			t.fail(component.FatalError{Err: fmt.Errorf("cannot keep a dead letter of %s: %w", letter.Component, err)})
		}
	}
	var last int64
	t.one(`UPDATE rainband_topologies SET last_letter = last_letter + ? WHERE name = ? RETURNING last_letter`,
		list(len(letters), topology), &last)
	first := last - int64(len(letters)) + 1
	t.execBulk(bulk{head: `INSERT INTO rainband_letters VALUES `, row: `(?,?,FALSE,?)`}, nil, len(letters),
		func(i int) int { return len(encoded[i]) },
		func(args []any, i int) []any { return append(args, topology, first+int64(i), encoded[i]) })
}

// The most that a page of letters holds. It has at least one letter, however large.
const (
	maxPageLetters = 1000
	maxPageBytes   = 8 << 20
)

// LetterQuery picks dead letters by number. What is unset picks all.
type LetterQuery struct {
	After   int64   `json:"after,omitempty"`
	UpTo    int64   `json:"up_to,omitempty"`
	Numbers []int64 `json:"numbers,omitempty"`
	// Queued picks only those that wait to be replayed.
	Queued bool `json:"queued,omitempty"`
	// Limit makes a page shorter.
	Limit int `json:"limit,omitempty"`
	// Uncounted leaves the page's Total zero. Counting reads every letter, so a walk over all pages must set it.
	Uncounted bool `json:"uncounted,omitempty"`
}

// LetterPage is the first letters of a query.
type LetterPage struct {
	Letters []Letter `json:"letters"`
	// More says that there may be others after them.
	More bool `json:"more,omitempty"`
	// Total counts all of the topology's letters, and Last is the highest number that it has given to one.
	Total int   `json:"total"`
	Last  int64 `json:"last"`
}

func (q LetterQuery) where(topology string) (clause string, args []any) {
	clause, args = ` WHERE topology = ? AND id > ? AND id <= ?`, list(topology, q.After, cmp.Or(q.UpTo, math.MaxInt64))
	if q.Queued {
		clause += ` AND queued`
	}
	if len(q.Numbers) > 0 { // spelt out, since the databases limit the number of arguments
		numbers := make([]string, len(q.Numbers))
		for i, number := range q.Numbers {
			numbers[i] = strconv.FormatInt(number, 10)
		}
		clause += ` AND id IN (` + strings.Join(numbers, ",") + `)`
	}
	return clause, args
}

// Letters returns a page of a topology's dead letters, oldest first.
func (db *DB) Letters(ctx context.Context, topology string, query LetterQuery) (page LetterPage, err error) {
	err = db.read(ctx, func(t *tx) {
		t.one(`SELECT last_letter FROM rainband_topologies WHERE name = ?`, list(topology), &page.Last)
		if !query.Uncounted {
			t.one(`SELECT count(*) FROM rainband_letters WHERE topology = ?`, list(topology), &page.Total)
		}
		var number, size, total int64
		limit := min(cmp.Or(query.Limit, maxPageLetters), maxPageLetters)
		where, args := query.where(topology)
		t.each(`SELECT id, length(letter) FROM rainband_letters`+where+` ORDER BY id LIMIT ?`, append(args, limit),
			list(&number, &size), func() {
				if total < maxPageBytes {
					query.UpTo, total = number, total+size
				}
			})
		if total == 0 {
			return
		}
		var text sql.RawBytes
		var letter Letter
		where, args = query.where(topology)
		t.each(`SELECT id, queued, letter FROM rainband_letters`+where+` ORDER BY id`, args, list(&letter.Number, &letter.Queued, &text), func() {
			letter.Letter = deadletter.Letter{}
			t.fail(formats.DeadLetter.Unmarshal(fmt.Sprint("dead letter ", letter.Number), text, &letter.Letter))
			page.Letters = append(page.Letters, letter)
		})
		page.More = total >= maxPageBytes || len(page.Letters) == limit
	})
	return page, err
}

// LetterKeys returns the set of [deadletter.Letter.Key] of a topology's letters.
func (db *DB) LetterKeys(ctx context.Context, topology string) (map[string]bool, error) {
	keys := map[string]bool{}
	for query := (LetterQuery{Uncounted: true}); ; {
		page, err := db.Letters(ctx, topology, query)
		for i := range page.Letters {
			if query.After = page.Letters[i].Number; page.Letters[i].Key != "" {
				keys[page.Letters[i].Key] = true
			}
		}
		if err != nil || !page.More {
			return keys, err
		}
	}
}

// RemoveLetters deletes letters, and says how many there were.
func (db *DB) RemoveLetters(ctx context.Context, topology string, query LetterQuery) (int, error) {
	return db.changeLetters(ctx, `DELETE FROM rainband_letters`, topology, query)
}

// QueueLetters marks letters as waiting to be replayed, and says how many there were.
func (db *DB) QueueLetters(ctx context.Context, topology string, query LetterQuery) (int, error) {
	return db.changeLetters(ctx, `UPDATE rainband_letters SET queued = TRUE`, topology, query)
}

func (db *DB) changeLetters(ctx context.Context, statement, topology string, query LetterQuery) (count int, err error) {
	where, args := query.where(topology)
	err = db.write(ctx, func(t *tx) { t.each(statement+where+` RETURNING id`, args, list(new(int64)), func() { count++ }) })
	if err != nil {
		return 0, err
	}
	return count, nil
}
