package trial

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"rainband/daemon/internal/terminal"
	"rainband/multilang/component"
	"rainband/multilang/sdk/transcript"
)

// Report writes events as they happen, and counts them.
type Report struct {
	Out io.Writer
	// JSON writes each event as an object on a line.
	JSON   bool
	Counts map[transcript.Kind]int
	// Err is set if a tick or finish failed, or an event could not be written.
	Err error
}

// Record writes one event. The end of a call is shown only if it failed, as an error.
func (r *Report) Record(event transcript.Event) {
	if event.Kind == transcript.Done {
		if event.Text == "" {
			return
		}
		r.Err = errors.New("its tick or finish failed")
		event = transcript.Event{Kind: transcript.Error, Text: event.Text}
	}
	r.Counts[event.Kind]++
	if err := r.write(event); err != nil {
		r.Err = err
	}
}

func (r *Report) write(event transcript.Event) error {
	if r.JSON {
		return terminal.WriteJSON(r.Out, event, "")
	}
	line := strings.TrimRight(fmt.Sprintf("%-7s %-4s %s", event.Kind, inputsOf(event), detailOf(event)), " \n")
	_, err := fmt.Fprintln(r.Out, strings.ReplaceAll(terminal.Block(line), "\n", "\n             "))
	return err
}

// inputsOf names the inputs that an event is about.
func inputsOf(event transcript.Event) string {
	const most = 4
	if event.Input != 0 {
		return strconv.FormatUint(event.Input, 10)
	}
	var ids []string
	for _, id := range event.Anchors {
		ids = append(ids, strconv.FormatUint(id, 10))
	}
	if len(ids) > most {
		ids = []string{ids[0], ids[1], "…", ids[len(ids)-1]}
	}
	return strings.Join(ids, ",")
}

func detailOf(event transcript.Event) string {
	detail := string(event.Values) + string(event.Position) + event.Text
	if event.Key != nil {
		detail = fmt.Sprintf("%s %s", event.Key, event.Value)
	}
	if event.Name != "" {
		detail = fmt.Sprintf("%s %v", event.Name, event.Number)
	}
	if event.Kind == transcript.Extend && event.Number > 0 {
		detail = fmt.Sprintf("%vs", event.Number)
	}
	if event.Stream != "" && event.Stream != component.DefaultStream {
		detail += "  stream=" + event.Stream
	}
	if event.Task != 0 {
		detail += "  task=" + strconv.Itoa(event.Task)
	}
	if event.ID != nil {
		detail += "  id=" + string(event.ID)
	}
	if event.Anchors != nil && len(event.Anchors) == 0 {
		detail += "  untracked"
	}
	return detail
}
