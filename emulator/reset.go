package emulator

import (
	"context"
)

// Reset deletes a project's resources, messages and faults, and returns it to the shared
// clock. Buckets and tables stay, unless a copy made them.
func (s *Server) Reset(ctx context.Context, project string) error {
	return s.client().Reset(ctx, project)
}

// ResetAll deletes every project, bucket, table and key, and takes every clock back to
// wall time. It deletes nothing on an S3 server.
func (s *Server) ResetAll(ctx context.Context) error { return s.client().ResetAll(ctx) }
