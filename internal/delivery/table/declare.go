package table

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Declare gives a table exactly these canonical fields, and creates it if need be. A
// table that has rows keeps them, so it can only gain fields and relax them.
func (s *Sink) Declare(ctx context.Context, table spec.Table, fields []Field) error {
	return s.change(ctx, table, func(tx *sql.Tx, name, definition string) error {
		create := createStatement(name, fields)
		if definition == create {
			return nil
		}
		if definition == "" {
			return execAll(tx, create)
		}
		var hasRows bool
		if err := tx.QueryRow("SELECT EXISTS (SELECT 1 FROM " + quote(name) + ")").Scan(&hasRows); err != nil {
			return err
		}
		if !hasRows {
			return execAll(tx, "DROP TABLE "+quote(name), create)
		}
		before, err := fieldsOf(tx, name, definition)
		if err != nil {
			return err
		}
		if err := CheckChange(table, before, fields); err != nil {
			return err
		}
		return rebuild(tx, name, create, before)
	})
}

func createStatement(name string, fields []Field) string {
	return "CREATE TABLE " + quote(name) + " (" + strings.Join(slice.Map(fields, Field.definition), ", ") + ")"
}

// rebuild moves a table's rows to a new definition, and keeps its indexes, its triggers and the views of it.
func rebuild(tx *sql.Tx, name, create string, columns []Field) error {
	var attached string
	err := tx.QueryRow(`SELECT coalesce(group_concat(sql, char(10) || ';'), '') FROM sqlite_schema
		WHERE type != 'table' AND tbl_name = ? COLLATE NOCASE`, name).Scan(&attached)
	if err != nil {
		return err
	}
	// No table of BigQuery's has a dot in its name.
	old := quote(name + ".old")
	kept := strings.Join(slice.Map(columns, func(f Field) string { return quote(f.Name) }), ", ")
	return execAll(tx, "ALTER TABLE "+quote(name)+" RENAME TO "+old, create,
		"INSERT INTO "+quote(name)+" ("+kept+") SELECT "+kept+" FROM "+old, "DROP TABLE "+old, attached)
}

// Drop deletes a table with its rows, if it exists.
func (s *Sink) Drop(ctx context.Context, table spec.Table) error {
	if _, err := s.Fields(ctx, table); spec.HasCode(err, spec.NotFound) {
		return nil
	}
	return s.change(ctx, table, func(tx *sql.Tx, name, _ string) error {
		return execAll(tx, "DROP TABLE IF EXISTS "+quote(name), "DROP TABLE IF EXISTS "+quote(name+sequencesSuffix))
	})
}

func execAll(tx *sql.Tx, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// change runs work in a transaction, with what findTable returns.
func (s *Sink) change(ctx context.Context, table spec.Table, work func(tx *sql.Tx, name, definition string) error) error {
	shared := s.acquire(table.Project + "." + table.Dataset)
	defer s.release(shared)
	done, err := s.takeTurn(ctx, shared)
	if err != nil {
		return err
	}
	defer done()
	defer shared.emptyLog()
	return shared.transact(func(tx *sql.Tx) error {
		name, definition, err := findTable(tx, table.Name)
		if err != nil {
			return err
		}
		return work(tx, name, definition)
	})
}

// Fields describes a table's columns, whoever created it, in the order that Read has them.
func (s *Sink) Fields(ctx context.Context, table spec.Table) (fields []Field, err error) {
	err = s.viewTable(ctx, table, func(tx *sql.Tx, name, definition string) (err error) {
		fields, err = fieldsOf(tx, name, definition)
		return err
	})
	return fields, err
}

func fieldsOf(tx *sql.Tx, name, definition string) (fields []Field, _ error) {
	columns, _, err := describe(tx, name)
	if err != nil {
		return nil, err
	}
	nested := nestedFields(definition)
	for _, c := range columns {
		f, known := nested[fold(c.Name)]
		if !known {
			f.Name = c.Name
			f.Mode = Nullable
			f.Type, _ = typeOf(c.Type)
			hasBytes := "0"
			required := false
			if c.Type == "" {
				hasBytes = "EXISTS (SELECT 1 FROM " + quote(name) + " WHERE typeof(" + quote(c.Name) + ") = 'blob')"
			}
			if err := tx.QueryRow(`SELECT iif(`+hasBytes+`, 'BYTES', ?), "notnull" FROM pragma_table_xinfo(?) WHERE name = ?`, f.Type, name, c.Name).
				Scan(&f.Type, &required); err != nil {
				return nil, err
			}
			if required {
				f.Mode = Required
			}
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// Names returns the names of a dataset's tables.
func (s *Sink) Names(ctx context.Context, project, dataset string) (names []string, _ error) {
	err := s.view(ctx, project+"."+dataset, func(tx *sql.Tx) error {
		rows, err := tx.Query(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
			AND name NOT LIKE '%' || ?`, sequencesSuffix)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var name string
			if err := rows.Scan(&name); err != nil {
				return err
			}
			names = append(names, withoutDigest(name, "_"))
		}
		return rows.Err()
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}
