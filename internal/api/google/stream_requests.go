package google

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxHeldAcks is how many acks may accumulate before they are applied, even if more
// requests are queued.
const maxHeldAcks = 10_000

// idleAfter is the wall time without a request after which a stream's goroutine for them ends.
const idleAfter = time.Second

func checkLaterRequest(request *pubsubpb.StreamingPullRequest) error {
	const firstOnly = "may be set only in the first request of a stream"
	switch {
	case request.GetSubscription() != "":
		return spec.Invalid("subscription", firstOnly)
	case request.GetMaxOutstandingMessages() != 0:
		return spec.Invalid("max_outstanding_messages", firstOnly)
	case request.GetMaxOutstandingBytes() != 0:
		return spec.Invalid("max_outstanding_bytes", firstOnly)
	case request.GetProtocolVersion() != 0:
		return spec.Invalid("protocol_version", firstOnly)
	}
	return checkAckRequestSize(request)
}

// startApplying gives the queued requests a goroutine, unless they have one.
func (s *stream) startApplying() {
	if len(s.requests) == 0 || s.life.Err() != nil || !s.applying.TryLock() {
		return
	}
	go func() {
		s.applyRequests()
		s.applying.Unlock()
		s.startApplying() // For a request that came just now.
	}()
}

// applyRequests applies requests in order, until none comes for a while or the stream has
// ended. That includes those which were read before its end.
func (s *stream) applyRequests() {
	idle := time.NewTimer(idleAfter)
	defer idle.Stop()
	for !s.failed {
		var got *received
		select {
		case got = <-s.requests:
		case <-idle.C:
			return
		case <-s.life.Done():
			if len(s.requests) == 0 {
				return
			}
			got = <-s.requests
		}
		if err := s.apply(got); err != nil {
			s.failed = true
			s.end(err)
		}
		idle.Reset(idleAfter)
	}
}

func (s *stream) apply(got *received) error {
	err := got.err
	if err == nil {
		err = s.obeyOne(got.request)
	}
	if err != nil || len(s.requests) == 0 || len(s.acks) >= maxHeldAcks {
		return cmp.Or(s.applyAcks(), err)
	}
	return nil
}

func (s *stream) obeyOne(request *pubsubpb.StreamingPullRequest) error {
	if seconds := request.GetStreamAckDeadlineSeconds(); seconds != 0 {
		deadline, err := s.api.Reader().AckDeadline("stream_ack_deadline_seconds", seconds)
		if err != nil {
			return err
		}
		s.source.SetDeadline(deadline)
	}
	if len(request.GetAckIds())+len(request.GetModifyDeadlineAckIds())+len(request.GetModifyDeadlineSeconds()) == 0 && !s.source.Stalled() {
		// Any response answers a ping, so none is added to a full queue.
		select {
		case s.replies <- struct{}{}:
			s.reply(&pubsubpb.StreamingPullResponse{})
		default:
		}
	}
	return s.applyAcksAndDeadlines(request)
}

// applyAcksAndDeadlines collects a request's acks and applies its new deadlines.
func (s *stream) applyAcksAndDeadlines(request *pubsubpb.StreamingPullRequest) error {
	ackIDs, seconds := request.GetModifyDeadlineAckIds(), request.GetModifyDeadlineSeconds()
	if len(ackIDs) != len(seconds) {
		return spec.Invalid("modify_deadline_seconds",
			"holds %d entries; it must hold one for each of the %d modify_deadline_ack_ids", len(seconds), len(ackIDs))
	}
	s.acks = append(s.acks, request.GetAckIds()...)
	if len(ackIDs) == 0 {
		return nil
	}
	// A nack must not overtake an earlier ack of its ordering key.
	if err := s.applyAcks(); err != nil {
		return err
	}
	return s.applyDeadlines(ackIDs, seconds)
}

func (s *stream) applyDeadlines(ackIDs []string, seconds []int32) error {
	bySeconds := map[int32][]string{}
	for i, id := range ackIDs {
		bySeconds[seconds[i]] = append(bySeconds[seconds[i]], id)
	}
	var stale []string
	exactlyOnce := false
	for _, length := range slices.Sorted(maps.Keys(bySeconds)) {
		deadline, err := readExtension("modify_deadline_seconds", length)
		if err != nil {
			return err
		}
		result, err := s.api.Broker.ModifyDeadline(context.WithoutCancel(s.life), s.name, bySeconds[length], deadline)
		if err != nil {
			return err
		}
		stale = append(stale, result.Stale...)
		exactlyOnce = result.ExactlyOnce
	}
	if exactlyOnce {
		s.confirm(&pubsubpb.StreamingPullResponse{ModifyAckDeadlineConfirmation: &pubsubpb.StreamingPullResponse_ModifyAckDeadlineConfirmation{
			AckIds: except(ackIDs, stale), InvalidAckIds: stale,
		}})
	}
	return nil
}

func (s *stream) applyAcks() error {
	ackIDs := s.acks
	s.acks = nil
	if len(ackIDs) == 0 {
		return nil
	}
	result, err := s.source.Acknowledge(context.WithoutCancel(s.life), ackIDs)
	if err == nil && result.ExactlyOnce {
		s.confirm(&pubsubpb.StreamingPullResponse{AcknowledgeConfirmation: &pubsubpb.StreamingPullResponse_AcknowledgeConfirmation{
			AckIds: except(ackIDs, slices.Concat(result.Stale, result.Early)), InvalidAckIds: result.Stale, UnorderedAckIds: result.Early,
		}})
	}
	return err
}

func (s *stream) confirm(reply *pubsubpb.StreamingPullResponse) {
	select {
	case s.replies <- struct{}{}:
		s.reply(reply)
	case <-s.life.Done():
	}
}

func except(all, some []string) []string {
	some = slices.Sorted(slices.Values(some))
	return slices.DeleteFunc(slices.Clone(all), func(id string) bool {
		_, found := slices.BinarySearch(some, id)
		return found
	})
}
