package plain

import (
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

// Payload shows a message's data: decoded by its schema, as text, or else in hex.
func Payload(message wire.Message) string {
	switch {
	case message.Decoded != nil:
		return string(message.Decoded)
	case !utf8.Valid(message.Data):
		return "hex:" + hex.EncodeToString(message.Data)
	}
	return string(message.Data)
}

// Properties lists all that a message carries beside its data.
func Properties(message wire.Message) string {
	var properties []string
	if message.Tag != "" {
		properties = append(properties, "tag:"+message.Tag)
	}
	if message.OrderingKey != "" {
		properties = append(properties, "key:"+message.OrderingKey)
	}
	for _, key := range slices.Sorted(maps.Keys(message.Attributes)) {
		properties = append(properties, key+"="+message.Attributes[key])
	}
	return strings.Join(properties, " ")
}

// Time shows a time in UTC, or nothing for the zero time.
func Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}
