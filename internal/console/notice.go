package console

import (
	"strconv"
	"strings"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// done redirects to another page, which confirms the action and gives its counts.
func done(url, action string, counts ...int64) page {
	for _, n := range counts {
		action += "." + strconv.FormatInt(n, 10)
	}
	separator := "?"
	if strings.Contains(url, "?") {
		separator = "&"
	}
	return page{redirect: url + separator + "done=" + action}
}

// notice says what an action did. Its tone is good only if the action did all that was asked.
type notice struct {
	Text string
	Tone tone
}

// noticeOf undoes done. A link can choose among these texts, but not supply its own.
func noticeOf(r request) notice {
	parts := strings.Split(r.URL.Query().Get("done"), ".")
	number := func(i int) int64 {
		if i >= len(parts) {
			return 0
		}
		n, _ := strconv.ParseInt(parts[i], 10, 64) // What is not a number counts as zero.
		return n
	}
	switch action := parts[0]; action {
	case "created", "saved", "deleted", "published":
		return notice{sentence(action), good}
	case "ran":
		return notice{"The job has run.", good}
	case "run-failed":
		return notice{"The job ran and failed. Its row says why.", bad}
	case "uploaded":
		return notice{"Uploaded " + plural(number(1), "file") + ".", goodIf(number(1) > 0)}
	case "started":
		return notice{"Export started.", good}
	case "stopped":
		return notice{"Export stopped. The backlog waits.", good}
	case "unrevised":
		return notice{"No revision was added, because the newest one has this definition.", warn}
	case "gone":
		return notice{"It was already removed.", warn}
	case "purged":
		return notice{"Purged " + plural(number(1), "message") + ".", goodIf(number(1) > 0)}
	case "rewound":
		result := wire.SeekResult{RestoredCount: number(1), DroppedCount: number(2)}
		return notice{"Rewound. It " + result.Summary() + ".", goodIf(result != wire.SeekResult{})}
	case "redriven":
		result := wire.NewRedriven(number(1), number(2), number(3), number(4))
		return notice{result.Summary(), goodIf(result.RedrivenCount > 0 && result.SkippedCount == 0)}
	case "advanced":
		return advanceNotice("Every project's clock", time.Duration(number(1)), number(2), number(3))
	case "advanced-alone":
		return advanceNotice("Only the clock of project "+r.project, time.Duration(number(1)), number(2), number(3))
	}
	return notice{}
}

func advanceNotice(clock string, by time.Duration, expired, deleted int64) notice {
	text := clock + " has moved forward by " + spec.FormatDuration(by) + "."
	if expired+deleted == 0 {
		return notice{text, good}
	}
	return notice{text + " " + plural(expired, "message") + " expired, and it deleted " + plural(deleted, "unused subscription") + ".", warn}
}

func goodIf(complete bool) tone {
	if complete {
		return good
	}
	return warn
}
