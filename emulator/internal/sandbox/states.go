package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/durable"
)

// A state describes one emulator. The backend's path cannot change without an init, so the
// state of the emulator in use is at that path, and the others wait in parkedFolder.
const (
	ownerFile    = "state-owner"
	parkedFolder = "states"
	// unowned has a state that was written before states had owners. Each new emulator starts from a copy.
	unowned = "unowned"
	// keepEphemeral is how long the state of a throwaway emulator is kept after its last use.
	keepEphemeral = 7 * 24 * time.Hour
)

// UseStateOf puts an emulator's state in place, until release. Runs for other emulators wait.
func (r Run) UseStateOf(emulator string) (release func(), _ error) {
	work := workFolder(r.Work)
	emulator = url.PathEscape(cmp.Or(emulator, unowned))
	lock := flock.New(work.path("state.lock"))
	for {
		if err := lock.RLock(); err != nil {
			return nil, err
		}
		if work.stateOwner() == emulator && len(stateFiles(work.parked(emulator))) == 0 {
			return func() { _ = lock.Close() }, nil
		}
		if err := cmp.Or(lock.Unlock(), lock.Lock()); err != nil {
			return nil, err
		}
		if err := errors.Join(work.switchState(emulator), lock.Unlock()); err != nil {
			return nil, fmt.Errorf("this emulator's state cannot be put in %s: %w", work, err)
		}
	}
}

func (w workFolder) stateOwner() string {
	owner, _ := os.ReadFile(w.path(ownerFile)) // It is missing at first.
	return cmp.Or(string(owner), unowned)
}

func (w workFolder) parked(emulator string) string {
	return filepath.Join(w.path(parkedFolder), "of-"+emulator)
}

// switchState can be repeated after an interruption.
func (w workFolder) switchState(emulator string) error {
	if owner := w.stateOwner(); owner != emulator {
		if err := moveStates(string(w), w.parked(owner)); err != nil {
			return err
		}
		if err := durable.WriteFile(w.path(ownerFile), []byte(emulator)); err != nil {
			return err
		}
	}
	if _, err := os.Stat(w.parked(emulator)); err != nil && len(stateFiles(w.parked(unowned))) > 0 {
		if err := os.CopyFS(w.parked(emulator), os.DirFS(w.parked(unowned))); err != nil {
			return err
		}
	}
	err := moveStates(w.parked(emulator), string(w))
	w.forgetOldStates()
	return err
}

// stateFiles returns the states of all workspaces in a folder, with their backups.
func stateFiles(folder string) []string {
	// The patterns are valid.
	own, _ := fs.Glob(os.DirFS(folder), stateFile+"*")
	others, _ := fs.Glob(os.DirFS(folder), workspacesFolder+"/*/"+stateFile+"*")
	return append(own, others...)
}

// moveStates leaves the workspaces' folders, so that every emulator has the same workspaces.
func moveStates(from, to string) error {
	for _, file := range stateFiles(from) {
		target := filepath.Join(to, file)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(target), 0o700), os.Rename(filepath.Join(from, file), target)); err != nil {
			return err
		}
	}
	return nil
}

func (w workFolder) forgetOldStates() {
	entries, _ := os.ReadDir(w.path(parkedFolder)) // The next switch tries again.
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), "of-"+wire.EphemeralPrefix) && time.Since(info.ModTime()) > keepEphemeral {
			_ = os.RemoveAll(filepath.Join(w.path(parkedFolder), entry.Name()))
		}
	}
}
