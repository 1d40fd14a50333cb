# From the top of the repository: docker build -f emulator/Dockerfile -t pubsub-emulator .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X $(go list -m)/internal/base/version.stamped=$VERSION" \
      -o /pubsub-emulator ./emulator/cmd/pubsub-emulator
RUN internal/dev/scripts/image-files /pubsub-emulator "$TARGETARCH" /files

# "make image" replaces this stage with a folder (--build-context files=FOLDER), and so pulls no image.
FROM scratch AS files
COPY --from=build /files /

FROM scratch
COPY --from=files --chown=0:0 /root /
COPY --from=files --chown=65532:65532 /data /data
USER 65532:65532
ENV PATH=/usr/local/bin:/bin PUBSUB_EMULATOR_HOST_PORT=0.0.0.0:8085 PUBSUB_EMULATOR_DATA_DIR=/data
VOLUME /data
EXPOSE 8085
HEALTHCHECK --interval=5s --timeout=5s --start-period=10s \
  CMD pubsub-emulator health --endpoint "http://127.0.0.1:${PUBSUB_EMULATOR_HOST_PORT##*:}"
ENTRYPOINT ["entrypoint.sh"]
CMD ["serve"]
