package spec

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// BigQuery writes each message as a row of a table.
type BigQuery struct {
	// Table is "project.dataset.table" or "project:dataset.table", as given.
	Table             string `json:"table"`
	WriteMetadata     bool   `json:"write_metadata,omitempty"`
	UseTopicSchema    bool   `json:"use_topic_schema,omitempty"`
	UseTableSchema    bool   `json:"use_table_schema,omitempty"`
	DropUnknownFields bool   `json:"drop_unknown_fields,omitempty"`
}

// Table is a table's name taken apart. Project and Dataset are safe in a file
// name; Name is free text that SQL must quote.
type Table struct {
	Project, Dataset, Name string
}

// String returns "project.dataset.table".
func (t Table) String() string { return t.Project + "." + t.Dataset + "." + t.Name }

var tablePattern = regexp.MustCompile(`^([A-Za-z0-9_][A-Za-z0-9_-]*)[.:]([A-Za-z0-9_]+)\.([\p{L}\p{M}\p{N}_ -]+)$`)

// ParseTable reads either spelling of a table's name.
func ParseTable(table string) (Table, error) {
	parts := tablePattern.FindStringSubmatch(table)
	if parts == nil {
		return Table{}, Invalid("bigquery.table",
			"is %.300q; it must be PROJECT.DATASET.TABLE or PROJECT:DATASET.TABLE, "+
				"in letters, digits and _ (the project and the table may also hold -)", table)
	}
	if len(parts[1]) > 63 || len(parts[2]) > 150 || utf8.RuneCountInString(parts[3]) > 1000 {
		return Table{}, Invalid("bigquery.table", "is %.300q; its three parts must be at most 63, 150 and 1,000 characters", table)
	}
	if strings.HasPrefix(strings.ToLower(parts[3]), "sqlite_") {
		return Table{}, Invalid("bigquery.table", "is %.300q; the table's name must not start with sqlite_, which SQLite reserves", table)
	}
	return Table{Project: parts[1], Dataset: parts[2], Name: parts[3]}, nil
}

// CheckTablesProject refuses a project that no table's name could start with.
func CheckTablesProject(field, project string) error {
	if table, _ := ParseTable(project + ".dataset.table"); table.Project != project {
		return Invalid(field, "is %.300q; a project with tables is named in at most 63 letters, digits, _ and -", project)
	}
	return nil
}

// Validate applies the rules of export to a table.
func (b *BigQuery) Validate() error {
	if _, err := ParseTable(b.Table); err != nil {
		return err
	}
	return b.CheckCombination()
}

// CheckCombination refuses two sources for the columns.
func (b *BigQuery) CheckCombination() error {
	if b.UseTopicSchema && b.UseTableSchema {
		return Invalid("bigquery.use_table_schema", "cannot be combined with %s; choose one", Setting("use_topic_schema"))
	}
	return nil
}
