package table

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// ownMark stays in the definition of a table that was created here. Only such a
// table is ever altered.
const ownMark = "/* pubsub-emulator adds columns as needed */"

// layout is a table as one transaction sees it.
type layout struct {
	tx *sql.Tx
	// name is the table's name in SQLite.
	name string
	// declared is nil if the table follows its definition in SQLite.
	declared *Declaration
	row      *record
	// quoted holds the names of row's columns, for SQL.
	quoted []string
	// key names the columns of the primary key.
	key []string
	// hasOwnRules says that a trigger or an ON CONFLICT clause may act on an insert.
	hasOwnRules bool
	// takesChanges says that prepareChanges has run.
	takesChanges bool
	// statements are keyed by their SQL, and end with the transaction.
	statements map[string]*sql.Stmt
}

// quote makes any text a name in SQL.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// fold lowers a name as SQLite does to compare it: only ASCII letters have a case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

// findTable returns a table's name in SQLite, and its definition, which is empty if
// it does not exist. BigQuery's table names are case-sensitive and SQLite's are not,
// so a table whose name is taken in another case has a digest added to it.
func findTable(tx *sql.Tx, wanted string) (name, definition string, err error) {
	marked := wanted + "_" + digest(wanted)
	err = tx.QueryRow(`SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND (name = ?1 COLLATE NOCASE OR name = ?2)
		ORDER BY name = ?1 DESC, name = ?2 DESC`, wanted, marked).Scan(&name, &definition)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return wanted, "", nil
	case err == nil && name != wanted && name != marked:
		return marked, "", nil
	}
	return name, definition, err
}

// openLayout creates the table or adds columns, where that is allowed.
func (d *deliverer) openLayout(tx *sql.Tx, wanted []wantedColumn) (*layout, error) {
	name, definition, err := findTable(tx, d.table.Name)
	if err != nil {
		return nil, err
	}
	l := &layout{tx: tx, name: name, row: newRecord(d.rows.BigQuery.DropUnknownFields), statements: map[string]*sql.Stmt{}}
	if l.declared, err = d.sink.declaration(d.table, func() bool { return definition != "" }); err != nil {
		return nil, err
	}
	if l.declared != nil {
		err = d.openDeclared(l, definition)
	} else {
		err = d.openUndeclared(l, definition, wanted)
	}
	if err != nil {
		return nil, err
	}
	l.quoted = slice.Map(l.row.columns, func(c *column) string { return quote(c.name) })
	err = tx.QueryRow(`SELECT count(*) > 0 FROM sqlite_schema
		WHERE tbl_name = ? COLLATE NOCASE AND (type = 'trigger' OR type = 'table' AND sql LIKE '%CONFLICT%')`, name).Scan(&l.hasOwnRules)
	return l, err
}

func (d *deliverer) writing() writing { return writing{d.rows.BigQuery, d.source.Now} }

// openDeclared creates the table again if its file was deleted.
func (d *deliverer) openDeclared(l *layout, definition string) error {
	if len(l.declared.Fields) == 0 {
		return incompatible(d.table, errors.New("it has no schema; give it one"))
	}
	if !d.rows.followsSchema() {
		if err := incompatible(d.table, l.declared.fits(d.rows.BigQuery, nil)); err != nil {
			return err
		}
	}
	if definition == "" {
		definition = createStatement(l.name, l.declared.Fields)
		if err := execAll(l.tx, definition); err != nil {
			return err
		}
	}
	for _, f := range l.declared.Fields {
		c := d.writing().column(f)
		if f.isDecimal() && !f.nested() && !strings.Contains(definition, quote(f.Name)+" "+f.declared()) {
			c.convert = keepingDigits(c.convert)
		}
		l.row.add(c)
	}
	if l.declared.CheckKey("") == nil {
		l.key = l.declared.PrimaryKey
	}
	return nil
}

func (d *deliverer) openUndeclared(l *layout, definition string, wanted []wantedColumn) error {
	switch {
	case definition == "" && d.rows.BigQuery.UseTableSchema:
		hint := ""
		if l.name != d.table.Name {
			hint = ", or match the case of the table that is there"
		}
		return spec.Errorf(spec.NotFound,
			"table %s does not exist, and use_table_schema needs its columns; run CREATE TABLE %s (...) in %s%s",
			d.table, quote(l.name), d.dataset.path, hint)
	case definition == "":
		return execAll(l.tx, fmt.Sprintf("CREATE TABLE %s (%s %s)", quote(l.name), ownMark, strings.Join(l.add(wanted), ", ")))
	}
	if err := l.readColumns(nestedFields(definition), d.writing()); err != nil {
		return err
	}
	if strings.Contains(definition, ownMark) {
		return l.widen(wanted)
	}
	for _, each := range wanted {
		if each.reason != "" && !l.row.has(each.name) {
			return spec.Errorf(spec.InvalidArgument, "table %s has no column %s; add it in %s", d.table, each.name, d.dataset.path)
		}
	}
	return nil
}

// readColumns takes the nested fields of a table that has outlasted its declaration, as in a reset.
func (l *layout) readColumns(nested map[string]Field, w writing) error {
	rows, err := l.tx.Query(`SELECT name, type, pk > 0 FROM pragma_table_info(?)`, l.name)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var name, declared string
		var inKey bool
		if err := rows.Scan(&name, &declared, &inKey); err != nil {
			return err
		}
		if f, isNested := nested[fold(name)]; isNested {
			l.row.add(w.column(f))
		} else {
			l.row.add(newColumn(name, declared))
		}
		if inKey {
			l.key = append(l.key, name)
		}
	}
	return rows.Err()
}

// add records the columns that are new, and returns their definitions.
func (l *layout) add(wanted []wantedColumn) (definitions []string) {
	for _, each := range wanted {
		if !l.row.has(each.name) {
			l.row.add(newColumn(each.name, each.declared))
			definitions = append(definitions, strings.TrimSpace(quote(each.name)+" "+each.declared))
		}
	}
	return definitions
}

func (l *layout) widen(wanted []wantedColumn) error {
	for _, definition := range l.add(wanted) {
		if _, err := l.tx.Exec("ALTER TABLE " + quote(l.name) + " ADD COLUMN " + definition); err != nil {
			return err
		}
	}
	return nil
}
