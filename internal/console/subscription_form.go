package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxSuggestions bounds the names that an input offers. Any other can be typed.
const maxSuggestions = 200

// draft is a subscription while a form edits it. It has the settings of every
// delivery type, and starts from the stored ones, so that those which have no
// field go back as they came.
type draft struct {
	wire.Subscription
	delivery string
	// The suggestions.
	topics, buckets []string
	// createBucket asks for the export's bucket to be created if it is missing.
	createBucket bool

	console *console
	request request
}

func (c *console) newDraft(r request, s wire.Subscription) *draft {
	s.AckDeadlineSeconds = cmp.Or(s.AckDeadlineSeconds, new(int(spec.DefaultAckDeadline.Seconds())))
	s.Retry, s.Filter, s.BigQuery = cmp.Or(s.Retry, &wire.Retry{}), cmp.Or(s.Filter, &wire.Filter{}), cmp.Or(s.BigQuery, &wire.BigQuery{})
	s.PushConfig = cmp.Or(s.PushConfig, &wire.PushConfig{Format: string(spec.DefaultPushFormat)})
	s.ObjectStorageConfig = cmp.Or(s.ObjectStorageConfig, &wire.ObjectStorageConfig{
		FileFormat: string(spec.DefaultFileFormat), ExportIntervalMinutes: new(int(spec.DefaultBatchDuration.Minutes())), ChannelCount: new(spec.DefaultChannelCount),
	})
	s.PushConfig.OIDC, s.ExpirationPolicy = cmp.Or(s.PushConfig.OIDC, &wire.OIDC{}), cmp.Or(s.ExpirationPolicy, &wire.ExpirationPolicy{})
	return &draft{Subscription: s, delivery: strings.ToLower(cmp.Or(s.SubscriptionType, wire.TypePull)), console: c, request: r}
}

// withSuggestions ignores errors, because a form works without any.
func (d *draft) withSuggestions() *draft {
	topics, _, _ := d.console.Broker.Topics(broker.Query{Project: d.request.project, Limit: maxSuggestions})
	buckets, _ := d.console.Buckets.List(d.request.Context())
	d.topics = slice.Map(topics, func(t broker.TopicInfo) string { return t.Name.ID })
	d.buckets = slice.Map(buckets[:min(len(buckets), maxSuggestions)], func(b bucket.Info) string { return b.Name })
	return d
}

// chosen returns the subscription with only the settings that were chosen.
func (d *draft) chosen() wire.Subscription {
	s := d.Subscription
	if d.delivery != string(spec.TypePush) {
		s.PushConfig = nil
	}
	if d.delivery != string(spec.TypeObjectStorage) {
		s.ObjectStorageConfig = nil
	}
	if d.delivery != string(spec.TypeBigQuery) {
		s.BigQuery = nil
	}
	if s.Retry.Policy == "" {
		s.Retry = nil
	} else if s.Retry.Policy != string(spec.RetryExponential) {
		s.Retry = &wire.Retry{Policy: s.Retry.Policy}
	}
	return s
}

func (d *draft) typeField() *field {
	types := []spec.DeliveryType{spec.TypePull, spec.TypePush, spec.TypeObjectStorage, spec.TypeBigQuery}
	return selectField("type", "Type", &d.delivery, slice.Map(types, func(t spec.DeliveryType) choice { return choice{string(t), typeLabel(t)} })...)
}

func (d *draft) retentionField() *field {
	return durationField("message_retention_duration", "Message retention", &d.MessageRetentionDuration, spec.CheckSubscriptionRetention).
		hint(spec.Describe("%v to %v, and at most the topic's. It can be extended later, but not shortened.", spec.MinRetention, spec.MaxSubscriptionRetention))
}

