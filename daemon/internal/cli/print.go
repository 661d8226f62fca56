package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"rainband/daemon/internal/terminal"
)

// progressf tells the user something that is not a result.
func progressf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, terminal.Block(fmt.Sprintf(format, args...)))
}

// reportFormat is the --json flag of a command that reports.
type reportFormat struct{ json bool }

func (f *reportFormat) add(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return command
}

// print writes a result to stdout: as JSON if that was asked for, and else as the text that describe builds.
func (f *reportFormat) print(result any, describe func(*page)) error {
	if f.json {
		return printJSON(result, "  ")
	}
	var text page
	describe(&text)
	_, err := io.WriteString(os.Stdout, text.String())
	return err
}

// printJSON writes a value to stdout, on one line if indent is empty.
func printJSON(value any, indent string) error { return terminal.WriteJSON(os.Stdout, value, indent) }

// page is text for the terminal.
type page struct{ strings.Builder }

// linef adds a line. Any further lines in its arguments are indented, so that none can pass for another entry.
func (p *page) linef(format string, args ...any) {
	text := strings.TrimRight(terminal.Block(fmt.Sprintf(format, args...)), "\n")
	p.WriteString(strings.ReplaceAll(text, "\n", "\n    ") + "\n")
}

// table adds aligned columns under a header whose names are separated by spaces.
func (p *page) table(header string, rows [][]any) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	columns := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, strings.ReplaceAll(header, " ", "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = terminal.Line(fmt.Sprint(cell))
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // A Builder takes everything.
}

func withCommas[N int | uint64](number N) string { return humanize.Comma(int64(number)) }

func plural[N int | uint64](count N, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return withCommas(count) + " " + noun
}
