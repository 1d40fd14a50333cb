package table

import (
	"cmp"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/durable"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// dataset is the one connection to a file. Its subscriptions take turns on it, so
// a lock that SQLite reports is always another program's.
type dataset struct {
	name   string // PROJECT.DATASET
	noSync bool
	// users is guarded by Sink.mu.
	users int

	mu sync.Mutex
	// path is chosen again for each connection, within the same folder.
	path string
	db   *sql.DB
	// file and log are what db has open.
	file, log fs.FileInfo
	// modified is the file's time after db last used it. SQLite would not notice a
	// file that was copied over its own, and would corrupt it with cached pages.
	modified time.Time
}

// SQLite keeps a write-ahead log and its index beside the file, and finds them by name.
const logSuffix, indexSuffix = "-wal", "-shm"

// lockWait is short, because a stop and an advance wait for it.
const lockWait = "busy_timeout(250)"

// transact commits what work does, durably, or nothing.
func (d *dataset) transact(work func(*sql.Tx) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.connect(); err != nil {
		return d.explain(err)
	}
	tx, err := d.db.Begin()
	if err != nil {
		return d.explain(err)
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // SQLite may have done so already.
		return d.explain(err)
	}
	err = tx.Commit()
	if err == nil && d.replaced() {
		err = errors.New("the file was removed or replaced during a write")
	}
	if err != nil {
		d.disconnect()
	}
	d.modified = d.modTime()
	return d.explain(err)
}

// emptyLog moves the rows from the log into the file, so that a copy of the file
// alone is whole, and a file put in its place does not inherit them. It waits for
// no reader: the rows are durable either way, and the next call catches up.
func (d *dataset) emptyLog() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if log, err := os.Stat(d.path + logSuffix); err != nil || log.Size() == 0 || !d.current() {
		return
	}
	if _, err := d.db.Exec("PRAGMA busy_timeout(0); PRAGMA wal_checkpoint(TRUNCATE); PRAGMA " + lockWait); err != nil {
		d.disconnect()
	}
	d.modified = d.modTime()
}

// current reports whether db may be used again.
func (d *dataset) current() bool {
	return d.db != nil && !d.replaced() && d.modTime().Equal(d.modified)
}

func (d *dataset) modTime() time.Time {
	info, err := os.Stat(d.path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// replaced reports whether rows would go to a file that nobody can open.
func (d *dataset) replaced() bool { return !isAt(d.file, d.path) || !isAt(d.log, d.path+logSuffix) }

func isAt(file fs.FileInfo, path string) bool {
	present, err := os.Stat(path)
	return err == nil && os.SameFile(present, file)
}

func (d *dataset) connect() (err error) {
	if d.current() {
		return nil
	}
	d.disconnect()
	folder := filepath.Dir(d.path)
	if err := os.Mkdir(folder, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	path, err := claimFile(folder, d.name)
	if err != nil {
		return err
	}
	d.path = path
	synchronous := "off"
	if !d.noSync {
		synchronous = "full"
		if err := durable.SyncDir(filepath.Dir(folder)); err != nil {
			return err
		}
	}
	// On macOS a plain sync may leave a row in the drive's cache, so a power cut could lose a row whose message was acked.
	pragmas := []string{lockWait, "journal_mode(wal)", "synchronous(" + synchronous + ")", "fullfsync(on)"}
	// A view must not follow a table that is renamed to be rebuilt.
	pragmas = append(pragmas, "legacy_alter_table(on)")
	options := url.Values{"_txlock": {"immediate"}, "_pragma": pragmas}
	if d.db, err = sql.Open("sqlite", addressOf(d.path, options)); err != nil {
		return err
	}
	d.db.SetMaxOpenConns(1)
	_, readErr := d.db.Exec("SELECT count(*) FROM sqlite_schema") // The first read opens the log.
	file, fileErr := os.Stat(d.path)
	log, logErr := os.Stat(d.path + logSuffix)
	d.file, d.log = file, log
	d.modified = d.modTime()
	if err = cmp.Or(readErr, fileErr, logErr); err != nil {
		d.disconnect()
	}
	return err
}

// disconnect can lose nothing: what was committed is in the file or its log.
func (d *dataset) disconnect() {
	if d.db != nil {
		_ = d.db.Close()
		d.db = nil
	}
}

// resultCode returns SQLite's primary result code for err, or zero.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// isRowError reports whether a prepared insert failed because of its own values.
// The plain error is that of an expression, such as ->> in a generated column.
func isRowError(err error) bool {
	switch resultCode(err) {
	case sqlitecode.SQLITE_CONSTRAINT, sqlitecode.SQLITE_MISMATCH, sqlitecode.SQLITE_TOOBIG, sqlitecode.SQLITE_ERROR:
		return true
	}
	return false
}

func (d *dataset) explain(err error) error {
	if _, explained := errors.AsType[*spec.Error](err); explained || err == nil || errors.Is(err, errRolledBack) {
		return err
	}
	switch code := resultCode(err); {
	case code == sqlitecode.SQLITE_BUSY || code == sqlitecode.SQLITE_LOCKED:
		return spec.Errorf(spec.Unavailable, "%s is locked by another program; end its transaction", d.path)
	case code == sqlitecode.SQLITE_READONLY || code == sqlitecode.SQLITE_PERM || errors.Is(err, fs.ErrPermission):
		return spec.Errorf(spec.PermissionDenied, "%s may not be written: %v", d.path, err)
	case code == sqlitecode.SQLITE_ERROR || code == sqlitecode.SQLITE_NOTADB || code == sqlitecode.SQLITE_CORRUPT:
		return spec.Errorf(spec.FailedPrecondition, "%s cannot be written: %v", d.path, err)
	}
	return spec.Errorf(spec.Unavailable, "%s cannot be written: %v", d.path, err)
}
