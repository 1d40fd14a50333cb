package table

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// CopyProject gives a project that has no datasets the tables, indexes, views and triggers of another, with no rows.
func (s *Sink) CopyProject(ctx context.Context, from, to string) error {
	names, err := s.datasetNames()
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(names, inProject(to)); at >= 0 {
		return spec.Errorf(spec.AlreadyExists, "project %s has tables in %s; delete that file, or copy to another project",
			to, filepath.Join(s.folder, names[at]+fileSuffix))
	}
	for _, name := range names {
		if owner, dataset, _ := strings.Cut(name, "."); owner == from {
			err = errors.Join(err, s.copyStructure(ctx, from, to, dataset))
		}
	}
	return err
}

// definition is a row of sqlite_schema.
type definition struct{ kind, name, statement string }

// copyStructure makes no file if an export could create all that the dataset has.
func (s *Sink) copyStructure(ctx context.Context, from, to, dataset string) error {
	var definitions []definition
	err := s.view(ctx, from+"."+dataset, func(tx *sql.Tx) (err error) {
		definitions, err = definitionsIn(tx)
		return err
	})
	isUsers := func(d definition) bool {
		name := spec.Table{Project: from, Dataset: dataset, Name: withoutDigest(d.name, "_")}
		return d.kind != "table" || !strings.Contains(d.statement, ownMark) && !s.isDeclared(name)
	}
	if err != nil || !slices.ContainsFunc(definitions, isUsers) {
		return err
	}
	if err := spec.CheckTablesProject("to", to); err != nil {
		return err
	}
	return s.change(ctx, spec.Table{Project: to, Dataset: dataset}, func(tx *sql.Tx, _, _ string) error {
		return execAll(tx, slice.Map(definitions, func(d definition) string { return d.statement })...)
	})
}

func (s *Sink) isDeclared(table spec.Table) bool {
	declared, _ := s.declaration(table, func() bool { return true }) // It fails only for a table that does not exist.
	return declared != nil
}

// definitionsIn returns tables first. It leaves out what SQLite and change data capture create for themselves.
func definitionsIn(tx *sql.Tx) (definitions []definition, _ error) {
	rows, err := tx.Query(`SELECT type, name, sql FROM sqlite_schema
		WHERE name NOT GLOB 'sqlite_*' AND name NOT GLOB '*' || ? AND name NOT GLOB '*' || ?
		AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
		ORDER BY type != 'table', rowid`, keySuffix, sequencesSuffix)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var d definition
		if err := rows.Scan(&d.kind, &d.name, &d.statement); err != nil {
			return nil, err
		}
		definitions = append(definitions, d)
	}
	return definitions, rows.Err()
}
