package http

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
)

const (
	maxInFlight = 1024
	firstPause  = 100 * time.Millisecond
	maxPause    = 10 * time.Second
	// maxRetryAfter bounds the pause that a server may ask for.
	maxRetryAfter = time.Hour
	// answerBytes of an answer are read, so that its connection can be used again, and excerptRunes are shown.
	answerBytes  = 64 << 10
	excerptRunes = 200
)

func checkSink(with component.Options) error {
	if count := with.Int("in_flight"); count < 1 || count > maxInFlight {
		return fmt.Errorf("in_flight must be from 1 to %d", maxInFlight)
	}
	for name, value := range with.Map("headers") {
		if !isHeaderName(name) || strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("the header %q has a character that HTTP does not allow, such as a line break", name)
		}
		if strings.EqualFold(name, "Idempotency-Key") {
			return errors.New("one Idempotency-Key for every record would make the server drop all but the first; set key instead")
		}
	}
	if token, isSet := with["token"]; isSet && (token == "" || strings.ContainsFunc(with.Text("token"), unicode.IsControl)) {
		return errors.New("token is empty, or has a line break")
	}
	target, err := url.Parse(with.Text("url"))
	if !connector.FromEnvironment(with.Text("url")) && (err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https") {
		return errors.New("url must be like https://host/path") // the parser's error would quote it
	}
	return nil
}

func isHeaderName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// sender delivers bodies to one URL. Any goroutine may use it.
type sender struct {
	client   *http.Client
	template *http.Request
	// server names it in messages, and redact hides secrets that it sends back.
	server string
	redact *strings.Replacer
	task   *component.Task
	out    component.Reporter

	mutex sync.Mutex
	// notBefore holds back every request while the server has asked for a pause.
	notBefore time.Time
	// outSince is zero unless there is an outage, and answered is when a record was last taken or refused.
	outSince, answered time.Time
}

// newSender takes options that have passed checkSink.
func newSender(with component.Options, task *component.Task, out component.Reporter) *sender {
	target, _ := url.Parse(with.Text("url"))
	template := &http.Request{Method: with.Text("method"), URL: target, Header: http.Header{}}
	template.Header.Set("Content-Type", "application/json")
	template.Header.Set("User-Agent", "rainband")
	if token := with.Text("token"); token != "" {
		template.Header.Set("Authorization", "Bearer "+token)
	} else if password, isSet := target.User.Password(); isSet {
		template.SetBasicAuth(target.User.Username(), password)
	}
	for name, value := range with.Map("headers") {
		template.Header.Set(name, value)
	}
	template.Host = template.Header.Get("Host")
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: int(with.Int("in_flight")), IdleConnTimeout: time.Minute,
	}
	// A redirect could carry secrets elsewhere, or turn the request into a GET that succeeds.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &sender{
		client:   &http.Client{Transport: transport, CheckRedirect: stay, Timeout: with.Duration("request_timeout")},
		template: template, server: target.Scheme + "://" + target.Host, redact: redactor(template), task: task, out: out,
	}
}

// redactor hides each part of a request, other than its body, that is long enough to be a secret.
func redactor(request *http.Request) *strings.Replacer {
	const shortest = 6
	password, _ := request.URL.User.Password()
	parts := append(strings.Split(request.URL.Path, "/"), password, request.URL.User.Username(), request.URL.RawQuery)
	for _, values := range request.URL.Query() {
		parts = append(parts, values...)
	}
	for name, values := range request.Header {
		if name != "Content-Type" && name != "User-Agent" {
			parts = append(parts, strings.FieldsFunc(values[0], func(r rune) bool { return strings.ContainsRune(" ;=", r) })...)
		}
	}
	slices.SortFunc(parts, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, part := range parts {
		if len(part) >= shortest || part != "" && part == password {
			pairs = append(pairs, part, "*****")
		}
	}
	return strings.NewReplacer(pairs...)
}

// deliver tries until the server takes the body, or ctx ends. It returns why, if the server never will.
func (s *sender) deliver(ctx context.Context, body []byte, key string) error {
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		if !s.waitForTurn(ctx) {
			return ctx.Err()
		}
		status, retryAfter, err := s.try(ctx, body, key)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil || isPermanent(status) {
			s.noteAnswer()
			return err
		}
		s.noteOutage(err, max(retryAfter, pause/2+rand.N(pause/2)))
	}
}

// isPermanent reports whether a status blames the record, rather than the server, its load or the credentials.
func isPermanent(status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return false
	}
	return status >= http.StatusBadRequest && status < http.StatusInternalServerError
}

// try returns a status of 0 for an answer that asks for another try, whatever its own status.
func (s *sender) try(ctx context.Context, body []byte, key string) (status int, retryAfter time.Duration, _ error) {
	request := s.template.Clone(ctx)
	request.Header.Set("Idempotency-Key", key)
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(body))
	response, err := s.client.Do(request)
	if err != nil {
		if wrapper, ok := errors.AsType[*url.Error](err); ok { // it quotes the whole URL
			err = wrapper.Err
		}
		return 0, 0, fmt.Errorf("cannot reach %s: %s", s.server, s.redact.Replace(err.Error()))
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, answerBytes))
	if status = response.StatusCode; status/100 == 2 {
		return status, 0, nil
	}
	err = fmt.Errorf("%s answered %d %s: %.*q", s.server, status, http.StatusText(status),
		excerptRunes, s.redact.Replace(string(bytes.TrimSpace(answer))))
	if wait := response.Header.Get("Retry-After"); wait != "" {
		return 0, parseRetryAfter(wait), err
	}
	return status, 0, err
}

func parseRetryAfter(text string) time.Duration {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if date, err := http.ParseTime(text); err == nil {
		return min(time.Until(date), maxRetryAfter)
	}
	return 0
}

func (s *sender) waitForTurn(ctx context.Context) bool {
	for ctx.Err() == nil {
		s.mutex.Lock()
		wait := time.Until(s.notBefore)
		s.mutex.Unlock()
		if wait <= 0 {
			return true
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	return false
}

func (s *sender) noteOutage(cause error, pause time.Duration) {
	s.out.Count("retries", 1)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if until := time.Now().Add(pause); until.After(s.notBefore) {
		s.notBefore = until
	}
	if !s.outSince.After(s.answered) {
		s.outSince = time.Now()
	}
	s.out.Error(component.OutageError{Err: cause, Since: s.outSince})
}

func (s *sender) noteAnswer() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.answered = time.Now(); !s.outSince.IsZero() && s.answered.After(s.notBefore) {
		s.outSince = time.Time{}
		s.task.Log.Info(s.server + " is taking records again")
	}
}
