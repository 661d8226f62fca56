package meter

import (
	"log/slog"
	"time"
)

// LogLevel is the least level that is logged for a component, or with none for the whole topology.
type LogLevel struct {
	Component string     `json:"component,omitempty"`
	Level     slog.Level `json:"level"`
	// Until is when it lapses; zero is never. One that has lapsed removes any other for its component.
	Until time.Time `json:"until,omitzero"`
}
