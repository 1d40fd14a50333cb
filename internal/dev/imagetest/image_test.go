package imagetest

import (
	"crypto/x509"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRunsAsAUserWhoOwnsOnlyTheData(t *testing.T) {
	id := start(t, image)
	await(t, id, "8085")
	status := podman(t, "exec", id, "cat", "/proc/1/status")
	require.Contains(t, status, "Name:\tpubsub-emulator\n")
	require.Contains(t, status, "Uid:\t65532\t65532\t65532\t65532\n")
	require.Contains(t, status, "Gid:\t65532\t65532\t65532\t65532\n")
	require.Equal(t, "/data", podman(t, "exec", id, "find", "/", "-xdev", "-user", "65532", "-prune"))
}

func TestHoldsCertificatesAndLicences(t *testing.T) {
	read := func(path string) string { return podman(t, "run", "--rm", image, "/bin/cat", path) }
	bundle := read("/etc/ssl/certs/ca-certificates.crt")
	require.True(t, x509.NewCertPool().AppendCertsFromPEM([]byte(bundle)))
	require.Greater(t, strings.Count(bundle, "\n-----BEGIN CERTIFICATE-----\n"), 100)
	require.Contains(t, read("/usr/share/doc/busybox/copyright"), "GPL-2")
	require.Contains(t, read("/usr/share/common-licenses/GPL-2"), "GNU GENERAL PUBLIC LICENSE")
}

// Podman needs systemd to run a health check on a timer, so these tests ask for each run.
func TestHealthCheckPasses(t *testing.T) {
	for name, test := range map[string]struct {
		port      string
		arguments []string
	}{
		"by default":            {"8085", []string{image}},
		"on another port":       {"9000", []string{"--env=PUBSUB_EMULATOR_HOST_PORT=0.0.0.0:9000", image}},
		"with a credential":     {"8085", []string{"--env=PUBSUB_EMULATOR_CREDENTIAL=id:secret", image}},
		"with a read-only root": {"8085", []string{"--read-only", "--read-only-tmpfs=false", image}},
	} {
		t.Run(name, func(t *testing.T) {
			id := start(t, test.arguments...)
			await(t, id, test.port)
			podman(t, "healthcheck", "run", id)
			require.Equal(t, "healthy", podman(t, "inspect", "--format={{.State.Health.Status}}", id))
		})
	}
}

func TestHealthCheckFailsWithNoEmulator(t *testing.T) {
	id := start(t, image, "/bin/sleep", "600")
	require.Error(t, exec.Command("podman", "healthcheck", "run", id).Run())
	require.Contains(t, podman(t, "inspect", "--format={{json .State.Health.Log}}", id), "127.0.0.1:8085")
}

func TestVolumeKeepsAMessage(t *testing.T) {
	address := func(t *testing.T, id string) string {
		await(t, id, "8085")
		return podman(t, "port", id, "8085")
	}
	for _, signal := range []string{"TERM", "KILL"} {
		t.Run("in a new container after "+signal, func(t *testing.T) {
			arguments := []string{"--publish=127.0.0.1::8085", "--volume=data-" + signal + ":/data", image}
			first := start(t, arguments...)
			publish(t, connect(t, address(t, first)), "order 1")
			podman(t, "kill", "--signal", signal, first)
			podman(t, "wait", first)

			second := start(t, arguments...)
			require.Equal(t, "order 1", receive(t, connect(t, address(t, second))))
		})
	}
	t.Run("across a restart, with no volume named", func(t *testing.T) {
		id := start(t, "--publish=127.0.0.1::8085", image)
		require.Equal(t, "volume /data", podman(t, "inspect", "--format={{range .Mounts}}{{.Type}} {{.Destination}}{{end}}", id))
		publish(t, connect(t, address(t, id)), "order 1")
		podman(t, "restart", id)
		require.Equal(t, "order 1", receive(t, connect(t, address(t, id))))
	})
}

// A shell that kept the signal from the emulator would be killed at the end of the wait, with code 137.
func TestSIGTERMStopsItCleanly(t *testing.T) {
	for name, arguments := range map[string][]string{
		"serve":             {image},
		"gcloud":            {image, "gcloud", "beta", "emulators", "pubsub", "start"},
		"gcloud in a shell": {image, "/bin/sh", "-c", "gcloud beta emulators pubsub start"},
	} {
		t.Run(name, func(t *testing.T) {
			id := start(t, arguments...)
			await(t, id, "8085")
			podman(t, "stop", "--time=30", id)
			require.Equal(t, "0", podman(t, "inspect", "--format={{.State.ExitCode}}", id))
		})
	}
}
