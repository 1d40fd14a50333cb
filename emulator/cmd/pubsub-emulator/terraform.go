package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/child"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/proxy"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/record"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/sandbox"
)

const (
	programVariable = "PUBSUB_EMULATOR_TERRAFORM"
	homeVariable    = "PUBSUB_EMULATOR_TERRAFORM_DIR"
)

type terraformCommand struct {
	scope
	connection
	Args []string `arg:"" optional:"" help:"Terraform's own arguments, such as init, plan or apply."`
}

// endOwnFlags puts "--" before Terraform's arguments, or the parser would take -chdir for
// five short flags.
func endOwnFlags(app *kong.Application, args []string) []string {
	if len(args) == 0 || args[0] != "terraform" {
		return args
	}
	for at := 1; at < len(args) && args[at] != "--"; at++ {
		if !strings.HasPrefix(args[at], "--") {
			return slices.Insert(slices.Clone(args), at, "--")
		}
		if takesValue(app, args[at]) {
			at++
		}
	}
	return args
}

func (c *terraformCommand) Run(ctx context.Context, streams stdio) error {
	terraform, programErr := findTerraform()
	project, projectErr := c.project()
	home, homeErr := ownFolder(os.Getenv(homeVariable), "terraform")
	if err := cmp.Or(programErr, projectErr, homeErr); err != nil {
		return err
	}
	environ := os.Environ()
	if c.Project != nil {
		// The flag counts for more than any of Google's variables.
		environ = append(environ, "GOOGLE_PROJECT="+project)
	}
	run, err := sandbox.Prepare(sandbox.Options{
		Args: c.Args, Environ: environ, Home: home, Endpoint: c.api.Endpoint(), Credential: c.Credential, Project: project,
		Allowed: strings.FieldsFunc(os.Getenv(sandbox.AllowVariable), func(r rune) bool { return r == ',' || r == ' ' }),
	})
	if err != nil {
		return err
	}
	if run.Uninitialized {
		streams.remark("This folder's copy is not initialized. Run \"%s terraform init\" first.", program)
	}
	release, err := c.chooseState(ctx, run)
	if err != nil {
		return err
	}
	defer release()
	if run.CallsProviders {
		streams.remark("Running against the emulator at %s, with the state in %s", c.api.Endpoint(), run.Work)
	}
	code, err := c.runBehindProxy(ctx, streams, terraform, run)
	if err != nil || code == exitOK {
		return err
	}
	return exitedWith(code)
}

// chooseState takes the running emulator's. A command that needs no emulator otherwise gets the one that was used last.
func (c *terraformCommand) chooseState(ctx context.Context, run sandbox.Run) (release func(), _ error) {
	if !run.UsesState {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	id, err := c.api.Identity(ctx)
	switch {
	case err == nil:
		return run.UseStateOf(id)
	case run.CallsProviders:
		return nil, err
	}
	return func() {}, nil
}

// runBehindProxy returns Terraform's exit code.
func (c *terraformCommand) runBehindProxy(ctx context.Context, streams stdio, terraform string, run sandbox.Run) (int, error) {
	// A record that fails does not undo the apply, so it is only a remark.
	mention := func(err error) {
		if err != nil {
			streams.complain(err)
		}
	}
	recorder := record.New(c.api, terraform, run)
	run.Proxy.BeforeChange = func(project, mainProject string) {
		if run.Applies {
			mention(recorder.Begin(ctx, project, mainProject))
		}
	}
	run.Proxy.Emulator = c.api
	if cmp.Or(os.Getenv("TF_LOG_PROVIDER"), os.Getenv("TF_LOG")) != "" {
		run.Proxy.Log = streams.err
	}
	providers, err := proxy.Start(ctx, run.Proxy)
	if err != nil {
		return 0, err
	}
	command := exec.Command(terraform, run.Args...)
	command.Dir = run.Dir
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	command.Env = append(slices.Clip(run.Environ), providers.Environ()...)
	code, err := child.Run(command)
	mention(providers.Close())
	if err != nil || !run.Applies || run.Uninitialized {
		return code, err
	}
	standIns, err := recorder.End(ctx, providers.Projects(), code == exitOK)
	mention(err)
	if standIns != "" {
		streams.remark("%s", standIns)
	}
	return code, nil
}

func findTerraform() (string, error) {
	names := []string{"terraform", "tofu"}
	if chosen := os.Getenv(programVariable); chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", errors.New("cannot find " + strings.Join(names, " or ") + "; install it on PATH, or name the program in " + programVariable)
}

// ownFolder returns the chosen folder, or else one in the user's cache.
func ownFolder(chosen, name string) (string, error) {
	if chosen != "" {
		return chosen, nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, program, name), err
}
