// Package sandbox prepares a run of Terraform or OpenTofu that uses the emulator, from a
// folder that manages production. Five things keep that harmless:
//
//   - It runs in a copy of the folder, and what providers write stays there (mirror.go, written.go).
//   - An override file in the copy replaces the backend, the providers' credentials, remote states
//     and provisioners (override.go), and no argument can name another state or plan (arguments.go).
//   - Its HTTP proxy is the emulator, which forwards nothing (environment.go).
//   - A provider that could ignore that is never configured (package proxy).
//   - What none of these can contain is refused (hazards.go).
package sandbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/proxy"
)

// Options describe a run.
type Options struct {
	// Args and Environ are what the user would have given to Terraform.
	Args, Environ []string
	// Home holds a working folder for each configuration.
	Home string
	// Endpoint is the emulator's URL, and Credential its "ID:SECRET", if it has one.
	Endpoint, Credential string
	// Project is for a configuration that names none.
	Project string
	// Allowed names what the user wants to run for real.
	Allowed []string
}

// Run is how to start the program.
type Run struct {
	// Folder is the real one, and Dir its copy.
	Folder, Dir   string
	Args, Environ []string
	// Work is the folder that keeps the copy and the state.
	Work      string
	Workspace string
	// Proxy has no providers if the command starts none.
	Proxy proxy.Options
	// Applies says that the command is apply or destroy, and Unattended that it asks for no approval.
	Applies, Unattended bool
	// Partial says that the command's success does not show that the whole configuration is applied.
	Partial bool
	// CallsProviders says that the command needs a running emulator.
	CallsProviders bool
	// UsesState says that the command may read or write the state.
	UsesState bool
	// Uninitialized says that the command needs an init first.
	Uninitialized bool
}

// workFolder is everything that the runs of one configuration keep.
type workFolder string

func (w workFolder) path(name string) string { return filepath.Join(string(w), name) }

// holds takes a physical path.
func (w workFolder) holds(path string) bool { return contains(string(w), path) }

// workspace returns the name of the selected one.
func (w workFolder) workspace(environ []string) string {
	selected, _ := os.ReadFile(filepath.Join(w.path(dataFolder), "environment")) // It is missing until one is selected.
	return cmp.Or(lookup(environ, "TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
}

// Prepare brings the copy up to date, or says why the run would not be harmless.
func Prepare(options Options) (Run, error) {
	command, err := parseCommand(options.Args, options.Environ)
	if err != nil {
		return Run{}, err
	}
	folder, err := realPath(command.folder)
	if err != nil {
		return Run{}, err
	}
	work, err := makeWorkFolder(options.Home, folder)
	if err != nil {
		return Run{}, err
	}
	lock := flock.New(work.path("lock"))
	if err := lock.Lock(); err != nil {
		return Run{}, err
	}
	defer lock.Close()

	modules, err := readModules(folder)
	if err != nil {
		return Run{}, err
	}
	copies := newMirror(overrider{work, options.Allowed}, modules, lookup(options.Environ, "TF_DATA_DIR"))
	if err := cmp.Or(copies.update(), writeIfChanged(work.path(emptyStateFile), emptyState)); err != nil {
		return Run{}, fmt.Errorf("%s cannot be copied to %s: %w", folder, work, err)
	}
	dir := copies.pathOf(folder)
	if err := errors.Join(command.checkPlans(dir), contain(command, copies, dir)); err != nil {
		return Run{}, err
	}
	if command.is("init") && !slices.Contains(command.args, "-lockfile=readonly") {
		if err := unlockOwnProvider(dir); err != nil {
			return Run{}, err
		}
	}
	return describe(options, command, work, folder, dir)
}

// contain finishes the overrides, and refuses what they cannot replace.
func contain(c command, copies *mirror, dir string) error {
	root, err := readModule(dir)
	if err != nil {
		return err
	}
	modules := []module{root}
	if c.callsProviders() {
		if modules, err = installedModules(copies.work, root); err != nil {
			return err
		}
	}
	return cmp.Or(checkHazards(c, copies.work, modules, copies.overrides.allowed), copies.overrideInstalled(modules))
}

func describe(options Options, c command, work workFolder, folder, dir string) (run Run, err error) {
	run = Run{
		Folder: folder, Dir: dir, Args: c.args, Work: string(work), Workspace: work.workspace(options.Environ),
		CallsProviders: c.callsProviders(), Applies: c.is("apply", "destroy"), Unattended: c.isUnattended(), Partial: c.isPartial(),
		UsesState: !c.downloads() && !c.is("", "validate", "version"),
	}
	_, err = os.Stat(work.path(dataFolder))
	run.Uninitialized = err != nil && run.CallsProviders
	run.Environ, err = environment(options, work, dir, c.downloads())
	if err != nil || !c.startsProviders() {
		return run, err
	}
	run.Proxy = proxy.Options{
		Dir: dir, Environ: run.Environ, BareEnviron: bareEnvironment(run.Environ, work),
		Allowed: options.Allowed, Place: placeOf(run.Environ), Files: written{work, dir}, Destroys: c.is("destroy"),
	}
	run.Proxy.Providers, err = installedProviders(work, dir)
	return run, err
}

// The parts of a working folder.
const (
	stateFile        = "terraform.tfstate"
	workspacesFolder = "workspaces"
	dataFolder       = "data"
	emptyStateFile   = "empty.tfstate"
	writtenFolder    = "written"
	homeFolder       = "home"
)

func realPath(path string) (string, error) {
	// The working directory may be spelled with links, which ".." must not be applied to.
	here, err := os.Getwd()
	if err == nil && !filepath.IsAbs(path) {
		path = here + string(filepath.Separator) + path
	}
	resolved, resolveErr := filepath.EvalSymlinks(path)
	return resolved, errors.Join(err, resolveErr)
}

// makeWorkFolder makes it private, because the copy may hold secrets.
func makeWorkFolder(home, folder string) (workFolder, error) {
	work := filepath.Join(home, fmt.Sprintf("%.40s-%.6x", filepath.Base(folder), sha256.Sum256([]byte(folder))))
	if err := os.MkdirAll(work, 0o700); err != nil {
		return "", err
	}
	work, err := realPath(work)
	return workFolder(work), err
}
