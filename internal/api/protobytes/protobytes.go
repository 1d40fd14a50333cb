// Package protobytes limits a gRPC request before it is decoded. A size limit is enough
// for a request without a payload. The others may be 10 MB, so their values are counted:
// decoding 9 MB of empty messages allocates 700 MB. The package also keeps an encoded reply
// within the budget for payloads.
package protobytes

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxPlainBytes bounds a request that carries no payload. It is Google's limit
// for acks, and leaves room for the largest schema.
const maxPlainBytes = 512 << 10

// maxValues bounds a larger request. It leaves room for 1,000 RocketMQ messages,
// each with 128 properties and 100 keys.
const maxValues = 250_000

// Check refuses a publish of too many messages or attributes, and a large request
// that has no field for a payload.
func Check(request protoreflect.MessageDescriptor, encoded []byte) error {
	fields := request.Fields()
	if messages := fields.ByName("messages"); messages != nil {
		if count := countField(encoded, messages.Number()); count > spec.MaxPublishMessages {
			return spec.CheckMessageCount(count)
		}
	} else if len(encoded) > maxPlainBytes && fields.ByName("message") == nil {
		return spec.Errorf(spec.InvalidArgument, "the %s is %d bytes; it must be at most %d", request.Name(), len(encoded), maxPlainBytes)
	}
	if len(encoded) > maxPlainBytes && countValues(request, encoded) > maxValues {
		return spec.Errorf(spec.InvalidArgument, "the %s holds more than %d fields, items and attributes; send fewer at a time",
			request.Name(), maxValues)
	}
	return nil
}

// countValues counts fields at every depth, as far as the bytes are well formed. A
// map's entry is one value.
func countValues(message protoreflect.MessageDescriptor, encoded []byte) (count int) {
	for count <= maxValues {
		number, wireType, size := protowire.ConsumeField(encoded)
		if size < 0 {
			break
		}
		field := message.Fields().ByNumber(number)
		holdsMessage := field != nil && field.Message() != nil && !field.IsMap()
		if holdsMessage && wireType == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(encoded)
			inner, _ := protowire.ConsumeBytes(encoded[tagSize:])
			count += countValues(field.Message(), inner)
		}
		encoded = encoded[size:]
		count++
	}
	return count
}

// countField counts how often a field occurs, as far as the bytes are well formed.
func countField(encoded []byte, field protowire.Number) (count int) {
	for {
		number, _, size := protowire.ConsumeField(encoded)
		if size < 0 {
			return count
		}
		encoded = encoded[size:]
		if number == field {
			count++
		}
	}
}
