package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/sandbox"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/durable"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/version"
)

const (
	providerProgram = "terraform-provider-pubsub"
	// firstRelease stands for a build that follows no release, since Terraform passes over a pre-release.
	firstRelease = "0.1.0"
)

type installProviderCommand struct {
	output
}

func (c *installProviderCommand) Run(streams stdio) error {
	bundled, bundledErr := bundledProvider()
	plugins, pluginsErr := pluginFolder()
	if err := cmp.Or(bundledErr, pluginsErr); err != nil {
		return err
	}
	release := releaseOf(version.String())
	name := providerProgram + "_v" + release
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	installed := filepath.Join(plugins, sandbox.OwnProvider, release, runtime.GOOS+"_"+runtime.GOARCH, name)
	if err := installProgram(bundled, installed); err != nil {
		return fmt.Errorf("the provider was not installed: %w", err)
	}
	for _, settings := range settingsThatHide(plugins) {
		streams.remark("Warning: %s has a provider_installation block, which turns off the search of %s. "+
			"List that folder there as a filesystem_mirror.", settings, plugins)
	}
	return c.print(streams, map[string]string{"address": sandbox.OwnProvider, "version": release, "path": installed}, plain.Table{
		{"Installed " + installed},
		{`"terraform init" and "tofu init" now find the provider ` + sandbox.OwnProvider + "."},
	})
}

// bundledProvider finds the provider beside this program, by the name that a release or Go gives it.
func bundledProvider() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	folder := filepath.Dir(self)
	for _, name := range []string{providerProgram + "_v" + version.String(), providerProgram} {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no %s in %s; keep it beside %s, as in the package that they came in", providerProgram, folder, program)
}

// pluginFolder returns the one that both Terraform and OpenTofu search.
func pluginFolder() (string, error) {
	if runtime.GOOS == "windows" {
		appData, err := os.UserConfigDir()
		return filepath.Join(appData, "terraform.d", "plugins"), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".terraform.d", "plugins"), err
}

var releaseNumber = regexp.MustCompile(`^\d+\.\d+\.\d+`)

func releaseOf(build string) string {
	if release := releaseNumber.FindString(build); release != "" && release != "0.0.0" {
		return release
	}
	return firstRelease
}

// installProgram ends with a rename, which replaces a program even while it runs.
func installProgram(from, to string) error {
	contents, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	// Another test process may be about to start the one that is there.
	if present, _ := os.ReadFile(to); !bytes.Equal(present, contents) {
		if err := durable.WriteFile(to, contents); err != nil {
			return err
		}
	}
	return os.Chmod(to, 0o755)
}

var installationBlock = regexp.MustCompile(`(?m)^\s*provider_installation\b`)

// settingsThatHide returns the files of Terraform's and OpenTofu's settings that leave the plugin folder out.
func settingsThatHide(plugins string) []string {
	home := filepath.Dir(filepath.Dir(plugins))
	files := []string{os.Getenv("TF_CLI_CONFIG_FILE")}
	if files[0] == "" {
		files = slice.Map([]string{".terraformrc", ".tofurc", "terraform.rc", "tofu.rc"}, func(name string) string {
			return filepath.Join(home, name)
		})
	}
	return slices.DeleteFunc(files, func(file string) bool {
		text, _ := os.ReadFile(file) // Most people have none.
		return !installationBlock.Match(text) || bytes.Contains(text, []byte(filepath.ToSlash(plugins)))
	})
}
