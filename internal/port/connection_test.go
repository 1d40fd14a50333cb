package port

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/protobytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
)

// piped is a server whose connections are pipes, for the fake time of a bubble.
type piped struct {
	*Server
	listener *inbox
}

func newPiped(payloads *budget.Budget) piped {
	address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
	return piped{NewServer(Options{Address: address, Payloads: payloads, Log: slog.New(slog.DiscardHandler)}), newInbox(address)}
}

func (p piped) dial(context.Context, string) (net.Conn, error) {
	client, served := net.Pipe()
	p.listener.connections <- served
	return client, nil
}

// wholeShare is more than any share of the budget.
const wholeShare = 1 << 30

// withQueuedReply runs a test beside a gRPC call whose large reply has been sent, and not read.
func withQueuedReply(t *testing.T, payloads *budget.Budget, test func(grpc.ClientStream)) {
	server := newPiped(payloads)
	send := func(_ any, stream grpc.ServerStream) error {
		reservation := payloads.Outgoing(stream.Context(), nil, wholeShare)
		defer reservation.Release()
		return stream.SendMsg(protobytes.Reserved(wrapperspb.Bytes(make([]byte, 1<<20)), reservation))
	}
	description := grpc.StreamDesc{StreamName: "Send", Handler: send, ServerStreams: true}
	server.GRPC.RegisterService(&grpc.ServiceDesc{ServiceName: "test", Streams: []grpc.StreamDesc{description}}, nil)
	server.Serve(server.listener, http.NotFoundHandler())
	defer server.Close()
	conn, err := grpc.NewClient("passthrough:///pipe", grpc.WithContextDialer(server.dial),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	stream, err := conn.NewStream(t.Context(), &description, "/test/Send")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	test(stream)
}

func TestAReplyKeepsItsRoomUntilTheClientReadsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		payloads := budget.New(0)
		withQueuedReply(t, payloads, func(stream grpc.ClientStream) {
			if _, room := payloads.TryOutgoing(t.Context(), wholeShare); room {
				t.Error("the room came back when the handler returned")
			}
			var reply wrapperspb.BytesValue
			if err := stream.RecvMsg(&reply); err != nil || len(reply.GetValue()) != 1<<20 {
				t.Fatalf("got %d bytes and the error %v", len(reply.GetValue()), err)
			}
			synctest.Wait()
			if _, room := payloads.TryOutgoing(t.Context(), wholeShare); !room {
				t.Error("the room did not come back")
			}
		})
	})
}

// withoutRoomToStall returns a budget in which stalled clients hold all that they may.
func withoutRoomToStall(t *testing.T) *budget.Budget {
	payloads := budget.New(0)
	for range 3 {
		payloads.Outgoing(t.Context(), nil, wholeShare)
	}
	return payloads
}

func TestAStalledClientInTheWayIsDisconnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		payloads := withoutRoomToStall(t)
		withQueuedReply(t, payloads, func(stream grpc.ClientStream) {
			time.Sleep(time.Minute)
			payloads.Outgoing(t.Context(), nil, wholeShare).Release()
			if err := stream.RecvMsg(&emptypb.Empty{}); status.Code(err) != codes.Unavailable {
				t.Errorf("the gRPC client got %v", err)
			}
		})
	})
	synctest.Test(t, func(t *testing.T) {
		payloads := withoutRoomToStall(t)
		server := newPiped(payloads)
		server.Serve(server.listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			payloads.Reply(r.Context(), wholeShare)
			_, _ = w.Write(make([]byte, 1<<20))
		}))
		defer server.Close()
		client, _ := server.dial(t.Context(), "")
		fmt.Fprint(client, "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
		time.Sleep(time.Minute)
		payloads.Outgoing(t.Context(), nil, wholeShare).Release()
		if got, _ := io.ReadAll(client); len(got) != 0 {
			t.Errorf("the HTTP client got %d bytes", len(got))
		}
	})
}

func TestAStopEndsARequestThatHasNotReadItsBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newPiped(budget.New(0))
		server.Serve(server.listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		client, _ := server.dial(t.Context(), "")
		fmt.Fprint(client, "POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 1\r\n\r\nx")
		synctest.Wait()
		began := time.Now()
		if err := server.Close(); err != nil || time.Since(began) != drainTimeout {
			t.Errorf("the stop took %s and returned %v", time.Since(began), err)
		}
	})
}

func TestBurstsOfAnySizeAreReadWhole(t *testing.T) {
	client, served := net.Pipe()
	var bursts [][]byte
	for _, size := range []int{1, idleBufferBytes, 9, idleBufferBytes + 1, idleBufferBytes + readBuffer, 3 * readBuffer, 5} {
		burst := make([]byte, size)
		rand.Read(burst)
		bursts = append(bursts, burst)
	}
	go func() {
		defer client.Close()
		for _, burst := range bursts {
			_, _ = client.Write(burst)
		}
	}()
	conn := &grpcConn{Conn: served}
	if err := iotest.TestReader(conn, bytes.Join(bursts, nil)); err != nil {
		t.Errorf("%.200v", err)
	}
	if conn.burst != nil {
		t.Error("the large buffer was kept after the burst")
	}
}
