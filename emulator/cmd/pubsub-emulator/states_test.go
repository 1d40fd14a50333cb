//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

func TestEachEmulatorHasItsOwnState(t *testing.T) {
	r := newRepository(t, oneResource)
	first, second := emulatortest.Start(t), emulatortest.Start(t)
	on := func(server *emulatortest.Server) string { return "--endpoint=" + server.URL() + " " }
	r.run(0, "init")
	r.run(0, on(first)+"apply -auto-approve", "1 added")
	r.run(0, on(first)+"workspace new blue")
	r.run(0, on(first)+"apply -auto-approve", "1 added")
	r.run(0, on(second)+"apply -auto-approve", "1 added")
	r.run(0, on(second)+"workspace select default")
	r.run(2, on(second)+"plan -detailed-exitcode", "1 to add")

	first.Restart()
	r.run(0, on(first)+"plan -detailed-exitcode", "No changes")
	r.run(0, on(first)+"workspace select blue")
	r.run(0, on(first)+"destroy -auto-approve", "1 destroyed")
	r.run(0, on(second)+"state list", "terraform_data.one")
}

// The second release kept one state for each folder, with no owner.
func TestAStateWithNoOwnerServesEveryNewEmulator(t *testing.T) {
	r, home := newRepository(t, oneResource), t.TempDir()
	r.env = append(r.env, homeVariable+"="+home)
	r.run(0, "init")
	r.run(0, "apply -auto-approve", "1 added")
	owners, err := filepath.Glob(filepath.Join(home, "*", "state-owner"))
	must(t, err)
	must(t, os.Remove(owners[0]))

	r.run(0, "--endpoint="+emulatortest.Start(t).URL()+" destroy -auto-approve", "1 destroyed")
	r.run(0, "plan -detailed-exitcode", "No changes")
}
