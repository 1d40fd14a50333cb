module github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/dev/bench

go 1.26.0

require cloud.google.com/go/pubsub/v2 v2.9.0

require golang.org/x/net v0.61.0 // indirect

require golang.org/x/sync v0.24.0

require golang.org/x/text v0.43.0 // indirect

require google.golang.org/grpc v1.85.0

require golang.org/x/crypto v0.58.0 // indirect

require golang.org/x/sys v0.50.0 // indirect

require golang.org/x/time v0.16.0 // indirect

require google.golang.org/genproto/googleapis/api v0.0.0-20261012220534-4341edf3f941 // indirect

require (
	github.com/dustin/go-humanize v1.1.0 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/mattn/go-isatty v0.0.24 // indirect
	github.com/ncruces/go-strftime v1.1.0 // indirect
	github.com/remyoudompheng/bigfft v0.0.0-20230129092748-24d4a6f8daec // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20261012220534-4341edf3f941 // indirect
	modernc.org/libc v1.80.1 // indirect
	modernc.org/mathutil v1.7.1 // indirect
	modernc.org/memory v1.12.1 // indirect
)

require (
	github.com/nats-io/nats-server/v2 v2.15.3
	github.com/nats-io/nats.go v1.56.0
	gonum.org/v1/gonum v0.17.0
	google.golang.org/protobuf v1.36.12
	modernc.org/sqlite v1.63.0
)

require (
	github.com/antithesishq/antithesis-sdk-go v0.9.0-default-no-op // indirect
	github.com/google/go-tpm v0.9.8 // indirect
	github.com/klauspost/compress v1.20.4 // indirect
	github.com/minio/highwayhash v1.0.4 // indirect
	github.com/nats-io/jwt/v2 v2.8.3 // indirect
	github.com/nats-io/nkeys v0.4.17 // indirect
	github.com/nats-io/nuid v1.0.1 // indirect
	github.com/terraformproviderpubsub/terraform-provider-pubsub v0.0.0
)

replace github.com/terraformproviderpubsub/terraform-provider-pubsub => ../../..
