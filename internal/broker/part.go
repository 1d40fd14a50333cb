package broker

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/archive"
)

// Part is state that is kept outside the broker's commits, such as buckets. It registers
// once, and is then saved, reset and copied with the broker. Those calls exclude one another.
type Part struct {
	// Folder is where in the data folder it keeps its files, if it has any.
	Folder string
	// Save adds one of those files to an archive, as it is now. Nothing is exported meanwhile.
	Save func(ctx context.Context, list *archive.Listing, name string) error
	// Pause, if set, holds back the part's own changes while a save lists the files.
	Pause func() (resume func())
	// Omitted, if set, says what an archive lacks.
	Omitted string
	// Clear, if set, runs when everything is reset. By then nothing is delivered any more, and
	// nothing can be created until it returns. It may read from the broker, but not act.
	Clear func(context.Context) error
	// CopyProject, if set, makes what a copy of a project has in this part, and points the blueprint at
	// it. undo runs if the copy fails later. Like the next one, it may read from the broker, but not act.
	CopyProject func(context.Context, *Blueprint) (undo func(), err error)
	// ResetProject, if set, runs before a project is reset. What it returns, unless that is nil, runs
	// afterwards, once the project's exports have ended.
	ResetProject func(project string) (finish func(context.Context) error)
}

// Register comes before Start.
func (b *Broker) Register(parts ...Part) { b.parts = append(b.parts, parts...) }

// Parts returns what was registered. The list must not be changed.
func (b *Broker) Parts() []Part { return b.parts }
