package main

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
)

// root is the product's module, as seen from this one.
const root = "../.."

// profiler is added to the emulator when profiles are wanted.
const profiler = `package main

import ("os"; "os/signal"; "runtime/pprof"; "syscall")

func init() {
	file, _ := os.Create(os.Getenv("CPU_PROFILE"))
	pprof.StartCPUProfile(file)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGUSR1)
	go func() { <-stop; pprof.StopCPUProfile() }()
}
`

// overlay holds the source files that a build uses in place of the product's, by
// path. With it, the product needs no switch for the benchmark's sake.
type overlay map[string]string

// rewrite replaces the matches of a pattern, of which there must be count.
func (o overlay) rewrite(path, pattern, replacement string, count int) {
	if _, known := o[path]; !known {
		o[path] = string(must(os.ReadFile(filepath.Join(root, path))))
	}
	compiled := regexp.MustCompile(pattern)
	if found := len(compiled.FindAllString(o[path], -1)); found != count {
		panic(fmt.Sprintf("%s has %d matches of %s, not %d; bring the benchmark's builds.go up to date", path, found, pattern, count))
	}
	o[path] = compiled.ReplaceAllString(o[path], replacement)
}

// build compiles the emulator, and returns the binary.
func (s *session) build(name string, sources overlay) string {
	if s.profiles != "" {
		check(os.MkdirAll(s.profiles, 0o750))
		sources["emulator/cmd/pubsub-emulator/profiler.go"] = profiler
	}
	binary, replace := filepath.Join(s.scratch, name), map[string]string{}
	for path, source := range sources {
		stand := binary + "-" + strings.ReplaceAll(path, "/", "-")
		check(os.WriteFile(stand, []byte(source), 0o600))
		replace[must(filepath.Abs(filepath.Join(root, path)))] = stand
	}
	check(os.WriteFile(binary+".json", must(json.Marshal(map[string]any{"Replace": replace})), 0o600))
	build := exec.CommandContext(s.ctx, "go", "build", "-C", root, "-overlay", binary+".json", "-o", binary, "./emulator/cmd/pubsub-emulator")
	build.Stderr = os.Stderr
	check(build.Run())
	return binary
}

// buildWithoutTrace compiles an emulator that records no events.
func (s *session) buildWithoutTrace() string {
	sources := overlay{}
	sources.rewrite("internal/broker/events.go",
		`(?m)^func \(\w+ \*\w+\) (add|note|noteRange|noteSet|noteFiltered|notePublished)\(.*?\) \{`, "$0 if true { return };", 6)
	return s.build("untraced", sources)
}

// buildWithoutContent compiles an emulator that never looks inside a message: it
// has no filters, schemas, encryption, transforms or exports. Their libraries
// are not linked, and a message does not pass the branches that lead to them.
func (s *session) buildWithoutContent() string {
	sources := overlay{}
	for _, name := range []string{"filter", "schema", "keyring", "transform", "bucket", "delivery/export", "delivery/table"} {
		sources.hollow("internal/" + name)
	}
	sources.rewrite("internal/broker/publish.go", `gate\.admit\(.*\)`, "true, error(nil)", 1)
	sources.rewrite("internal/broker/backlog.go", `s\.filter == nil`, "true", 2)
	sources.rewrite("internal/broker/keys.go", `paused\(\) error \{`, "$0 if true { return nil };", 1)
	sources.rewrite("internal/broker/fill.go", `len\(taken\.settings\.Transforms\) > 0`, "false", 1)
	for path, count := range map[string]int{"internal/store/chunk.go": 1, "internal/store/log.go": 2} {
		sources.rewrite(path, `aead == nil`, "true", count)
	}
	sources.rewrite("internal/store/chunk.go", `keyName != ""`, "false", 1)
	sources.rewrite("internal/store/log.go", `aead != nil`, "false", 1)
	sources.rewrite("internal/store/log.go", `chunk\.KeyName\(\)`, `""`, 1)

	binary := s.build("contentless", sources)
	for _, library := range []string{"avro", "protocompile", "jsonschema", "goja", "sqlite", "minio-go"} {
		if !links(s.emulator, library) || links(binary, library) {
			panic(library + " must be in the emulator, and not in the build without content features")
		}
	}
	return binary
}

func links(binary, library string) bool {
	return slices.ContainsFunc(must(buildinfo.ReadFile(binary)).Deps, func(module *debug.Module) bool {
		return strings.Contains(module.Path, "/"+library)
	})
}