// deliveryGroups holds the settings that depend on the type.
func (d *draft) deliveryGroups() []group {
	push, export, table := d.PushConfig, d.ObjectStorageConfig, d.BigQuery
	return []group{
		{Legend: "Push", Types: "push", Fields: []*field{
			endpointField(&push.PushEndpoint).placeholder("http://127.0.0.1:9000/hook"),
			selectField("push.format", "Delivery format", &push.Format,
				slice.Map(spec.PushFormats(), func(f spec.PushFormat) choice { return choice{string(f), string(f)} })...).
				hint("wrapped sends JSON with the data and its metadata; unwrapped sends the data alone."),
			checkboxField("push.include_metadata", "Include metadata", &push.IncludeMetadata).hint("As headers, with the unwrapped format."),
			textField("push.oidc.service_account_email", "Token's account", &push.OIDC.ServiceAccountEmail).placeholder("No token").
				checked(optional(func(email string) error { return spec.OIDC{ServiceAccountEmail: email}.Validate() })).
				hint("With an email address here, each push carries a signed bearer token."),
			textField("push.oidc.audience", "Token's audience", &push.OIDC.Audience).placeholder("The endpoint's URL"),
		}},
		{Legend: "Object Storage", Types: "object_storage", Fields: []*field{
			textField("object_storage.bucket", "Bucket", &export.Bucket).naming("buckets", d.buckets).checked(d.checkBucket),
			checkboxField("create_bucket", "Create the bucket", &d.createBucket).asOption().hint("If it does not exist yet."),
			selectField("object_storage.file_format", "File format", &export.FileFormat,
				choice{string(spec.FileText), "Text"}, choice{string(spec.FileAvro), "Avro"}),
			checkboxField("object_storage.write_metadata", "Write metadata", &export.WriteMetadata).hint("With the Avro format."),
			checkboxField("object_storage.use_topic_schema", "Use the topic's schema", &export.UseTopicSchema).hint("With the Avro format."),
			textField("object_storage.file_prefix", "File prefix", &export.FilePrefix).untrimmed().checked(spec.CheckFilePrefix),
			textField("object_storage.file_suffix", "File suffix", &export.FileSuffix).untrimmed().checked(spec.CheckFileSuffix).
				hint(spec.Describe("Both are optional, and hold at most %v bytes together.", spec.MaxFileAffixBytes)),
			numberField("object_storage.max_batch_duration", "Max batch duration", export.ExportIntervalMinutes, checkBatchMinutes).
				hint(spec.Describe("%v to %v minutes.", spec.MinBatchDuration.Minutes(), spec.MaxBatchDuration.Minutes())),
			numberField("object_storage.channel_count", "Export channels", export.ChannelCount, spec.CheckChannelCount).
				hint(spec.Describe("%v to %v.", spec.MinChannelCount, spec.MaxChannelCount)),
		}},
		{Legend: "BigQuery", Types: "bigquery", Fields: []*field{
			textField("bigquery.table", "Table", &table.Table).placeholder("project.dataset.table").checked(checkTable),
			checkboxField("bigquery.write_metadata", "Write metadata", &table.WriteMetadata),
			checkboxField("bigquery.use_topic_schema", "Use the topic's schema", &table.UseTopicSchema),
			checkboxField("bigquery.use_table_schema", "Use the table's schema", &table.UseTableSchema),
			checkboxField("bigquery.drop_unknown_fields", "Drop unknown fields", &table.DropUnknownFields),
		}},
		{Legend: "Acks and retries", Types: "pull push bigquery", Fields: []*field{
			numberField("ack_deadline_seconds", "Ack wait time", d.AckDeadlineSeconds, spec.CheckAckDeadline).
				hint(spec.Describe("%v to %v seconds.", spec.MinAckDeadlineSeconds, spec.MaxAckDeadlineSeconds)),
			numberField("max_delivery_attempts", "Max delivery attempts", &d.MaxDeliveryAttempt, spec.CheckMaxAttempts).placeholder("Unlimited").
				hint(spec.Describe("%v to %v, the first included. Empty sets no limit.", spec.MinDeliveryAttempts, spec.MaxDeliveryAttempts)),
			textField("dead_letter_topic", "Dead-letter topic", &d.DeadLetterTopic).naming("topics", d.topics).
				checked(optional(existing(spec.KindTopic, d.request.project, d.console.Broker.Topic))).hint("Gets the messages that run out of attempts."),
			selectField("retry.policy", "Retry policy", &d.Retry.Policy, choice{"", "None"}, choice{string(spec.RetryExponential), "Exponential"},
				choice{string(spec.RetryBackoff), spec.Describe("Backoff: %v to %v s, %v attempts", spec.BackoffMinDelay.Seconds(), spec.BackoffMaxDelay.Seconds(), spec.BackoffAttempts)},
				choice{string(spec.RetryDecay), spec.Describe("Decay: %v to %v s, %v attempts", spec.DecayMinDelay.Seconds(), spec.DecayMaxDelay.Seconds(), spec.DecayAttempts)}),
			backoffField("retry.minimum_backoff", "Minimum backoff", &d.Retry.MinimumBackoff, spec.DefaultMinimumBackoff),
			backoffField("retry.maximum_backoff", "Maximum backoff", &d.Retry.MaximumBackoff, spec.DefaultMaximumBackoff),
			checkboxField("enable_exactly_once_delivery", "Exactly-once delivery", &d.EnableExactlyOnceDelivery),
		}},
	}
}

// otherFields holds the settings that every type has, split by whether an edit can change them.
func (d *draft) otherFields() (fixed, editable []*field) {
	for _, f := range []*field{
		textField("filter.tag", "Tag filter", &d.Filter.Tag).checked(filterIn(spec.FilterTag)).placeholder("paid || sent"),
		textField("filter.sql", "SQL filter", &d.Filter.SQL).checked(filterIn(spec.FilterSQL)).placeholder("amount > 100"),
		textField("filter.attributes", "Attribute filter", &d.Filter.Attributes).checked(filterIn(spec.FilterAttributes)).
			placeholder("attributes:vip").hint("Use at most one of the three."),
		checkboxField("enable_message_ordering", "Message ordering", &d.EnableMessageOrdering),
		checkboxField("retain_acked_messages", "Retain acked messages", &d.RetainAckedMessages),
		durationField("expiration_policy.ttl", "Delete if unused for", &d.ExpirationPolicy.TTL, spec.CheckExpirationTTL).placeholder("Never").
			hint(spec.Describe("At least %v, and at least the retention.", spec.MinExpirationTTL)),
		labelsField(&d.Labels),
	} {
		if attribute, _, _ := strings.Cut(f.Name, "."); spec.IsFixed(attribute) {
			fixed = append(fixed, f)
		} else {
			editable = append(editable, f)
		}
	}
	return fixed, editable
}

