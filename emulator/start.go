package emulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/credential"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/container"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/fold"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/datadir"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/export"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/monitor"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/port"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/seed"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// start builds the emulator's parts, each on those before it.
func (s *Server) start(ctx context.Context) (err error) {
	if s.credential, err = credential.Parse(s.options.Credential); err != nil {
		return err
	}
	if err := s.listen(ctx); err != nil {
		return err
	}
	if err := s.openDataDir(); err != nil {
		return err
	}
	if err := s.startBroker(ctx); err != nil {
		return err
	}
	if err := s.dir.RemoveSaveLeftovers(); err != nil {
		return err
	}
	// Seeds are created by the rules of Google's API.
	if err := seed.Apply(ctx, *s.googleAPI(spec.CreatorSeed), s.options.Project, s.options.Seeds, s.options.Log); err != nil {
		return err
	}
	s.charts = monitor.Start(s.broker, s.dir.ChartsFile())
	s.onClose(s.charts.Close)
	if err := s.dir.KeepRestore(); err != nil {
		return err
	}
	if err := s.identify(); err != nil {
		return err
	}
	return s.serve()
}

// identify lets "pubsub-emulator terraform" keep a state for each emulator.
func (s *Server) identify() (err error) {
	prefix := ""
	if s.options.Ephemeral {
		prefix = wire.EphemeralPrefix
	}
	s.identity, err = s.dir.Identity(prefix)
	return err
}

// openLog folds the repeats of every line that the emulator writes.
func (s *Server) openLog() {
	folded := fold.New(cmp.Or(s.options.Log, slog.New(slog.DiscardHandler)).Handler())
	s.options.Log = slog.New(folded)
	s.onClose(infallible(folded.Flush))
}

func infallible(closer func()) func() error {
	return func() error {
		closer()
		return nil
	}
}

// listen comes first, so that early connections wait and are not refused.
func (s *Server) listen(ctx context.Context) (err error) {
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.options.HostPort); err != nil {
		return fmt.Errorf("cannot listen on %s: %w; stop what uses the port, or choose another with --host-port", s.options.HostPort, err)
	}
	// The port closes it earlier, unless the start fails.
	s.onClose(infallible(func() { _ = s.listener.Close() }))
	return nil
}

func (s *Server) openDataDir() (err error) {
	if s.options.Ephemeral {
		s.dir, err = datadir.OpenEphemeral()
	} else {
		s.dir, err = datadir.Open(s.options.DataDir)
	}
	if err != nil {
		return err
	}
	s.onClose(s.dir.Close)
	if err := s.dir.CheckWhole(); err != nil || s.options.Restore == "" {
		return err
	}
	return s.dir.Restore(s.options.Restore)
}

// startBroker starts the broker with its sinks, under the cloud's policy. The sinks are
// made before the broker has locked the data folder, so making them writes nothing.
func (s *Server) startBroker(ctx context.Context) error {
	pushes, err := s.newPushSink()
	if err != nil {
		return err
	}
	buckets, err := s.newBucketStore()
	if err != nil {
		return err
	}
	files := export.New(buckets, func(name spec.Name) (spec.Schema, error) { return s.broker.Schema(name) })
	files.Announce = func(ctx context.Context, export *spec.Subscription, file string) (bool, error) {
		return s.cloud.AnnounceExport(ctx, export, file)
	}
	tables := table.NewSink(s.DataDir(), s.options.Ephemeral)
	topicLog, topicLogFile := s.dir.OpenTopicLog()
	s.onClose(topicLogFile.Close)

	s.broker, err = broker.Open(broker.Options{
		DataFile:  s.dir.DataFile(),
		KeyFile:   s.dir.KeyRingFile(),
		NoSync:    s.options.Ephemeral,
		Sinks:     map[spec.DeliveryType]flow.Sink{spec.TypePush: pushes, spec.TypeObjectStorage: files, spec.TypeBigQuery: tables},
		Sender:    pushes,
		Log:       s.options.Log,
		TopicLog:  topicLog,
		OnPublish: s.onPublish(),
		Chaos:     s.options.Chaos,
		Memory:    container.MemoryLimit(),
		Resume:    s.options.Restore != "",
	})
	if err != nil {
		return err
	}
	s.onClose(s.broker.Close)
	if err := bucket.Recover(s.DataDir()); err != nil {
		return fmt.Errorf("the files that were being written when the emulator stopped cannot be cleared: %w", err)
	}
	s.cloud = cloud.New(s.broker, cloud.Options{
		Buckets:        buckets,
		RemoteBuckets:  s.options.S3Endpoint != "",
		Tables:         tables,
		Project:        s.options.Project,
		EnforceIAM:     s.options.EnforceIAM,
		SharedMappings: s.options.mappings(),
		URL:            s.publicURL(),
		Log:            s.options.Log,
	})
	for _, m := range s.cloud.SharedMappings {
		if err := s.cloud.CheckMapping(ctx, m); err != nil {
			return fmt.Errorf("--map FROM=TO: %w", err)
		}
	}
	tables.UseCatalog(s.cloud)
	s.broker.Register(datadir.KeysPart())
	s.broker.Start(s.cloud)
	return nil
}

func (s *Server) newBucketStore() (bucket.Store, error) {
	if s.options.S3Endpoint == "" {
		return bucket.NewLocal(s.DataDir(), s.options.Ephemeral), nil
	}
	remote, err := bucket.NewS3(s.options.S3Endpoint, s.DataDir())
	if err != nil {
		return nil, err
	}
	s.onClose(remote.Close)
	return remote, nil
}

func (s *Server) serve() error {
	server := port.NewServer(port.Options{
		Address:     s.address(),
		Credential:  s.credential,
		PublicURL:   s.publicURL(),
		AllowHosts:  s.options.AllowHosts,
		Certificate: s.signing.TLSKeyPair,
		Memory:      container.MemoryLimit(),
		Payloads:    s.broker.Payloads(),
		Log:         s.options.Log,
	})
	routes, err := s.routes(server)
	if err != nil {
		return errors.Join(err, server.Close())
	}
	s.registerGRPC(server.GRPC)
	server.Serve(s.listener, routes)
	s.onClose(func() error {
		s.saveCharts(context.Background())
		s.broker.Stop() // That ends the calls that wait.
		return server.Close()
	})
	return nil
}
