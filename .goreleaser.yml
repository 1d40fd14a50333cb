version: 2
project_name: terraform-provider-pubsub
dist: .build/dist

builds:
  - id: provider
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    # internal/dev/scripts/build-archives rewrites this line to build fewer.
    targets: &targets [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: &env [CGO_ENABLED=0]
    flags: &flags [-trimpath]
    ldflags: &ldflags
      - -s -w -X {{ .ModulePath }}/internal/base/version.stamped={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
  - id: emulator
    main: ./emulator/cmd/pubsub-emulator
    binary: pubsub-emulator
    targets: *targets
    env: *env
    flags: *flags
    ldflags: *ldflags
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - id: provider
    ids: [provider]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [zip]
    files: [LICENSE]
  - id: emulator
    # "pubsub-emulator install-provider" finds the provider beside itself.
    ids: [emulator, provider]
    name_template: "pubsub-emulator_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, examples/quickstart/*.tf]

# The registry refuses a checksum file that lists anything but the provider's
# archives and its manifest, so the emulator's archives are signed one by one.
checksum:
  ids: [provider]
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - id: checksums
    artifacts: checksum
    args: &sign [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]
  - id: emulator
    artifacts: archive
    ids: [emulator]
    args: *sign

snapshot:
  version_template: '{{ envOrDefault "SNAPSHOT_VERSION" .Version }}'

release:
  github:
    owner: terraformproviderpubsub
    name: terraform-provider-pubsub
  draft: true
  extra_files: *manifest

changelog:
  disable: true