// endpointField shows masks for the URL's secrets. The native API keeps those that
// come back as masks.
func endpointField(target *string) *field {
	*target = spec.MaskEndpoint(*target)
	return textField("push.endpoint", "Endpoint URL", target).checked(spec.CheckEndpoint)
}

func backoffField(name, label string, target *string, fallback time.Duration) *field {
	return durationField(name, label, target, func(d time.Duration) error { return spec.CheckBackoff(name, d) }).
		placeholder(spec.FormatDuration(fallback)).shownWhile("retry.policy", string(spec.RetryExponential))
}

func checkBatchMinutes(minutes int) error {
	return spec.CheckRange("object_storage.max_batch_duration", minutes, int(spec.MinBatchDuration.Minutes()), int(spec.MaxBatchDuration.Minutes()))
}

func checkTable(name string) error {
	_, err := spec.ParseTable(name)
	return err
}

func (d *draft) checkBucket(name string) error {
	err := spec.CheckBucketName("object_storage.bucket", name)
	if err == nil && !d.createBucket {
		_, err = d.console.Buckets.Stat(d.request.Context(), name)
	}
	return err
}

// save creates the bucket only once write misses it, so that a form with a mistake leaves none behind.
func (d *draft) save(write func() (wire.Subscription, error)) error {
	_, err := write()
	if name := d.ObjectStorageConfig.Bucket; d.createBucket && spec.IsMissing(err, "buckets/"+name) {
		if _, err = d.console.Service.CreateBucket(d.request.Context(), name); err == nil {
			_, err = write()
		}
	}
	return err
}

func (c *console) createSubscription(r request) (page, error) {
	name, d := spec.Name{Project: r.project}, c.newDraft(r, wire.Subscription{Topic: r.URL.Query().Get("topic")}).withSuggestions()
	if d.Topic == "" && len(d.topics) == 1 {
		d.Topic = d.topics[0]
	}
	fixed, editable := d.otherFields()
	f := form{Title: "Create subscription", Back: projectURL(r.project) + "/subscriptions", Submit: "Create", section: "subscriptions", Groups: slices.Concat(
		[]group{{Legend: "Basic settings", Fields: []*field{
			nameField(&name.ID, newName(spec.KindSubscription, r.project, c.findSubscription(r))),
			textField("topic", "Topic", &d.Topic).naming("topics", d.topics).placeholder("Choose or type a name").
				checked(existing(spec.KindTopic, r.project, c.Broker.Topic)),
			d.typeField(), d.retentionField().placeholder("The longest allowed"),
		}}},
		d.deliveryGroups(),
		[]group{{Legend: "Fixed at creation", Fields: fixed}, {Legend: "Other settings", Fields: editable}},
	)}
	return f.serve(r, func() (page, error) {
		err := d.save(func() (wire.Subscription, error) { return c.Service.CreateSubscription(r.Context(), name, d.chosen()) })
		return done(subscriptionURL(name), "created"), err
	})
}

func (c *console) editSubscription(r request) (page, error) {
	stored, err := c.Service.Subscription(r.Context(), r.name())
	if err != nil {
		return page{}, err
	}
	d := c.newDraft(r, stored).withSuggestions()
	_, editable := d.otherFields()
	f := form{
		Title: "Edit subscription", Subject: r.id, Back: subscriptionURL(r.name()), Submit: "Save", section: "subscriptions", edit: true,
		Terraform: stored.Creator == spec.CreatorTerraform, Groups: slices.Concat(
			[]group{{Legend: "Basic settings", Fields: []*field{d.typeField(), d.retentionField().required()}}},
			d.deliveryGroups(),
			[]group{{Legend: "Other settings", Fields: editable}}),
	}
	return f.serve(r, func() (_ page, err error) {
		if len(f.changed) > 0 {
			err = d.save(func() (wire.Subscription, error) {
				return c.Service.UpdateSubscription(r.Context(), r.name(), wire.UpdateSubscription{Subscription: d.chosen(), UpdateMask: f.mask()})
			})
		} else if d.createBucket {
			// The bucket of an unchanged export may have been deleted.
			if _, err = c.Service.CreateBucket(r.Context(), d.ObjectStorageConfig.Bucket); spec.HasCode(err, spec.AlreadyExists) {
				err = nil
			}
		}
		return done(f.Back, "saved"), err
	})
}
