package table

import (
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
)

// The fields of change data capture, which no column stores.
const changeType, changeSequence = "_CHANGE_TYPE", "_CHANGE_SEQUENCE_NUMBER"

const upsert, deletion = "UPSERT", "DELETE"

// A table that takes changes has an index on its key, and beside it a table of each key's
// latest sequence number. No table of BigQuery's has a dot in its name.
const keySuffix, sequencesSuffix = ".key", ".sequences"

func isChangeField(name string) bool {
	return strings.EqualFold(name, changeType) || strings.EqualFold(name, changeSequence)
}

func needsKey(field string) error {
	return fmt.Errorf("the field %s is for change data capture, and the table has no primary key; give it one", field)
}

// change is what a message's two fields say. Either may be empty.
type change struct {
	kind string
	// sequence has a fixed width, so that the text sorts as the numbers do.
	sequence string
}

var sequenceText = regexp.MustCompile(`^[[:xdigit:]]{1,16}(?:/[[:xdigit:]]{1,16}){0,3}$`)

// takeChange removes the two fields from a message's, unless the table has columns of their names.
func (l *layout) takeChange(fields map[string]any) (c change, err error) {
	for name, value := range fields {
		if !isChangeField(name) || l.row.has(name) {
			continue
		}
		delete(fields, name)
		switch {
		case isNull(value) || spell(value) == "":
		case len(l.key) == 0:
			err = needsKey(name)
		case strings.EqualFold(name, changeType):
			c.kind = spell(value)
		default:
			c.sequence, err = padSequence(value)
		}
		if err != nil {
			return c, err
		}
	}
	switch {
	case c.kind == "" && c.sequence != "":
		return c, fmt.Errorf("the message has a %s, and no %s", changeSequence, changeType)
	case c.kind != "" && c.kind != upsert && c.kind != deletion:
		return c, fmt.Errorf("%s is %.60q; it must be %s or %s", changeType, c.kind, upsert, deletion)
	}
	return c, nil
}

// padSequence returns four sections of 16 digits.
func padSequence(value any) (string, error) {
	text := spell(value)
	if !isString(value) || !sequenceText.MatchString(text) {
		return "", fmt.Errorf("%s is %.100s; it must be a string of 1 to 4 hexadecimal numbers of up to 16 digits, with / between them",
			changeSequence, text)
	}
	sections := strings.Split(strings.ToUpper(text)+"/0/0/0", "/")[:4]
	return strings.Join(slice.Map(sections, func(digits string) string { return fmt.Sprintf("%016s", digits) }), "/"), nil
}

// keyOf returns the values of a row's primary key.
func (l *layout) keyOf(values []any) (key []any, _ error) {
	for _, name := range l.key {
		value := values[l.row.positions[fold(name)]]
		if value == nil || value == (leftOut{}) {
			return nil, fmt.Errorf("a change needs a value for %.100q, which is in the primary key", name)
		}
		key = append(key, value)
	}
	return key, nil
}

// prepareChanges makes the index and the table of sequence numbers. The index goes with its
// table, so without it any such numbers are those of an earlier table, or of another key.
func (l *layout) prepareChanges() error {
	if l.takesChanges {
		return nil
	}
	l.takesChanges = true
	index := l.name + keySuffix
	create := "CREATE INDEX " + quote(index) + " ON " + quote(l.name) + " (" + strings.Join(slice.Map(l.key, quote), ", ") + ")"
	var ready bool
	err := l.tx.QueryRow("SELECT count(*) = 2 FROM sqlite_schema WHERE sql = ? OR name = ?", create, l.name+sequencesSuffix).Scan(&ready)
	if err != nil || ready {
		return err
	}
	sequences := quote(l.name + sequencesSuffix)
	return execAll(l.tx, "DROP INDEX IF EXISTS "+quote(index), create,
		"DROP TABLE IF EXISTS "+sequences, "CREATE TABLE "+sequences+" (key TEXT PRIMARY KEY, sequence TEXT NOT NULL) WITHOUT ROWID")
}

// apply replaces or deletes the rows of a key, unless a change with a higher number has
// done so. A deleted key keeps its number, so that a late upsert does not bring the row back.
func (l *layout) apply(c change, key, values []any) error {
	if c.sequence != "" {
		record, err := l.prepare("INSERT INTO " + quote(l.name+sequencesSuffix) + ` VALUES (?1, ?2)
			ON CONFLICT DO UPDATE SET sequence = ?2 WHERE sequence <= ?2 RETURNING 1`)
		if err == nil {
			err = record.QueryRow(fmt.Sprintf("%q", slice.Map(key, spell)), c.sequence).Scan(new(int))
		}
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
	}
	matches := strings.Join(slice.Map(l.key, quote), " = ? AND ") + " = ?"
	if err := l.run("DELETE FROM "+quote(l.name)+" WHERE "+matches, key...); err != nil || c.kind == deletion {
		return err
	}
	return l.insert(values)
}
