package emulator

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"google.golang.org/grpc/health"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/port"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const healthInterval = 500 * time.Millisecond

func (s *Server) answerHealth(w http.ResponseWriter, r *http.Request) {
	if err := s.broker.Health(); err != nil {
		port.Refuse(w, r, spec.Unavailable, "nothing can be stored: "+err.Error())
		return
	}
	w.Header().Set(wire.IdentityHeader, s.identity)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, "Ok")
}

// watchHealth reports each change of health to the log and to gRPC's checks.
func (s *Server) watchHealth(checks *health.Server) {
	ctx, stop := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(healthInterval)
		defer ticker.Stop()
		healthy := true
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			err := s.broker.Health()
			switch {
			case healthy && err != nil:
				s.options.Log.Error("nothing can be stored", "error", err)
				checks.Shutdown()
			case !healthy && err == nil:
				s.options.Log.Info("the data folder is usable again")
				checks.Resume()
			}
			healthy = err == nil
		}
	})
	s.onClose(func() error {
		stop()
		watcher.Wait()
		return nil
	})
}
