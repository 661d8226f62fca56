package cluster

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

// TapPath gets from a supervisor one meter.Tapped a line, until the client leaves or the worker ends.
// It takes ?worker=ID and the values of a meter.TapQuery.
const TapPath = "/v1/tap"

// Stream answers with one JSON value a line, each sent at once. An error before the first is a refusal.
func Stream[T any](w http.ResponseWriter, produce func(send func(T) error) error) {
	encoder, control, begun := json.NewEncoder(w), http.NewResponseController(w), false
	err := produce(func(value T) error {
		begun = true
		return errors.Join(encoder.Encode(value), control.Flush())
	})
	if err != nil && !begun {
		http.Error(w, err.Error(), http.StatusConflict)
	}
}

// Each shows the values of a [Stream] until it ends, and closes it. It returns only show's error.
func Each[T any](body io.ReadCloser, show func(T) error) error {
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var value T
		if decoder.Decode(&value) != nil {
			return nil
		}
		if err := show(value); err != nil {
			return err
		}
	}
}
