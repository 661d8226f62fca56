package cluster

import (
	"net/http"

	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/worker/meter"
)

// LogLevelPath is posted a meter.LogLevel for the own log of a Nimbus or a supervisor, or null to change
// nothing. It answers with the level that is now in force.
const LogLevelPath = "/v1/log-level"

// ServeLogLevel serves [LogLevelPath].
func ServeLogLevel(levels *meter.Levels) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		const maxBytes = 4 << 10
		var asked *meter.LogLevel
		if err := gate.DecodeJSON(request, maxBytes, &asked); err != nil {
			http.Error(response, err.Error(), http.StatusBadRequest)
			return
		}
		if asked != nil {
			levels.Set([]meter.LogLevel{{Level: asked.Level, Until: asked.Until}})
		}
		_ = EncodeJSON(response, levels.Root()) // It fails only if the client has left.
	}
}
