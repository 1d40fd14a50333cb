package datadir

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/durable"
)

const identityFile = "id"

// Identity returns the folder's id, which a save keeps. If it has none, it gets a new one with a prefix.
// The broker must have locked the folder.
func (d *Dir) Identity(prefix string) (string, error) {
	path := filepath.Join(d.path, identityFile)
	if stored, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(stored)), err
	}
	id := prefix + rand.Text()
	return id, durable.WriteFile(path, []byte(id))
}
