package table

import (
	"database/sql"
	"errors"
	"strings"
)

// errRolledBack says that a table's own ROLLBACK ended the whole transaction.
var errRolledBack = errors.New("the table rolled the transaction back")

// write returns why a message's fields do not fit, in which case nothing of them is left.
// After an error the transaction is lost; only errRolledBack comes with a mismatch.
func (l *layout) write(fields map[string]any) (mismatch, err error) {
	c, mismatch := l.takeChange(fields)
	if mismatch != nil {
		return mismatch, nil
	}
	values, mismatch := l.row.fit(fields)
	if mismatch != nil {
		return mismatch, nil
	}
	for i, value := range values {
		values[i] = l.row.columns[i].store(value)
	}
	if c.kind == "" {
		return l.attempt(l.hasOwnRules, func() error { return l.insert(values) })
	}
	key, mismatch := l.keyOf(values)
	if mismatch != nil {
		return mismatch, nil
	}
	if err := l.prepareChanges(); err != nil {
		return nil, err
	}
	return l.attempt(true, func() error { return l.apply(c, key, values) })
}

// attempt runs one message's statements, within a savepoint if a failure could leave part of their work.
func (l *layout) attempt(needsSavepoint bool, statements func() error) (mismatch, err error) {
	if needsSavepoint {
		if err := l.run("SAVEPOINT message"); err != nil {
			return nil, err
		}
	}
	mismatch = statements()
	if unusable, ok := errors.AsType[prepareError](mismatch); ok {
		return nil, unusable.error
	}
	if mismatch != nil && !isRowError(mismatch) {
		return nil, mismatch
	}
	if !needsSavepoint {
		return mismatch, nil
	}
	if mismatch != nil && l.run("ROLLBACK TO message") != nil {
		return mismatch, errRolledBack
	}
	return mismatch, l.run("RELEASE message")
}

// insert takes a value for each column.
func (l *layout) insert(values []any) error {
	names := make([]string, 0, len(values))
	given := make([]any, 0, len(values))
	for i, value := range values {
		if value != (leftOut{}) {
			names = append(names, l.quoted[i])
			given = append(given, value)
		}
	}
	// An OR clause would override the ON CONFLICT of the table and of its triggers.
	query := "INSERT INTO " + quote(l.name)
	if len(names) == 0 {
		return l.run(query + " DEFAULT VALUES")
	}
	return l.run(query+" ("+strings.Join(names, ", ")+") VALUES (?"+strings.Repeat(", ?", len(names)-1)+")", given...)
}

// prepareError is the table's fault, such as a broken trigger, and no row's.
type prepareError struct{ error }

func (e prepareError) Unwrap() error { return e.error }

func (l *layout) prepare(query string) (*sql.Stmt, error) {
	if l.statements[query] == nil {
		statement, err := l.tx.Prepare(query)
		if err != nil {
			return nil, prepareError{err}
		}
		l.statements[query] = statement
	}
	return l.statements[query], nil
}

func (l *layout) run(query string, values ...any) error {
	statement, err := l.prepare(query)
	if err == nil {
		_, err = statement.Exec(values...)
	}
	return err
}
