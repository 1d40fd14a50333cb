// Command pubsub-emulator runs the Pub/Sub emulator, and talks to one that runs.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/version"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const program = "pubsub-emulator"

// The exit codes.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// exitedWith is the exit code of a program that has reported its own failure.
type exitedWith int

func (code exitedWith) Error() string { return fmt.Sprintf("exit status %d", int(code)) }

type commands struct {
	ShowVersion kong.VersionFlag `name:"version" help:"Print the version."`

	Serve           serveCommand           `cmd:"" help:"Run the emulator. This is the default command."`
	Publish         publishCommand         `cmd:"" help:"Publish to a topic."`
	Pull            pullCommand            `cmd:"" help:"Receive messages from a subscription."`
	Tail            tailCommand            `cmd:"" help:"Watch a topic without consuming anything."`
	List            listCommand            `cmd:"" help:"List topics, subscriptions and other resources."`
	Search          searchCommand          `cmd:"" help:"Find messages by any text in them."`
	Trace           traceCommand           `cmd:"" help:"Show what became of a message."`
	Report          reportCommand          `cmd:"" help:"Show what is left in a project's subscriptions, with traces."`
	Rewind          rewindCommand          `cmd:"" help:"Deliver a subscription's messages again."`
	Redrive         redriveCommand         `cmd:"" help:"Return dead letters to their subscription, or revive exhausted messages."`
	Purge           purgeCommand           `cmd:"" help:"Drop a subscription's whole backlog."`
	Advance         advanceCommand         `cmd:"" help:"Move every clock forward, or one project's."`
	Wait            waitCommand            `cmd:"" help:"Wait until subscriptions are drained or idle."`
	Fault           faultCommand           `cmd:"" help:"Make the emulator misbehave on purpose."`
	Map             mapCommand             `cmd:"" help:"Send what is bound for a service, a function or a URL to a local handler."`
	Job             jobCommand             `cmd:"" help:"Run one of Cloud Scheduler's jobs."`
	Reset           resetCommand           `cmd:"" help:"Delete a project's resources and messages, or everything."`
	Copy            copyCommand            `cmd:"" help:"Give an empty project the resources of another, with no messages."`
	Save            saveCommand            `cmd:"" help:"Write the emulator's whole state to an archive, for serve --restore."`
	Check           checkCommand           `cmd:"" help:"List what production would accept and then fail on."`
	Terraform       terraformCommand       `cmd:"" help:"Run terraform or tofu on this folder against the emulator, leaving its real state alone."`
	Apply           applyCommand           `cmd:"" help:"Apply a Terraform folder to the emulator with no questions, after an init if it needs one."`
	InstallProvider installProviderCommand `cmd:"" help:"Put the provider that came with this program where Terraform and OpenTofu find it."`
	Beta            betaCommand            `cmd:"" help:"Take the command lines of Google's emulator."`
	Env             envCommand             `cmd:"" help:"Print the variables that clients need."`
	Health          healthCommand          `cmd:"" help:"Check that an emulator is ready."`
	Version         versionCommand         `cmd:"" help:"Print the version."`
}

// stdio is a command's streams. Results go to out and remarks to err, so that a
// pipe gets results alone.
type stdio struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	unsetEmptyVariables()
	if err := checkGcloudCommand(os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "gcloud:", err)
		os.Exit(exitUsage)
	}
	os.Exit(run(context.Background(), os.Args[1:], stdio{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}

// run returns the exit code.
func run(ctx context.Context, args []string, streams stdio) int {
	// Help and the version end the run, but kong carries on if Exit returns.
	finished := false
	parser := kong.Must(&commands{},
		kong.Name(program), kong.Description("A local Pub/Sub broker, and a command line for it."),
		kong.Writers(streams.out, streams.err), kong.Exit(func(int) { finished = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": versionLine(), "effects": spec.EffectNames()}, serveDefaults(),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(streams),
	)
	parsed, err := parser.Parse(endOwnFlags(parser.Model, commandFirst(parser.Model, args)))
	if finished {
		return exitOK
	}
	if err == nil {
		err = checkScopes(parsed)
	}
	if err != nil {
		streams.remark("%s: %s", program, withoutCredential(err.Error(), args))
		streams.remark("See \"%s --help\".", helpCommand(err))
		return exitUsage
	}
	err = parsed.Run()
	if code, passedOn := errors.AsType[exitedWith](err); passedOn {
		return int(code)
	}
	if err != nil {
		streams.complain(err)
		if next := suggest(spec.AsError(err)); next != "" {
			streams.remark("%s", next)
		}
		return exitFailure
	}
	return exitOK
}

// withoutCredential keeps the parser from quoting a credential that it could not parse.
// A stray space may have spread one over the two arguments after its flag.
func withoutCredential(complaint string, args []string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--cred") })
	if at < 0 {
		return complaint
	}
	_, joined, _ := strings.Cut(args[at], "=")
	for i, arg := range append([]string{joined}, args[at+1:min(at+3, len(args))]...) {
		if nextFlag := i > 0 && strings.HasPrefix(arg, "--") && !strings.Contains(arg, ":"); nextFlag {
			break
		}
		if arg != "" && strings.Contains(complaint, arg) {
			return "the credential, or what follows it, cannot be read; write it as --credential=ID:SECRET"
		}
	}
	return complaint
}

func helpCommand(err error) string {
	if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context.Selected() != nil {
		return program + " " + failed.Context.Selected().Path()
	}
	return program
}

// suggest names the next command to try after a failure, if one would help.
func suggest(err *spec.Error) string {
	path := strings.Split(err.Resource, "/")
	switch {
	case err.Code == spec.NotFound && len(path) == 4 && path[2] == "faults":
		return fmt.Sprintf("See what exists with \"%s fault list --project %s\".", program, path[1])
	case err.Code == spec.PermissionDenied:
		return "If the emulator has a credential, pass --credential=ID:SECRET or set PUBSUB_EMULATOR_CREDENTIAL."
	case err.Code == spec.NotFound && path[0] == "projects" && len(path) == 4:
		return fmt.Sprintf("See what exists with \"%s list %s --project %s\".", program, path[2], path[1])
	case err.Code == spec.NotFound && path[0] == "messages":
		return fmt.Sprintf("Find ids with \"%[1]s search TEXT\", \"%[1]s tail TOPIC\" or \"%[1]s pull SUBSCRIPTION --peek\".", program)
	}
	return ""
}

// untilSignal ends a context at the first SIGINT or SIGTERM. A second one ends the
// process.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

type versionCommand struct {
	output
}

func (c *versionCommand) Run(streams stdio) error {
	return c.print(streams, map[string]string{"version": version.String()}, plain.Line(versionLine()))
}

func versionLine() string { return program + " " + version.String() }
