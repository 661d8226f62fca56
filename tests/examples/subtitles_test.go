// Package examples runs the examples that belong to no one feature.
package examples

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	"rainband/tests/testkit"
)

const query = `import sqlite3
print(sqlite3.connect("mentions.db").execute("select name, count from mentions order by name").fetchall())`

func TestSubtitlesAreCountedInTheDatabaseAndOnThePage(t *testing.T) {
	p := testkit.CopyProject(t, testkit.Path("examples", "subtitles"))
	port, pagePort := testkit.FreePort(t), testkit.FreePort(t)
	run := p.Start("run", "--var", fmt.Sprint("port=", port), "--var", fmt.Sprint("page_port=", pagePort))
	run.WaitForOutput(fmt.Sprint("listening on 127.0.0.1:", port))
	run.WaitForOutput(fmt.Sprint("listening on 127.0.0.1:", pagePort))

	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/events", pagePort), http.NoBody)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()

	events := bufio.NewScanner(response.Body)
	for times := 1; times <= 2; times++ {
		send(t, port, p.Read("sample.srt"))
		for want := fmt.Sprintf(`data: {"name":"Ahab","count":%d}`, 3*times); events.Text() != want; {
			if !events.Scan() {
				t.Fatalf("the page never got %s: %v", want, events.Err())
			}
		}
		rows := fmt.Sprintf("[('Ahab', %d), ('Ishmael', %[2]d), ('Queequeg', %[2]d), ('Starbuck', %[2]d)]\n", 3*times, times)
		run.WaitFor("the rows "+rows, func() bool { return p.RunProgram("python3", "-c", query).Stdout == rows })
	}
	run.Interrupt().WantStatus(0)
}

func send(t *testing.T, port int, text string) {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
}
