package imagetest

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/testcontainers/testcontainers-go"
	tcpubsub "github.com/testcontainers/testcontainers-go/modules/gcloud/pubsub"
)

func TestGoModule(t *testing.T) {
	container, err := tcpubsub.Run(t.Context(), image)
	testcontainers.CleanupContainer(t, container)
	require.NoError(t, err)

	client := connect(t, container.URI())
	publish(t, client, "order 1")
	require.Equal(t, "order 1", receive(t, client))
}

func TestNodeModule(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "node", "--test-reporter=tap", "testcontainers.js").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "# pass 1\n")
}
