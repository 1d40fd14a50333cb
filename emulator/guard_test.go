package emulator_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

func TestForeignHostIsRefused(t *testing.T) {
	server := emulatortest.Start(t, func(o *emulator.Options) { o.PublicURL = "http://pubsub.test:8085" })
	for host, want := range map[string]int{
		"127.0.0.1:1": 200, "[::1]:8085": 200, "192.0.2.7": 200, "LOCALHOST": 200, "a.b.localhost:80": 200, "localhost.": 200,
		"host.docker.internal:8085": 200, "pubsub.test": 200,
		"example.test": 403, "localhost.example.test": 403, "notlocalhost": 403, "127.0.0.1.example.test:8085": 403,
	} {
		for _, path := range []string{"/emulator/clock", "/v1/projects/p/topics", "/topics", "/metrics"} {
			if got, _ := send(t, http.MethodGet, server.URL()+path, "", "Host", host); got != want {
				t.Errorf("%s with the Host %s got %d, want %d", path, host, got, want)
			}
		}
	}
}

func TestPageOnAnotherOriginChangesNothing(t *testing.T) {
	server := emulatortest.Start(t)
	const topic = "/v1/projects/p/topics/topic"
	send(t, http.MethodPut, server.URL()+topic, "{}")
	for _, headers := range [][]string{{"Origin", "http://example.test"}, {"Origin", "null"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}} {
		if got, _ := send(t, http.MethodPost, server.URL()+"/emulator/reset", `{"project":"p"}`, headers...); got != http.StatusForbidden {
			t.Errorf("a reset with %v got %d", headers, got)
		}
	}
	if got, _ := send(t, http.MethodGet, server.URL()+topic, ""); got != http.StatusOK {
		t.Errorf("the topic now answers %d", got)
	}
	if got, _ := send(t, http.MethodPost, server.URL()+"/emulator/reset", `{"project":"p"}`, "Origin", server.URL()); got != http.StatusOK {
		t.Errorf("a reset from the emulator's own page got %d", got)
	}
}

func withCredential(o *emulator.Options) { o.Credential = "id:s3cret:with:colons" }

// SMQ and RocketMQ sign their requests, and are tested with their routes.
func TestCredentialGuardsHTTP(t *testing.T) {
	server := emulatortest.Start(t, withCredential)
	ways := func(secret string) [][]string {
		return [][]string{
			{"Credential-ID", "id", "Credential-Secret", secret},
			{"Authorization", "Bearer id:" + secret},
			{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("id:"+secret))},
		}
	}
	for _, route := range []struct {
		method, path, body, accept string
		refusal                    int
	}{
		{"GET", "/v1/domains/d/projects/p/topics", "", "", 403},
		{"GET", "/v1/projects/p/topics", "", "", 403},
		{"GET", "/emulator/clock", "", "", 403},
		{"POST", "/emulator/clock/advance", `{"by":"1s"}`, "", 403},
		{"POST", "/emulator/reset", `{"project":"p"}`, "", 403},
		{"GET", "/emulator/keys", "", "", 403},
		{"GET", "/metrics", "", "", 403},
		{"GET", "/", "", "text/html", 401},
		{"GET", "/console/projects/p/topics", "", "text/html", 401},
	} {
		call := func(headers []string) (int, string) {
			return send(t, route.method, server.URL()+route.path, route.body, append(headers, "Accept", route.accept)...)
		}
		for _, headers := range append(ways("s3cret"), nil) {
			if got, body := call(headers); got != route.refusal || strings.Contains(body, "s3cret") {
				t.Errorf("%s with %v got %d %s", route.path, headers, got, body)
			}
		}
		for _, headers := range ways("s3cret:with:colons") {
			if got, body := call(headers); got >= http.StatusBadRequest {
				t.Errorf("%s with %v got %d %s", route.path, headers, got, body)
			}
		}
	}
	for _, path := range []string{"/", "/healthz", "/emulator/jwks.json", "/emulator/certs.json"} {
		if got, _ := send(t, http.MethodGet, server.URL()+path, ""); got != http.StatusOK {
			t.Errorf("%s got %d without a credential", path, got)
		}
	}
}

func TestCredentialGuardsGRPC(t *testing.T) {
	conn := dial(t, emulatortest.Start(t, withCredential), insecure.NewCredentials())
	for token, want := range map[string]codes.Code{"": codes.PermissionDenied, "id:wrong": codes.PermissionDenied, "id:s3cret:with:colons": codes.NotFound} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
		client := pubsubpb.NewSubscriberClient(conn)
		const subscription = "projects/p/subscriptions/absent"
		_, unary := client.GetSubscription(ctx, &pubsubpb.GetSubscriptionRequest{Subscription: subscription})
		stream, err := client.StreamingPull(ctx)
		check(t, err)
		_ = stream.Send(&pubsubpb.StreamingPullRequest{Subscription: subscription, StreamAckDeadlineSeconds: 10})
		if _, streamed := stream.Recv(); status.Code(unary) != want || status.Code(streamed) != want {
			t.Errorf("the token %q got %v and %v, want %v", token, unary, streamed, want)
		}
	}
	_, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	check(t, err)
}
