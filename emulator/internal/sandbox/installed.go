package sandbox

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/proxy"
)

// OwnProvider is the address of this project's provider.
const OwnProvider = "registry.terraform.io/terraformproviderpubsub/pubsub"

// installedProviders reads the lock file, without which Terraform starts no provider.
func installedProviders(work workFolder, dir string) (providers []proxy.Installed, _ error) {
	file, err := parseFile(filepath.Join(dir, lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, locked := range blocksIn(file.Body, "provider", "address") {
		address := locked.Labels[0]
		folder := filepath.Join(work.path(dataFolder), "providers", address, literal(locked.Body, "version"))
		providers = append(providers, proxy.Installed{Address: address, Binary: binaryIn(folder)})
	}
	return providers, nil
}

// binaryIn returns "" if a version's folder has no provider. The platform is Terraform's, which may not be ours.
func binaryIn(folder string) string {
	found, _ := fs.Glob(os.DirFS(folder), "*/terraform-provider-*") // The pattern is valid.
	if found == nil {
		return ""
	}
	return filepath.Join(folder, found[0])
}

// installedModules returns the root and every module that init has listed, by their physical paths.
func installedModules(work workFolder, root module) ([]module, error) {
	var list struct{ Modules []struct{ Dir string } }
	text, err := os.ReadFile(filepath.Join(work.path(dataFolder), "modules", "modules.json"))
	if err == nil {
		err = json.Unmarshal(text, &list)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	modules := []module{root}
	for _, each := range list.Modules {
		dir, err := filepath.EvalSymlinks(root.resolve(each.Dir))
		if err != nil || slices.ContainsFunc(modules, func(m module) bool { return m.dir == dir }) {
			continue // The list keeps a module that has since been removed.
		}
		m, err := readModule(dir)
		if err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

// overrideInstalled gives an override to each module that the mirror has not given one, such
// as a downloaded one. A module that is a link to real files cannot get any.
func (m *mirror) overrideInstalled(installed []module) error {
	for _, each := range installed {
		isMirrored := slices.ContainsFunc(m.modules, func(local module) bool { return m.pathOf(local.dir) == each.dir })
		if isMirrored || !m.work.holds(each.dir) {
			continue
		}
		maps.DeleteFunc(each.files, func(path string, _ *hcl.File) bool {
			return strings.HasSuffix(path, overrideSuffix) || overlayFile.MatchString(filepath.Base(path))
		})
		for name, text := range m.overrides.files(each, false) {
			if err := writeIfChanged(filepath.Join(each.dir, name), text); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeIfChanged leaves alone a file that another run may be reading. It follows no link.
func writeIfChanged(path, text string) error {
	if present, err := os.ReadFile(path); err == nil && string(present) == text {
		return nil
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// unlockOwnProvider removes this project's provider from the copy's lock file, so that init takes the one
// that is installed now. Terraform would refuse a new build of the same version, for its checksum.
func unlockOwnProvider(dir string) error {
	path := filepath.Join(dir, lockFile)
	text, _ := os.ReadFile(path) // Terraform reports a file that cannot be read.
	file, problems := hclwrite.ParseConfig(text, path, hcl.InitialPos)
	if problems.HasErrors() {
		return nil // The same.
	}
	if locked := file.Body().FirstMatchingBlock("provider", []string{OwnProvider}); locked != nil {
		file.Body().RemoveBlock(locked)
		return writeIfChanged(path, string(file.Bytes()))
	}
	return nil
}
