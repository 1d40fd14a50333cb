package main

import (
	"fmt"
	"slices"
	"strings"
)

// figure is a set of measurements that can be run alone.
type figure struct {
	group, name string
	// rounds is how often it runs unless -rounds says otherwise.
	rounds int
	// run measures one round.
	run func(*session)
}

func figures() []figure {
	var all []figure
	for _, sh := range shapes() {
		all = append(all, figure{"shapes", sh.name, fewPairs, sh.besidePeers})
	}
	return append(all, []figure{
		{"costs", "cpu", fewPairs, (*session).cpuPerMessage},
		{"costs", "transform", 3, (*session).transformTime},
		{"costs", "ordering", 5, (*session).orderedFlow},
		{"costs", "filter", 5, (*session).filteredFlow},
		{"costs", "fanout", 5, (*session).fanOut},
		{"costs", "start", 3, (*session).emptyStart},
		{"scale", "dead-letter", 3, (*session).deadLetterGrowth},
		{"scale", "label", 1, (*session).labelEdit},
		{"scale", "backlog", 1, (*session).hugeBacklog},
		{"scale", "search", 1, (*session).searchTime},
		{"scale", "idle", 1, (*session).idleSubscriptions},
		{"growth", "projects", 3, (*session).manyProjects},
		{"growth", "faults", 1, (*session).manyFaults},
		{"growth", "listing", 1, (*session).largeBuckets},
		{"growth", "services", 1, (*session).tooManyServices},
		{"growth", "cloud", 1, atTwoSizes(100, cloudResources)},
		{"growth", "transfers", 1, atTwoSizes(10, transfers)},
		{"growth", "messages", 1, atTwoSizes(10_000, manyMessages)},
		{"growth", "subscriptions", 1, atTwoSizes(500, manySubscriptions)},
		{"growth", "bucket", 1, atTwoSizes(1000, manyFiles)},
		{"isolation", "beside-seek", 1, beside(filteredSeek)},
		{"isolation", "beside-search", 1, beside(fullSearch)},
		{"isolation", "beside-reset", 1, beside(largeReset)},
		{"isolation", "beside-s3", 1, (*session).besideSlowS3},
		{"isolation", "beside-javascript", 1, beside(slowJavaScriptChecks)},
		{"isolation", "beside-dead-letter", 5, beside(massDeadLettering)},
		{"isolation", "beside-expiry", 1, beside(massExpiry)},
		{"disk", "exhausted", 1, (*session).diskAfterExhaustedMessage},
		{"disk", "deleted-topic", 1, (*session).diskAfterDeletedTopic},
		{"memory", "hung-push", 1, (*session).memoryWithHungPushes},
		{"memory", "large-publishes", 1, (*session).memoryWithLargePublishes},
		{"memory", "node-clients", 1, (*session).memoryWithNodeClients},
		{"memory", "busy-streams", 1, (*session).memoryWithBusyStreams},
		{"memory", "idle-streams", 1, (*session).memoryWithIdleStreams},
		{"memory", "stalled-streams", 1, (*session).memoryWithStalledStreams},
		{"memory", "large-pages", 1, (*session).memoryWithLargePages},
		{"interfaces", "grpc", 1, roundTrips(overGRPC)},
		{"interfaces", "native-rest", 1, roundTrips(overNativeREST)},
		{"interfaces", "google-rest", 1, roundTrips(overGoogleREST)},
		{"interfaces", "large-rest", fewPairs, (*session).restBesideGRPC},
		{"interfaces", "rocketmq", 1, roundTrips(overRocketMQ)},
		{"interfaces", "smq", 1, (*session).smqTimes},
		{"interfaces", "push", fewPairs, (*session).pushDelivery},
		{"interfaces", "files", 1, (*session).fileDelivery},
		{"interfaces", "tables", 1, (*session).tableDelivery},
		{"interfaces", "copy", fewPairs, (*session).copyCost},
		{"interfaces", "parallel-copies", 1, (*session).parallelCopies},
		{"interfaces", "jobs", 1, (*session).jobTimes},
		{"interfaces", "uploads", 1, (*session).uploadTimes},
		{"interfaces", "large-rows", fewPairs, (*session).largeRows},
		{"interfaces", "cli", 1, (*session).commandTimes},
		{"interfaces", "console", 1, (*session).pageTimes},
		{"interfaces", "terraform", 1, (*session).applyTimes},
	}...)
}

// choose returns the figures that only names, or whose group it names.
func choose(available []figure, only string) ([]figure, error) {
	if only == "" {
		return available, nil
	}
	names := strings.Split(only, ",")
	for _, name := range names {
		if !slices.ContainsFunc(available, func(f figure) bool { return name == f.name || name == f.group }) {
			return nil, fmt.Errorf("-only names %q; it takes these groups and figures:\n%s", name, catalog(available))
		}
	}
	return slices.DeleteFunc(available, func(f figure) bool {
		return !slices.Contains(names, f.name) && !slices.Contains(names, f.group)
	}), nil
}

// catalog lists each group and its figures on a line.
func catalog(available []figure) string {
	var lines []string
	for i, f := range available {
		if i == 0 || f.group != available[i-1].group {
			lines = append(lines, f.group+":")
		}
		lines[len(lines)-1] += " " + f.name
	}
	return strings.Join(lines, "\n")
}
