package spec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"
)

// Limits and defaults of a topic.
const (
	MinRetention          = 10 * time.Minute
	MaxTopicRetention     = 31 * Day
	DefaultTopicRetention = 7 * Day
	MaxDescriptionLength  = 1000
	MaxLabels             = 64
	MaxLabelLength        = 63
	MinMessageBytesLimit  = 1
)

// Metadata is what every resource carries beside its settings.
type Metadata struct {
	Name   Name              `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	// Creator says what made the resource, such as CreatorTerraform.
	Creator string `json:"creator,omitempty"`
	// Notes keeps what one protocol must hand back but that changes no
	// behaviour, such as an IAM policy. Keys start with the protocol's name.
	Notes map[string]string `json:"notes,omitempty"`
	// CreatedAt and UpdatedAt are set by the broker.
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// The creators of resources.
const (
	CreatorTerraform = "terraform"
	CreatorNative    = "native-api"
	CreatorConsole   = "console"
	CreatorSeed      = "seed"
	CreatorGoogle    = "google-api"
	CreatorSMQ       = "smq-api"
	CreatorRocketMQ  = "rocketmq-api"
	CreatorTrigger   = "trigger"
)

// NoteProvider is set on what this project's provider created through Google's API.
const NoteProvider = "google.created_by_provider"

// Clone returns a copy that shares nothing with m.
func (m Metadata) Clone() Metadata {
	m.Labels = maps.Clone(m.Labels)
	m.Notes = maps.Clone(m.Notes)
	return m
}

// SetNote stores a note, or removes it when value is empty.
func (m *Metadata) SetNote(key, value string) {
	if value == "" {
		delete(m.Notes, key)
		return
	}
	if m.Notes == nil {
		m.Notes = map[string]string{}
	}
	m.Notes[key] = value
}

// Topic is a topic's settings.
type Topic struct {
	Metadata
	Description string `json:"description,omitempty"`
	// Retention is how far back a rewind reaches. At zero the topic keeps only
	// what its subscriptions and snapshots need.
	Retention time.Duration `json:"retention,omitempty"`
	// MaxMessageBytes bounds a message's data. At zero only the request's limit
	// applies.
	MaxMessageBytes int `json:"max_message_bytes,omitempty"`
	// Logging writes each publish and push attempt to the topic log.
	Logging bool `json:"logging,omitempty"`
	// KMSKeyName names the key that encrypts later messages at rest.
	KMSKeyName string         `json:"kms_key_name,omitempty"`
	Schema     *SchemaSetting `json:"schema,omitempty"`
	Transforms []Transform    `json:"transforms,omitempty"`
}

// Clone returns a copy that shares nothing with t.
func (t Topic) Clone() Topic {
	t.Metadata = t.Metadata.Clone()
	t.Schema = clonePointer(t.Schema)
	t.Transforms = slices.Clone(t.Transforms)
	return t
}

// Validate applies the rules that every protocol shares.
func (t Topic) Validate() error {
	return cmp.Or(
		t.Name.Validate(),
		CheckDescription(t.Description),
		unlessZero(t.Retention, CheckTopicRetention),
		unlessZero(t.MaxMessageBytes, CheckMaxMessageBytes),
		unlessZero(t.KMSKeyName, CheckKMSKeyName),
		unlessZero(t.Schema, (*SchemaSetting).validate),
		CheckTransforms(t.Transforms),
	)
}

// CheckTopicRetention checks the range of a topic's retention.
func CheckTopicRetention(retention time.Duration) error {
	return CheckDuration("message_retention_duration", retention, MinRetention, MaxTopicRetention)
}

// CheckMaxMessageBytes checks the range of a topic's largest message.
func CheckMaxMessageBytes(size int) error {
	return CheckRange("max_message_bytes", size, MinMessageBytesLimit, MaxPublishBytes)
}

// CheckDescription checks the length of a description.
func CheckDescription(description string) error {
	if length := utf8.RuneCountInString(description); length > MaxDescriptionLength {
		return Invalid("description", "is %d characters; it must be at most %d", length, MaxDescriptionLength)
	}
	return nil
}

var (
	keyNamePattern    = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9\-_.:]*(/[A-Za-z0-9_][A-Za-z0-9\-_.:]*)*$`)
	labelKeyPattern   = regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]*$`)
	labelValuePattern = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]*$`)
)

// CheckKMSKeyName accepts a plain name or a Cloud KMS path.
func CheckKMSKeyName(name string) error {
	if !fits(keyNamePattern, name, 1, 1024) {
		return Invalid("kms_key_name", "is %.300q; it must be at most 1,024 characters: a name of letters, digits and - _ . : "+
			"or a path such as projects/P/locations/L/keyRings/R/cryptoKeys/K", name)
	}
	return nil
}

// CheckLabels applies the rules for labels on the native API and on Google's.
func CheckLabels(labels map[string]string) error {
	if len(labels) > MaxLabels {
		return Invalid("labels", "holds %d entries; it may hold at most %d", len(labels), MaxLabels)
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !fits(labelKeyPattern, key, 1, MaxLabelLength) {
			return Invalid("labels", "has the key %.100q; "+
				"a key must be 1 to %d lower-case letters, digits, _ and -, and start with a letter", key, MaxLabelLength)
		}
		if !fits(labelValuePattern, labels[key], 0, MaxLabelLength) {
			return Invalid("labels", "has %.100q under %q; a value must be at most %d lower-case letters, digits, _ and -",
				labels[key], key, MaxLabelLength)
		}
	}
	return nil
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
