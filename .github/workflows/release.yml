# A tag such as v0.1.0 makes a draft release. The secrets GPG_PRIVATE_KEY and
# GPG_PASSPHRASE hold the key that signs it.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - id: key
        uses: crazy-max/ghaction-import-gpg@v6
        with:
          gpg_private_key: ${{ secrets.GPG_PRIVATE_KEY }}
          passphrase: ${{ secrets.GPG_PASSPHRASE }}
      - run: internal/dev/scripts/with-tools goreleaser -- goreleaser release --clean --timeout 50m
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          GPG_FINGERPRINT: ${{ steps.key.outputs.fingerprint }}
      # The npm packages and the wheels hold the binaries of those archives.
      - run: |
          make wrap-archives RELEASE="${GITHUB_REF_NAME#v}"
          gh release upload --clobber "$GITHUB_REF_NAME" .build/packages/*.tgz .build/packages/*.whl
        env:
          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}

  # Each image is built on its own architecture, so that it is run before it is attached.
  image:
    needs: release
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - run: make check-image RELEASE="${GITHUB_REF_NAME#v}" VERSION="${GITHUB_REF_NAME#v}"
      - id: key
        uses: crazy-max/ghaction-import-gpg@v6
        with:
          gpg_private_key: ${{ secrets.GPG_PRIVATE_KEY }}
          passphrase: ${{ secrets.GPG_PASSPHRASE }}
      - run: |
          gpg --batch --local-user "$GPG_FINGERPRINT" --detach-sign .build/packages/pubsub-emulator-image_*.tar
          gh release upload --clobber "$GITHUB_REF_NAME" .build/packages/pubsub-emulator-image_*
        env:
          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          GPG_FINGERPRINT: ${{ steps.key.outputs.fingerprint }}
