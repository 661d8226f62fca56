package drpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"
)

// ServeHTTP serves Storm's routes: POST /drpc/FUNCTION, and GET /drpc/FUNCTION with an optional /ARGUMENT.
// It reads the path itself, because a router would tidy away the dots and slashes of an argument.
func (b *Broker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	name, args, problem := b.readCall(w, r)
	var result string
	if problem == nil {
		result, problem = b.Call(r.Context(), name, args)
	}
	if problem != nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(problem.status)
		_ = json.NewEncoder(w).Encode(problem) //nolint:errchkjson // only the caller's leaving can fail it
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, result)
}

func (b *Broker) readCall(w http.ResponseWriter, r *http.Request) (name, args string, problem *CallError) {
	refuse := func(status int, message string) (string, string, *CallError) {
		return "", "", &CallError{"FAILED_REQUEST", message, status}
	}
	path, isCall := strings.CutPrefix(r.URL.Path, "/drpc/")
	name, args, hasArgs := strings.Cut(path, "/")
	switch site := r.Header.Get("Sec-Fetch-Site"); {
	case site == "cross-site" || site == "same-site": // even a link runs the function
		return refuse(http.StatusForbidden, "a page from another origin may not make calls")
	case !isCall || (r.Method != http.MethodGet && (r.Method != http.MethodPost || hasArgs)):
		return refuse(http.StatusNotFound, "use POST /drpc/FUNCTION, or GET /drpc/FUNCTION/ARGUMENT")
	case r.Method == http.MethodPost:
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(b.limits.ArgumentBytes)))
		if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
			return refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the argument is over the limit of %d bytes (drpc.max_buffer_size)", b.limits.ArgumentBytes))
		}
		if err != nil {
			return refuse(http.StatusBadRequest, err.Error())
		}
		args = string(body)
	}
	if !utf8.ValidString(args) {
		return refuse(http.StatusBadRequest, "the argument is not valid UTF-8")
	}
	return name, args, nil
}

// Client calls functions over HTTP.
type Client struct {
	HTTP *http.Client
	// URL is the daemon's, with no path.
	URL, Token string
}

// Call returns a function's result. An error that the daemon gave is a [*CallError].
func (c Client) Call(ctx context.Context, function, args string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/drpc/"+url.PathEscape(function), strings.NewReader(args))
	if err != nil {
		return "", err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return string(body), err
	}
	problem := &CallError{}
	if json.Unmarshal(body, problem) != nil {
		problem = &CallError{Code: response.Status, Message: strings.TrimSpace(string(body))}
	}
	return "", problem
}
