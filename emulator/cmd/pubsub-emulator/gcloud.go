package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/client"
)

// betaCommand takes the command lines of Google's emulator, which are gcloud's.
type betaCommand struct {
	Emulators struct {
		Pubsub struct {
			Start   startCommand   `cmd:"" help:"Run the emulator as Google's runs: lenient, and keeping nothing."`
			EnvInit envInitCommand `cmd:"" help:"Print the variable that finds the emulator which start ran."`
		} `cmd:"" help:"The Pub/Sub emulator."`
	} `cmd:"" help:"The emulators."`

	// These flags of gcloud's have no meaning here.
	Quiet             bool   `short:"q" hidden:""`
	Verbosity         string `hidden:""`
	LogHTTP           bool   `name:"log-http" hidden:""`
	UserOutputEnabled bool   `negatable:"" hidden:""`
}

// checkGcloudCommand keeps a binary that is called gcloud from taking gcloud's other commands for its own.
func checkGcloudCommand(argv []string) error {
	name := strings.TrimSuffix(filepath.Base(argv[0]), ".exe")
	arguments := strings.Join(argv[1:], " ")
	if name == "gcloud" && !strings.Contains(arguments, "beta emulators pubsub") {
		return errors.New(`this gcloud is the Pub/Sub emulator, and has only "beta emulators pubsub start" and "env-init"`)
	}
	return nil
}

// addressPrefix starts the one line of the file in which start leaves its address.
const addressPrefix = client.HostVariable + ": "

// addressFile is in --data-dir, as gcloud's is, but never in the working directory by default.
func addressFile(dataDir string) (string, error) {
	if dataDir == emulator.DefaultOptions().DataDir {
		dataDir = ""
	}
	folder, err := ownFolder(dataDir, "gcloud")
	return filepath.Join(folder, "env.yaml"), err
}

type startCommand struct{ serveCommand }

func (c *startCommand) Run(ctx context.Context, streams stdio) error {
	c.Ephemeral = true
	c.Lenient = true
	return c.serve(ctx, streams, func(server *emulator.Server) {
		file, err := addressFile(c.DataDir)
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(addressPrefix+server.HostPort()+"\n"), 0o600))
		}
		if err != nil {
			streams.remark("Warning: env-init will not find this emulator: %v", err)
		}
		_, port, _ := net.SplitHostPort(server.HostPort())
		// Testcontainers' modules wait for this line of Google's emulator. Rust's needs the prefix, and standard error.
		streams.remark("[pubsub] INFO: Server started, listening on %s", port)
	})
}

type envInitCommand struct {
	DataDir string `env:"PUBSUB_EMULATOR_DATA_DIR" help:"The folder that start was given."`
	Project string `hidden:""`
}

// Run quotes nothing, as scripts run its output with $(...), which would keep the quotes.
func (c *envInitCommand) Run(streams stdio) error {
	file, err := addressFile(c.DataDir)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; run \"beta emulators pubsub start\" first, with the same --data-dir", file)
	} else if err != nil {
		return err
	}
	address := strings.TrimSpace(strings.TrimPrefix(string(text), addressPrefix))
	if _, err := netip.ParseAddrPort(address); err != nil {
		return fmt.Errorf("%s does not hold the emulator's address; start the emulator again", file)
	}
	return plain.Line("export " + client.HostVariable + "=" + address).Write(streams.out)
}
