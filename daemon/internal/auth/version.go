package auth

import (
	"errors"
	"net/http"

	"rainband/multilang/formats"
)

// FormatHeader carries the mark of [formats.API] on every request and answer between members.
const FormatHeader = "Rainband-Format"

// Versioned labels a member's answers, and refuses a request of a newer version before it has any effect.
func Versioned(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(FormatHeader, formats.API.Mark())
		if _, newer := formats.API.CheckMark("the request", r.Header.Get(FormatHeader)); newer != nil {
			http.Error(w, newer.Error()+" on the machine at "+r.Host, http.StatusNotImplemented)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

// versionedTransport is the client's half of [Versioned].
type versionedTransport struct{ *http.Transport }

func (t versionedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set(FormatHeader, formats.API.Mark())
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if _, newer := formats.API.CheckMark("the answer of "+request.URL.Host, response.Header.Get(FormatHeader)); newer != nil {
		return nil, errors.Join(newer, response.Body.Close())
	}
	return response, nil
}
