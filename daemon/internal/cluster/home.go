package cluster

import (
	"rainband/daemon/internal/store"
)

// Home is what Nimbus knows of the data that is saved under a topology's name. It outlives the topology.
type Home struct {
	// Machine is the supervisor with the keeper's SQLite file. Host is the component that last ran the
	// keeper, with its placement.
	Machine string `json:"machine,omitempty"`
	Host    string `json:"host,omitempty"`
	// Machines lists every supervisor with a data folder, and Files those where that may hold a SQLite file.
	Machines []string `json:"machines,omitempty"`
	Files    []string `json:"files,omitempty"`
	// Rank is that of the newest keeper. Purged is set by a purge that could not reach all of the data.
	Rank   int64 `json:"rank,omitempty"`
	Purged int64 `json:"purged,omitempty"`

	// The rest describes the last version that ran. URL is its rainband.store.url, unresolved.
	URL string `json:"url,omitempty"`
	// Lasting says that it had state, was exactly-once or needed its positions, so that nothing may start without its data.
	Lasting bool             `json:"lasting,omitempty"`
	Bolts   map[string]Kept  `json:"bolts,omitempty"`
	Dropped map[string]int64 `json:"dropped,omitempty"`
}

// Kept is what a bolt saves.
type Kept struct {
	State  bool `json:"state,omitempty"`
	Window bool `json:"window,omitempty"`
	// KeyFields is how many fields it is grouped by.
	KeyFields int `json:"key_fields,omitempty"`
}

// Keeper says which worker of a generation writes to the topology's store, and how it begins there.
type Keeper struct {
	// Task is one that the worker runs. Rank grows whenever another worker gets that task.
	Task int   `json:"task"`
	Rank int64 `json:"rank"`
	// Exists and Purged are those of a [store.History].
	Exists bool  `json:"exists,omitempty"`
	Purged int64 `json:"purged,omitempty"`
}

// What a supervisor does for Nimbus with a topology's saved data. Each is a POST of a [StoreCall], but the last.
const (
	// StatePath answers with a [store.StateEntry] a line.
	StatePath = "/v1/store/state"
	// LettersPath answers with a [store.LetterPage], and RemoveLettersPath with a count.
	LettersPath       = "/v1/store/letters"
	RemoveLettersPath = "/v1/store/remove-letters"
	// PurgePath deletes the data at URL, or with none the SQLite file and the spools on that machine.
	PurgePath = "/v1/store/purge"
	// InjectPath?worker=ID takes an array of dead letters, and answers as a [store.Sender] does.
	InjectPath = "/v1/inject"
)

// StoreCall names a store, and has the query that the call needs.
type StoreCall struct {
	Topology string `json:"topology"`
	// URL is as in [Home]. Without one, the store is the topology's SQLite file on that supervisor.
	URL     string            `json:"url,omitempty"`
	State   store.StateQuery  `json:"state,omitzero"`
	Letters store.LetterQuery `json:"letters,omitzero"`
	// Rank is for a purge, and above that of every keeper so far.
	Rank int64 `json:"rank,omitempty"`
	// Unopposed says that every machine has confirmed that it has no worker left, so that a purge need fence nobody.
	Unopposed bool `json:"unopposed,omitempty"`
}
