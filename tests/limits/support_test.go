// Package limits takes the real binary to each stated limit and past it, with its memory and CPU time capped.
package limits

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const (
	// cpuSeconds is many times what any command here needs. Unlike a deadline, it does not depend on the machine's load.
	cpuSeconds = 60
	// smallCap is in MiB. It is enough for a command that holds none of its input.
	smallCap = 512

	fileSpout = "spouts:\n  in: {use: file, with: {path: in.txt}, timeout: 10m}\n"
	secret    = "s3cret-t0ken"
)

// project is a folder whose commands the system kills if they pass their caps.
type project struct {
	*testkit.Project
	t *testing.T
}

func newProject(t *testing.T, files map[string]string) project {
	t.Helper()
	p := project{testkit.NewProject(t, files), t}
	p.PrependPath(testkit.PythonBin(t))
	p.Setenv("RAINBAND_UI_PORT", "0")
	return p
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// startUnder runs rainband after some shell commands that set its limits. The cap on memory is one on writable
// mappings, in each process: Go reserves far more address space than it uses. Threads' stacks count, so they are
// kept small, and Go is told to collect early, so that a collector which lags under load does not fail a test.
func (p project) startUnder(limits string, mebibytes int, args ...string) *testkit.Process {
	p.t.Helper()
	script := fmt.Sprintf(`%s && ulimit -c 0 && ulimit -s 2048 && ulimit -d %d && ulimit -t %d && GOMEMLIMIT=%dMiB exec "$0" "$@"`,
		limits, mebibytes<<10, cpuSeconds, mebibytes/2)
	return p.StartProgram("sh", append([]string{"-c", script, testkit.Binary(p.t)}, args...)...)
}

func (p project) start(mebibytes int, args ...string) *testkit.Process {
	p.t.Helper()
	return p.startUnder("true", mebibytes, args...)
}

func (p project) run(mebibytes int, args ...string) testkit.Result {
	p.t.Helper()
	return p.start(mebibytes, args...).Wait()
}

// wantDead checks that there are so many dead letters in dead.jsonl, each with all of the texts in its cause.
func (p project) wantDead(count int, texts ...string) {
	p.t.Helper()
	letters := testkit.Records[struct{ Cause string }](p.t, p.Read("dead.jsonl"))
	if len(letters) != count {
		p.t.Errorf("there are %d dead letters, want %d: %.500v", len(letters), count, letters)
	}
	for _, letter := range letters {
		for _, text := range texts {
			if !strings.Contains(letter.Cause, text) {
				p.t.Errorf("the cause %.2000q lacks %q", letter.Cause, text)
			}
		}
	}
}

// wantLines checks the set of values of the field `line`. At-least-once may repeat some.
func wantLines(t *testing.T, output string, want ...string) {
	t.Helper()
	var got []string
	for _, record := range testkit.Records[struct{ Line string }](t, output) {
		got = append(got, record.Line)
	}
	slices.Sort(got)
	if got = slices.Compact(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the lines are %.60q, want %.60q", got, want)
	}
}

// repeat fills a format with each number below count.
func repeat(count int, format string) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, n)
	}
	return text.String()
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func address(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func (p project) dial(port int, first string) net.Conn {
	p.t.Helper()
	connection, err := new(net.Dialer).DialContext(p.t.Context(), "tcp", address(port))
	p.must(err)
	p.t.Cleanup(func() { _ = connection.Close() })
	if first != "" {
		p.send(connection, first)
	}
	return connection
}

func (p project) send(connection net.Conn, text string) {
	p.t.Helper()
	_, err := io.WriteString(connection, text)
	p.must(err)
}

// plainClient makes a new connection for each request.
var plainClient = &http.Client{Timeout: testkit.Patience, Transport: &http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: testkit.Patience}}

// ask returns the status and body as one text, or the error.
func (p project) ask(client *http.Client, method, url, bearer string, body io.Reader) string {
	request, err := http.NewRequestWithContext(p.t.Context(), method, url, body)
	if err != nil {
		return err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+bearer)
	if request.ContentLength > 1<<20 { // or an early refusal may reach the client as a broken connection
		request.Header.Set("Expect", "100-continue")
	}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

func (p project) post(port int, path, body string) string {
	return p.ask(plainClient, http.MethodPost, "http://"+address(port)+path, secret, strings.NewReader(body))
}

func (p project) wantAnswer(got string, status int, texts ...string) {
	p.t.Helper()
	if !strings.HasPrefix(got, strconv.Itoa(status)+" ") || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got, text) }) {
		p.t.Errorf("the answer is %.300q, want %d with %.100q", got, status, texts)
	}
}

// awaitSaved waits for each text to be in out.jsonl.
func (p project) awaitSaved(process *testkit.Process, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		process.WaitFor(fmt.Sprintf("%.40q in the output", text), func() bool { return strings.Contains(p.Read("out.jsonl"), text) })
	}
}
