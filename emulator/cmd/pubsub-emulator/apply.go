package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/child"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/sandbox"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
)

// applyCommand is "terraform init" and "terraform apply" for a test's setup or a script.
type applyCommand struct {
	Folder string   `arg:"" optional:"" default:"." type:"path" help:"The configuration; else the current folder."`
	Args   []string `arg:"" optional:"" sep:"none" help:"After --, more arguments for Terraform's apply, such as -var-file=test.tfvars."`
	scope
	connection
}

// asksForInit matches what both programs say when a module, a provider or the lock file is out of date.
var asksForInit = regexp.MustCompile(`(terraform|tofu)\s+init`)

func (c *applyCommand) Run(streams stdio) error {
	if err := c.checkFolder(); err != nil {
		return err
	}
	turn, err := c.awaitTurn()
	if err != nil {
		return err
	}
	defer turn.Close()

	// An init needs the network, so it runs only when it is asked for.
	apply := slices.Concat([]string{"apply", "-auto-approve"}, c.Args)
	said, err := c.terraform(apply)
	if err != nil && asksForInit.MatchString(said) {
		said, err = c.terraform([]string{"init"})
		if err == nil {
			said, err = c.terraform(apply)
		} else if _, name, _ := strings.Cut(sandbox.OwnProvider, "/"); strings.Contains(said, name) {
			said += fmt.Sprintf("\nIf the provider %s is missing, run \"%s install-provider\".\n", name, program)
		}
	}
	if err != nil {
		_, _ = io.WriteString(streams.err, said)
		// A wrapped exitedWith would be passed on with no message.
		return fmt.Errorf("%s was not applied: %s", c.Folder, err.Error())
	}
	return c.print(streams, map[string]string{"applied": c.Folder}, plain.Line("Applied "+c.Folder+"."))
}

var configurationFile = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)

// checkFolder refuses a wrong path, which Terraform would take for an empty configuration.
func (c *applyCommand) checkFolder() error {
	entries, err := os.ReadDir(c.Folder)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return configurationFile.MatchString(entry.Name()) }) {
		return errors.New(c.Folder + " holds no Terraform files")
	}
	return nil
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

// terraform runs this program's terraform command, and returns its errors without the plan.
func (c *applyCommand) terraform(args []string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	own := []string{"terraform", "--endpoint=" + c.api.Endpoint()}
	if c.Project != nil {
		own = append(own, "--project="+*c.Project)
	}
	command := exec.Command(self, slices.Concat(own, args, []string{"-input=false", "-no-color"})...)
	command.Dir = c.Folder
	command.Env = append(command.Environ(), "PUBSUB_EMULATOR_CREDENTIAL="+c.Credential)
	var said strings.Builder
	command.Stderr = &said
	code, err := child.Run(command)
	if err == nil && code != exitOK {
		err = exitedWith(code)
	}
	return said.String(), err
}
