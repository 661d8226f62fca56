// Post sends each line of its input to a URL as a JSON object, one request at a time. It is a process of its own, as
// Rainband is: a client in the server's process would be spared waking another for every request and answer.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, 64<<20); lines.Scan(); {
		if err := post(os.Args[1], lines.Text()); err != nil {
			log.Fatal(err)
		}
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}

func post(url, line string) error {
	body, err := json.Marshal(struct {
		Line string `json:"line"`
	}{line})
	if err != nil {
		return err
	}
	response, err := http.Post(url, "application/json", bytes.NewReader(append(body, '\n')))
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return errors.Join(err, response.Body.Close())
}
