package table

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// MaxPageBytes ends a page early, after the row that passes it.
const MaxPageBytes = 10 << 20

// Column is a column as its table declares it. Type may be empty.
type Column struct{ Name, Type string }

// Range chooses rows: it skips Offset of them and takes at most Limit. They come in
// the order of insertion, or of an integer primary key, or of the key of a table
// without row ids.
type Range struct {
	Offset, Limit int
	Reversed      bool
}

// Page is part of a table, as one transaction saw it.
type Page struct {
	Columns []Column
	// Rows holds the values as they are stored: nil, int64, float64, string or []byte.
	// Large rows make a short page, so the next one starts at Offset+len(Rows).
	Rows [][]any
	// Total counts the table's rows.
	Total int
}

// Bytes returns the size of the rows.
func (p Page) Bytes() int { return sizeOf(slices.Concat(p.Rows...)) }

func sizeOf(values []any) (bytes int) {
	for _, value := range values {
		bytes += len(spell(value))
	}
	return bytes
}

// Read returns a table's columns and a range of its rows. It creates nothing: a table
// that does not exist is NotFound.
func (s *Sink) Read(ctx context.Context, table spec.Table, wanted Range) (page Page, err error) {
	err = s.viewTable(ctx, table, func(tx *sql.Tx, name, _ string) (err error) {
		page, err = readPage(ctx, tx, name, wanted)
		return err
	})
	return page, err
}

// viewTable is view for a table that must exist. work gets what findTable returns.
func (s *Sink) viewTable(ctx context.Context, table spec.Table, work func(tx *sql.Tx, name, definition string) error) error {
	missing := spec.Errorf(spec.NotFound, "table %s does not exist", table)
	err := s.view(ctx, table.Project+"."+table.Dataset, func(tx *sql.Tx) error {
		name, definition, err := findTable(tx, table.Name)
		if err != nil {
			return err
		}
		if definition == "" {
			return missing
		}
		return work(tx, name, definition)
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = missing
	}
	return err
}

// view reads an existing dataset over the connection that its deliverers share.
func (s *Sink) view(ctx context.Context, name string, work func(*sql.Tx) error) error {
	if names, err := s.datasetNames(); err != nil {
		return err
	} else if !slices.Contains(names, name) {
		return fs.ErrNotExist
	}
	shared := s.acquire(name)
	defer s.release(shared)
	done, err := s.takeTurn(ctx, shared)
	if err != nil {
		return err
	}
	defer done()
	shared.mu.Lock()
	defer shared.mu.Unlock()
	var tx *sql.Tx
	if err = shared.connect(); err == nil {
		tx, err = shared.db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
	}
	if err == nil {
		err = work(tx)
		_ = tx.Rollback() // It wrote nothing.
	}
	if resultCode(err) != 0 {
		return spec.Errorf(spec.FailedPrecondition, "%s cannot be read: %v", shared.path, err)
	}
	return err
}

// datasetNames returns PROJECT.DATASET for each dataset that has a file.
func (s *Sink) datasetNames() (names []string, _ error) {
	entries, err := os.ReadDir(s.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, isDataset := strings.CutSuffix(entry.Name(), fileSuffix); isDataset {
			names = append(names, withoutDigest(name, "-"))
		}
	}
	return names, err
}

// withoutDigest undoes the marking of a name that was taken in another case.
func withoutDigest(name, separator string) string {
	if i := strings.LastIndex(name, separator); i >= 0 && name[i+len(separator):] == digest(name[:i]) {
		return name[:i]
	}
	return name
}

func readPage(ctx context.Context, tx *sql.Tx, name string, wanted Range) (page Page, err error) {
	var order []string
	if page.Columns, order, err = describe(tx, name); err != nil {
		return page, err
	}
	if err := tx.QueryRow("SELECT count(*) FROM " + quote(name)).Scan(&page.Total); err != nil {
		return page, err
	}
	if wanted.Reversed {
		order = slice.Map(order, func(term string) string { return term + " DESC" })
	}
	// The plus hides the declared type, by which the driver would parse times.
	values := slice.Map(page.Columns, func(c Column) string { return "+" + quote(c.Name) })
	rows, err := tx.Query("SELECT "+strings.Join(values, ", ")+" FROM "+quote(name)+" ORDER BY "+strings.Join(order, ", ")+" LIMIT ? OFFSET ?",
		max(0, wanted.Limit), max(0, wanted.Offset))
	if err != nil {
		return page, err
	}
	defer rows.Close()
	for size := 0; size < MaxPageBytes && rows.Next(); {
		row, targets := make([]any, len(values)), make([]any, len(values))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := errors.Join(ctx.Err(), rows.Scan(targets...)); err != nil {
			return page, err
		}
		size += sizeOf(row)
		page.Rows = append(page.Rows, row)
	}
	return page, rows.Err()
}

// describe returns a table's columns, generated ones included, and the terms that order its rows.
func describe(tx *sql.Tx, name string) (columns []Column, order []string, _ error) {
	rows, err := tx.Query(`SELECT c.name, c.type, c.pk > 0 AND t.wr FROM pragma_table_xinfo(?1) c, pragma_table_list(?1) t
		WHERE c.hidden != 1 ORDER BY c.cid`, name)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var column Column
		var orders bool
		if err := rows.Scan(&column.Name, &column.Type, &orders); err != nil {
			return nil, nil, err
		}
		columns = append(columns, column)
		if orders {
			order = append(order, quote(column.Name))
		}
	}
	if order == nil {
		order = []string{"_rowid_"}
	}
	return columns, order, rows.Err()
}
