// Package imagetest runs the container image from the archive that is shipped. "make check-image"
// runs it under internal/dev/scripts/with-podman.
package imagetest

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"cloud.google.com/go/pubsub/v2"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/stretchr/testify/require"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/dev/loopback"
)

const (
	image        = "pubsub-emulator"
	topic        = "projects/shop/topics/orders"
	subscription = "projects/shop/subscriptions/worker"
)

func TestMain(m *testing.M) {
	loopback.Confine()
	archive := flag.String("archive", "", "the image's archive")
	flag.Parse()
	if *archive == "" {
		log.Fatal(`-archive is missing: run these tests with "make check-image"`)
	}
	output, err := exec.Command("podman", "load", "--input", *archive).CombinedOutput()
	if err != nil {
		log.Fatalf("podman load: %v\n%s", err, output)
	}
	os.Exit(m.Run())
}

// podman returns the standard output of a command that must succeed.
func podman(t *testing.T, arguments ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.Command("podman", arguments...)
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s%s", command, output, &complaints)
	return strings.TrimSpace(string(output))
}

// start runs a container with no capabilities, as the Compose example does, and returns its ID.
func start(t *testing.T, arguments ...string) string {
	t.Helper()
	id := podman(t, append([]string{"run", "--detach", "--cap-drop=ALL"}, arguments...)...)
	t.Cleanup(func() {
		if t.Failed() {
			output, _ := exec.Command("podman", "logs", id).CombinedOutput()
			t.Logf("the container's log:\n%s", output)
		}
		podman(t, "rm", "--force", "--volumes", "--time=0", id)
	})
	return id
}

// await returns once the emulator answers on a port of its container.
func await(t *testing.T, id, port string) {
	t.Helper()
	podman(t, "exec", id, "pubsub-emulator", "health", "--wait=1m", "--endpoint=http://127.0.0.1:"+port)
}

// connect gives Google's client for an emulator at HOST:PORT.
func connect(t *testing.T, address string) *pubsub.Client {
	t.Helper()
	t.Setenv("PUBSUB_EMULATOR_HOST", address)
	client, err := pubsub.NewClient(t.Context(), "shop")
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// publish creates the topic and the subscription, and publishes one message.
func publish(t *testing.T, client *pubsub.Client, text string) {
	t.Helper()
	_, err := client.TopicAdminClient.CreateTopic(t.Context(), &pubsubpb.Topic{Name: topic})
	require.NoError(t, err)
	_, err = client.SubscriptionAdminClient.CreateSubscription(t.Context(), &pubsubpb.Subscription{Name: subscription, Topic: topic})
	require.NoError(t, err)
	publisher := client.Publisher(topic)
	defer publisher.Stop()
	_, err = publisher.Publish(t.Context(), &pubsub.Message{Data: []byte(text)}).Get(t.Context())
	require.NoError(t, err)
}

// receive returns the text of the subscription's one message.
func receive(t *testing.T, client *pubsub.Client) string {
	t.Helper()
	reply, err := client.SubscriptionAdminClient.Pull(t.Context(), &pubsubpb.PullRequest{Subscription: subscription, MaxMessages: 10})
	require.NoError(t, err)
	require.Len(t, reply.ReceivedMessages, 1)
	return string(reply.ReceivedMessages[0].Message.Data)
}
