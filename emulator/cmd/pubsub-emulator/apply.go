package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/child"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
)

// applyCommand is "terraform init" and "terraform apply" for a test's setup or a script.
type applyCommand struct {
	Folder string   `arg:"" optional:"" default:"." type:"existingdir" help:"The configuration; else the current folder."`
	Args   []string `arg:"" optional:"" sep:"none" help:"After --, more arguments for Terraform's apply, such as -var-file=test.tfvars."`
	scope
	connection
}

// asksForInit matches what both programs say when a module, a provider or the lock file is out of date.
var asksForInit = regexp.MustCompile(`(terraform|tofu)\s+init`)

func (c *applyCommand) Run(ctx context.Context, streams stdio) error {
	turn, err := c.awaitTurn()
	if err != nil {
		return err
	}
	defer turn.Close()

	// An init needs the network, so it runs only when it is asked for.
	apply := slices.Concat([]string{"apply", "-auto-approve"}, c.Args)
	said, err := c.terraform(ctx, apply)
	if err != nil && asksForInit.Match(said) {
		said, err = c.terraform(ctx, []string{"init"})
		if err == nil {
			said, err = c.terraform(ctx, apply)
		} else if _, name, _ := strings.Cut(providerAddress, "/"); bytes.Contains(said, []byte(name)) {
			said = fmt.Appendf(said, "\nIf the provider %s is missing, run \"%s install-provider\".\n", name, program)
		}
	}
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		_, _ = streams.err.Write(said)
		return errors.New(c.Folder + " was not applied")
	} else if err != nil {
		return err
	}
	return c.print(streams, map[string]string{"applied": c.Folder}, plain.Line("Applied "+c.Folder+"."))
}

// awaitTurn locks the folder. Test processes start together, and Terraform would refuse all of them but one.
func (c *applyCommand) awaitTurn() (*flock.Flock, error) {
	home, err := ownFolder(os.Getenv(homeVariable), "terraform")
	if err = cmp.Or(err, os.MkdirAll(home, 0o700)); err != nil {
		return nil, err
	}
	turn := flock.New(filepath.Join(home, fmt.Sprintf("%.6x.lock", sha256.Sum256([]byte(c.Folder)))))
	return turn, turn.Lock()
}

// terraform runs this program's terraform command, and returns all that it printed.
func (c *applyCommand) terraform(ctx context.Context, args []string) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	own := []string{"terraform", "--endpoint=" + c.api.Endpoint()}
	if c.Project != nil {
		own = append(own, "--project="+*c.Project)
	}
	command := exec.CommandContext(ctx, self, slices.Concat(own, args, []string{"-input=false", "-no-color"})...)
	command.Dir = c.Folder
	command.Env = append(command.Environ(), "PUBSUB_EMULATOR_CREDENTIAL="+c.Credential)
	child.EndWithParent(command)
	return command.CombinedOutput()
}
