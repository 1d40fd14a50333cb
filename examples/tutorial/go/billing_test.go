//go:build integration

package main

import (
	"errors"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

func TestMain(m *testing.M) { emulatortest.Main(m, "terraform") }

// placeOrder places an order with a bank that declines its first few charges. The channel gets each attempt.
func placeOrder(t *testing.T, project *emulatortest.Project, declines int) <-chan string {
	t.Setenv("PUBSUB_EMULATOR_HOST", project.HostPort)
	client, err := pubsub.NewClient(t.Context(), project.ID)
	if err == nil {
		err = place(t.Context(), client, "order-1")
	}
	if err != nil {
		t.Fatal(err)
	}
	attempts, stopped := make(chan string, 10), make(chan error)
	go func() {
		stopped <- bill(t.Context(), client, func(order string) error {
			attempts <- order
			declines--
			if declines >= 0 {
				return errors.New("declined")
			}
			return nil
		})
	}()
	t.Cleanup(func() {
		if err := errors.Join(<-stopped, client.Close()); err != nil {
			t.Error(err)
		}
	})
	return attempts
}

func TestADeclinedChargeIsRetriedAfter10Minutes(t *testing.T) {
	project := emulatortest.NewProject(t, emulatortest.From("local"))
	<-placeOrder(t, project, 1)
	project.Wait(emulatortest.Idle) // The emulator has the nack.
	project.Advance(10 * time.Minute)
	project.Wait(emulatortest.Drained) // The second attempt was acked.
	if letters := project.Published("failed-orders"); len(letters) != 0 {
		t.Errorf("the dead letters are %v", letters)
	}
}

func TestAnOrderThatFailsThreeTimesBecomesADeadLetter(t *testing.T) {
	project := emulatortest.NewProject(t, emulatortest.From("local"))
	attempts := placeOrder(t, project, 3)
	for range 3 {
		<-attempts
		project.Wait(emulatortest.Idle)
		project.Advance(10 * time.Minute)
	}
	if letters := project.Published("failed-orders"); len(letters) != 1 || string(letters[0].Data) != "order-1" {
		t.Errorf("the dead letters are %v", letters)
	}
}
