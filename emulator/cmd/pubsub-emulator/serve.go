package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/version"
)

// serveCommand takes the help for its flags from serveHelp.
type serveCommand struct {
	HostPort            string            `env:"PUBSUB_EMULATOR_HOST_PORT" default:"${hostPort}" help:"The one address for every protocol and the console. Port 0 picks a free one."`
	DataDir             string            `env:"PUBSUB_EMULATOR_DATA_DIR" default:"${dataDir}" help:"The folder for messages, keys, buckets and tables."`
	Ephemeral           bool              `env:"PUBSUB_EMULATOR_EPHEMERAL" help:"Use a temporary folder instead, without fsync, and remove it at exit."`
	Attached            bool              `help:"Stop when standard input closes, as it does when the program that started the emulator ends."`
	Restore             string            `env:"PUBSUB_EMULATOR_RESTORE" placeholder:"FILE" help:"Start from an archive that save wrote. The data folder must be new or empty."`
	Project             string            `env:"PUBSUB_EMULATOR_PROJECT" default:"${project}" help:"The project of the protocols that have none (SMQ, RocketMQ)."`
	SubscriptionQuota   int               `env:"PUBSUB_EMULATOR_SUBSCRIPTION_QUOTA" default:"${quota}" help:"Refuse native creates once a project has this many subscriptions. 0 lifts it."`
	Seed                []string          `env:"PUBSUB_EMULATOR_SEED" sep:"none" placeholder:"PATH" help:"A file or folder of Config Connector manifests to apply before serving. Repeatable; the variable lists them as PATH does."`
	S3Endpoint          string            `name:"s3-endpoint" env:"PUBSUB_EMULATOR_S3_ENDPOINT" placeholder:"URL" help:"Keep buckets on this S3-compatible server, with keys from the AWS_* variables."`
	Credential          string            `env:"PUBSUB_EMULATOR_CREDENTIAL" placeholder:"ID:SECRET" help:"Require this for everything but health and the public keys."`
	Lenient             bool              `env:"PUBSUB_EMULATOR_LENIENT" help:"On Google's API, accept what Google's emulator accepts and production refuses."`
	EnforceIAM          bool              `name:"enforce-iam" env:"PUBSUB_EMULATOR_ENFORCE_IAM" help:"On Google's API, dead letters, exports, keys, jobs and notifications need the grants that production needs."`
	Chaos               *int64            `env:"PUBSUB_EMULATOR_CHAOS" placeholder:"SEED" help:"In every project, now and then duplicate, reorder, lose an ack or a publish reply, and reset a stream."`
	Map                 map[string]string `env:"PUBSUB_EMULATOR_MAP" mapsep:"," placeholder:"FROM=URL" help:"In every project, send what is bound for a service, a function or a URL prefix there. Repeatable; the variable lists them with commas."`
	PublicURL           string            `env:"PUBSUB_EMULATOR_PUBLIC_URL" placeholder:"URL" help:"Where push receivers reach the emulator, if not at --host-port."`
	AllowHost           []string          `env:"PUBSUB_EMULATOR_ALLOW_HOST" placeholder:"NAME" help:"Also answer HTTP requests for this host name. Repeatable; the variable lists names with commas."`
	PublicEndpointsOnly bool              `env:"PUBSUB_EMULATOR_PUBLIC_ENDPOINTS_ONLY" help:"Refuse push endpoints on a private network."`
	LogLevel            string            `env:"PUBSUB_EMULATOR_LOG_LEVEL" enum:"debug,info,warn,error" default:"info" help:"How much to log to standard error: debug (every call), info, warn or error."`
	LogFormat           string            `env:"PUBSUB_EMULATOR_LOG_FORMAT" enum:"text,json" default:"text" help:"The log's format: text or json."`
}

func (c *serveCommand) logger(to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(c.LogLevel)) // The parser has checked it.
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{Level: level}))
}

// serveDefaults returns all the variables that the tags of serveCommand name.
func serveDefaults() kong.Vars {
	defaults := emulator.DefaultOptions()
	return kong.Vars{
		"hostPort": defaults.HostPort,
		"dataDir":  defaults.DataDir,
		"project":  defaults.Project,
		"quota":    strconv.Itoa(defaults.SubscriptionQuota),
	}
}

func (c *serveCommand) options(streams stdio) emulator.Options {
	seeds := c.Seed
	if listed := os.Getenv("PUBSUB_EMULATOR_SEED"); slices.Equal(seeds, []string{listed}) {
		seeds = filepath.SplitList(listed)
	}
	return emulator.Options{
		HostPort: c.HostPort, DataDir: c.DataDir, Ephemeral: c.Ephemeral, Project: c.Project, SubscriptionQuota: c.SubscriptionQuota,
		Seeds: seeds, S3Endpoint: c.S3Endpoint, Credential: c.Credential, Lenient: c.Lenient, EnforceIAM: c.EnforceIAM, AllowHosts: c.AllowHost,
		Chaos: c.Chaos, PublicURL: c.PublicURL, PublicEndpointsOnly: c.PublicEndpointsOnly, Restore: c.Restore, Log: c.logger(streams.err),
		Map: c.Map,
	}
}

func (c *serveCommand) Run(ctx context.Context, streams stdio) error {
	return c.serve(ctx, streams, func(*emulator.Server) {})
}

// serve runs until a signal or a shutdown request comes, which is a success.
func (c *serveCommand) serve(ctx context.Context, streams stdio, ready func(*emulator.Server)) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	if c.Attached {
		go func() {
			_, _ = io.Copy(io.Discard, streams.in) // An error ends the input too.
			stop()
		}()
	}
	defer tuneRuntime()()
	server, err := emulator.Start(ctx, c.options(streams))
	if err != nil {
		return err
	}
	if c.Credential == "" && beyondLoopback(c.HostPort, server.HostPort()) {
		streams.remark("Warning: %s is open to other machines, and any of them may read, change and delete everything. "+
			"Set --credential, or listen on 127.0.0.1.", c.HostPort)
	}
	if c.Chaos != nil {
		streams.remark("Chaos is on, with seed %d: expect duplicates, reordering and errors that a retry fixes.", *c.Chaos)
	}
	kept := "Data is kept in " + server.DataDir()
	if c.Ephemeral {
		kept = "Data is in " + server.DataDir() + " until exit"
	}
	const banner = "%s\n  Open that in a browser for the console\n  Point clients at it with PUBSUB_EMULATOR_HOST=%s\n  %s\n"
	_, err = fmt.Fprintf(streams.out, banner, readyLine(version.String(), server.URL()), server.HostPort(), kept)
	if err == nil {
		ready(server)
		select {
		case <-ctx.Done():
		case <-server.Done():
		}
	}
	return errors.Join(err, server.Close())
}

// readyLine ends with the URL, where scripts look for it.
func readyLine(release, url string) string {
	return "Pub/Sub emulator " + release + " is ready at " + url
}

// beyondLoopback needs the address that was asked for too, since a server on every
// interface gives a loopback address to dial.
func beyondLoopback(asked, dialled string) bool {
	host, _, _ := net.SplitHostPort(asked)
	address, err := netip.ParseAddrPort(dialled)
	return host == "" || net.ParseIP(host).IsUnspecified() || err != nil || !address.Addr().IsLoopback()
}
