//go:build integration

package orders_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
	orders "github.com/terraformproviderpubsub/terraform-provider-pubsub/examples/order-service/go"
)

// backoff is that of the subscription "billing".
const backoff = 10 * time.Minute

func TestMain(m *testing.M) {
	emulatortest.Main(m, "../terraform", func(options *emulator.Options) { options.EnforceIAM = true })
}

// shop is one test's copy of the project that Terraform declares.
type shop struct {
	*emulatortest.Project
	t      *testing.T
	client *pubsub.Client
	// charges gets the order of each attempt to charge.
	charges chan string
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	project := emulatortest.NewProject(t, emulatortest.From("shop"))
	// Parallel tests cannot set PUBSUB_EMULATOR_HOST, so the client is given its connection.
	conn, err := grpc.NewClient(project.HostPort, grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(t, err)
	client, err := pubsub.NewClient(t.Context(), project.ID, option.WithGRPCConn(conn))
	check(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return &shop{Project: project, t: t, client: client, charges: make(chan string, 100)}
}

// serve runs the service until the test ends. Its first few charges are declined.
func (s *shop) serve(declines int) *orders.Service {
	service := orders.New(func(order string) error {
		s.charges <- order
		declines--
		if declines >= 0 {
			return errors.New("declined")
		}
		return nil
	})
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- service.Run(ctx, s.client.Subscriber("billing")) }()
	s.t.Cleanup(func() { stop(); check(s.t, <-stopped) })
	return service
}

func (s *shop) publish(events ...orders.Event) {
	s.t.Helper()
	publisher := s.client.Publisher("orders")
	defer publisher.Stop()
	check(s.t, orders.Publish(s.t.Context(), publisher, events...))
}

func placed(order string) orders.Event {
	return orders.Event{Order: order, Version: 1, Status: "placed"}
}
func shipped(order string) orders.Event {
	return orders.Event{Order: order, Version: 2, Status: "shipped"}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
