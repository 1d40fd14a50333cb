package native

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// A report traces this many messages, and shows this many bytes of each.
const reportedMessages, reportedBytes = 10, 500

// Report says what is left in a project's subscriptions, with the traces of the oldest messages, and
// which of its jobs fail. Test kits print it when a test fails.
func (s *Service) Report(ctx context.Context, project string, _ wire.Empty) (wire.Report, error) {
	backlogs, err := s.backlogs(ctx, project)
	if err != nil {
		return wire.Report{}, err
	}
	text := plain.Line("No message is left in project " + project + ".")
	if len(backlogs) > 0 {
		text = slices.Concat(plain.Line("Left in project "+project+":"), showBacklogs(backlogs))
	}
	text = append(text, s.jobProblems(ctx, project)...)
	for _, id := range s.oldestMessages(ctx, project, backlogs) {
		text = slices.Concat(text, plain.Line(""), s.briefTrace(ctx, id))
	}
	var report strings.Builder
	err = text.Write(&report)
	return wire.Report{Text: report.String()}, err
}

// backlogs returns the subscriptions that hold a message.
func (s *Service) backlogs(ctx context.Context, project string) ([]wire.Subscription, error) {
	var found []wire.Subscription
	for page := (wire.ListSubscriptions{}); ; {
		listed, err := s.Subscriptions(ctx, project, page)
		found = append(found, slices.DeleteFunc(listed.Subscriptions, holdsNothing)...)
		if err != nil || listed.NextPageToken == "" {
			return found, err
		}
		page.PageToken = listed.NextPageToken
	}
}

func holdsNothing(s wire.Subscription) bool {
	return s.UnprocessedMessageCount+s.ExhaustedMessageCount == 0
}

func showBacklogs(backlogs []wire.Subscription) plain.Table {
	header := []string{"SUBSCRIPTION", "UNPROCESSED", "LEASED", "OUT OF ATTEMPTS", "PROBLEM"}
	return plain.Tabulate(backlogs, header, func(s wire.Subscription) []string {
		return []string{
			s.Name, fmt.Sprint(s.UnprocessedMessageCount), fmt.Sprint(s.LeasedMessageCount), fmt.Sprint(s.ExhaustedMessageCount), s.StatusMessage,
		}
	})
}

// jobProblems has a line for each job that is unmapped or failing.
func (s *Service) jobProblems(ctx context.Context, project string) (text plain.Table) {
	listed, _ := s.Jobs(ctx, project, wire.Page{}) // The project is valid, and one page of problems is enough.
	for _, job := range listed.Jobs {
		if job.StatusMessage != "" {
			text = append(text, []string{"Job " + job.Name + " is " + plain.Words(job.Status) + ": " + job.StatusMessage})
		}
	}
	return text
}

// oldestMessages takes as many ids from each backlog, so that a long one hides no other.
func (s *Service) oldestMessages(ctx context.Context, project string, backlogs []wire.Subscription) (ids []string) {
	for _, backlog := range backlogs[:min(len(backlogs), reportedMessages)] {
		share := max(1, reportedMessages/len(backlogs))
		reading, giveRoomBack := context.WithCancel(ctx)
		// A backlog that cannot be read has the reason in its status.
		peeked, _, _ := s.broker.Peek(reading, spec.Name{Project: project, ID: backlog.Name}, "", share)
		giveRoomBack()
		for _, each := range peeked {
			if !slices.Contains(ids, each.Message.ID) {
				ids = append(ids, each.Message.ID)
			}
		}
	}
	return ids
}

func (s *Service) briefTrace(ctx context.Context, id string) plain.Table {
	ctx, giveRoomBack := context.WithCancel(ctx)
	defer giveRoomBack()
	trace, err := s.Trace(ctx, id)
	if err != nil {
		return plain.Line("Message " + id + " has no trace: " + err.Error())
	}
	text := plain.Trace(trace)
	for _, row := range text {
		last := &row[len(row)-1]
		if len(*last) > reportedBytes {
			*last = strings.ToValidUTF8((*last)[:reportedBytes], "") + "…"
		}
	}
	return text
}
