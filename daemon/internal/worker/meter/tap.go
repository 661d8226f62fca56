package meter

import "time"

// TapQuery chooses the tuples that a tap samples.
type TapQuery struct {
	// Component is where they are emitted. Stream, and To for one edge, narrow them down if set.
	Component string `json:"component"`
	Stream    string `json:"stream,omitempty"`
	To        string `json:"to,omitempty"`
	// Rate is the most tuples a second. Zero is DefaultTapRate.
	Rate int `json:"rate,omitempty"`
}

// Tapped is one tuple that a tap saw.
type Tapped struct {
	Time   time.Time `json:"time"`
	Task   int       `json:"task"`
	Stream string    `json:"stream"`
	// Text is the tuple as a JSON array. If Cut is set, it is only the start of one.
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty"`
	// Skipped counts the tuples that this worker passed over since the last one shown.
	Skipped uint64 `json:"skipped,omitempty"`
}
