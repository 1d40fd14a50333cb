package spec

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Limits on what is published through the native API and Google's.
const (
	MaxPublishMessages     = 1000
	MaxPublishBytes        = 10_000_000
	MaxAttributes          = 100
	MaxAttributeKeyBytes   = 256
	MaxAttributeValueBytes = 1024
	MaxOrderingKeyBytes    = 1024
	MaxTagLength           = 128
)

// TagAttribute carries a message's tag over protocols that have no tags, and
// names the tag in filters.
const TagAttribute = "TAGS"

// Message is one published message. The broker may share a message among
// receivers, so they must not change it.
type Message struct {
	// ID and PublishTime are set by the broker. The id is decimal and unique in
	// the data folder.
	ID          string
	PublishTime time.Time

	Data        []byte
	Attributes  map[string]string
	Tag         string
	OrderingKey string
	// DeliverAt, unless zero, holds the message back until that instant.
	DeliverAt time.Time
	// Alias is an id that the publisher chose, where its protocol has one.
	Alias string
	// Envelope keeps what else the publisher's protocol needs to hand the
	// message back whole. The broker stores it and never reads it.
	Envelope map[string]string
	// Lineage is nil unless the message is a dead letter, or was redriven.
	Lineage *Lineage
}

// GooglePublishTime is PublishTime in whole milliseconds, as Google keeps it.
func (m *Message) GooglePublishTime() time.Time { return m.PublishTime.Truncate(time.Millisecond) }

// Size is the number of bytes that count towards size limits.
func (m *Message) Size() int {
	size := len(m.Data) + len(m.Tag) + len(m.OrderingKey)
	for key, value := range m.Attributes {
		size += len(key) + len(value)
	}
	return size
}

// AttributesWithTag returns the attributes, with the tag, if any, under
// TagAttribute. The caller must not change the result.
func (m *Message) AttributesWithTag() map[string]string {
	if m.Tag == "" {
		return m.Attributes
	}
	all := make(map[string]string, len(m.Attributes)+1)
	maps.Copy(all, m.Attributes)
	all[TagAttribute] = m.Tag
	return all
}

// CheckPublish applies the limits of one publish request on the native API and
// on Google's.
func CheckPublish(messages []Message) error {
	if err := CheckMessageCount(len(messages)); err != nil {
		return err
	}
	total := 0
	for i := range messages {
		if err := CheckMessage(&messages[i]); err != nil {
			return Within(MessageField(i), err)
		}
		total += messages[i].Size()
	}
	if total > MaxPublishBytes {
		return Invalid("messages", "holds %d bytes; a request may hold at most %d (10 MB)", total, MaxPublishBytes)
	}
	return nil
}

// CheckMessageCount checks how many messages one publish request may carry.
func CheckMessageCount(count int) error {
	if count < 1 || count > MaxPublishMessages {
		return Invalid("messages", "holds %d messages; it must hold between 1 and %d", count, MaxPublishMessages)
	}
	return nil
}

// MessageField names the i-th message of a publish request.
func MessageField(i int) string { return fmt.Sprintf("messages[%d]", i) }

// CheckMessage applies the limits of one message on the native API and on
// Google's.
func CheckMessage(m *Message) error {
	if len(m.Data) == 0 && len(m.Attributes) == 0 {
		return Invalid("data", "is empty; a message needs data or at least one attribute")
	}
	return cmp.Or(CheckOrderingKey(m.OrderingKey), checkAttributes(m.Attributes), CheckTag(m.Tag), m.CheckTagAttribute())
}

// CheckOrderingKey applies the limit on an ordering key's length.
func CheckOrderingKey(key string) error {
	if len(key) > MaxOrderingKeyBytes {
		return Invalid("ordering_key", "is %d bytes; it must be at most %d", len(key), MaxOrderingKeyBytes)
	}
	return nil
}

// CheckTagAttribute refuses an attribute that the tag would hide on the protocols
// that have no tags.
func (m *Message) CheckTagAttribute() error {
	if value, set := m.Attributes[TagAttribute]; set && m.Tag != "" && value != m.Tag {
		return Invalid("attributes", "has %.200q under %s, which stands for the tag, but the tag is %.200q; remove one",
			value, TagAttribute, m.Tag)
	}
	return nil
}

func checkAttributes(attributes map[string]string) error {
	if len(attributes) > MaxAttributes {
		return Invalid("attributes", "holds %d entries; it may hold at most %d", len(attributes), MaxAttributes)
	}
	for key, value := range attributes {
		switch {
		case key == "" || len(key) > MaxAttributeKeyBytes:
			return Invalid("attributes", "has a key of %d bytes; a key must be between 1 and %d", len(key), MaxAttributeKeyBytes)
		case len(value) > MaxAttributeValueBytes:
			return Invalid("attributes", "has %d bytes under %q; a value must be at most %d", len(value), key, MaxAttributeValueBytes)
		case HasReservedPrefix(key) && !strings.HasPrefix(key, "googclient_"):
			// Google's own libraries keep tracing data under googclient_.
			return Invalid("attributes", "has the key %q; a key must not start with \"goog\"", key)
		}
	}
	return nil
}

// CheckTag refuses a tag that no tag filter could name. No tag is fine.
func CheckTag(tag string) error {
	if tag == "" {
		return nil
	}
	if utf8.RuneCountInString(tag) > MaxTagLength || strings.TrimSpace(tag) == "" ||
		strings.Contains(tag, "|") || strings.ContainsFunc(tag, unicode.IsControl) {
		return Invalid("tag", "is %.200q; it must be at most %d characters, not blank, and free of | and control characters", tag, MaxTagLength)
	}
	return nil
}
