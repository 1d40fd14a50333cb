// Package plain words the native API's replies as text for people: for a terminal, or a test's log.
package plain

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Table is rows of cells. A row of one cell is a plain line, and columns line up
// between such lines. Whatever a cell holds is shown as text.
type Table [][]string

// Line returns a table of one plain line.
func Line(text string) Table { return Table{{text}} }

// Write writes the rows with their columns lined up.
func (t Table) Write(out io.Writer) error {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range t {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		_, _ = fmt.Fprintln(aligned, strings.Join(cells, "\t")) // A builder does not fail.
	}
	_ = aligned.Flush()
	_, err := io.WriteString(out, text.String())
	return err
}

// Tabulate returns a header and a row for each item, or nothing for no items.
func Tabulate[Item any](items []Item, header []string, row func(Item) []string) (rows Table) {
	if len(items) > 0 {
		rows = Table{header}
	}
	for _, item := range items {
		cells := row(item)
		for i := range cells {
			cells[i] = cmp.Or(cells[i], "-")
		}
		rows = append(rows, cells)
	}
	return rows
}

// Printable escapes all that could steer a terminal, break a line or reorder text.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}
