package protobytes

import (
	"runtime"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
)

// Reserved returns a reply, to be sent once, whose reservation lasts until gRPC has written it.
// A send only queues the bytes, which stay in memory for as long as the client does not read.
func Reserved(reply proto.Message, reservation *budget.Reservation) proto.Message {
	if reservation == nil {
		return reply
	}
	return &reservedReply{reply, reservation}
}

type reservedReply struct {
	proto.Message
	reservation *budget.Reservation
}

// KeepReservations is the option that a server needs for Reserved to have an effect.
func KeepReservations() grpc.ServerOption {
	return grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(protocodec.Name)})
}

type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(value any) (mem.BufferSlice, error) {
	reply, isReserved := value.(*reservedReply)
	if !isReserved {
		return c.CodecV2.Marshal(value)
	}
	encoded, err := c.CodecV2.Marshal(reply.Message)
	reply.Message = nil // A send that has to wait would keep the payloads twice.
	// gRPC does not say when it is done with a very small buffer.
	if err != nil || mem.IsBelowBufferPoolingThreshold(encoded.Len()) {
		return encoded, err
	}
	defer encoded.Free()
	queued := &queuedBytes{buffer: encoded.MaterializeToBuffer(mem.DefaultBufferPool()), end: reply.reservation.Extend()}
	// When a connection breaks, gRPC leaves some of its buffers to the collector.
	queued.cleanup = runtime.AddCleanup(queued, func(end func()) { end() }, queued.end)
	return mem.BufferSlice{mem.NewBuffer(new(queued.buffer.ReadOnlyData()), queued)}, nil
}

// queuedBytes stands in for the pool of one buffer, to learn when gRPC gives that back.
type queuedBytes struct {
	mem.NopBufferPool
	buffer  mem.Buffer
	end     func()
	cleanup runtime.Cleanup
}

func (q *queuedBytes) Put(*[]byte) {
	q.cleanup.Stop()
	q.buffer.Free()
	q.end()
}
