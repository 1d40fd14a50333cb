# Another service reaches the emulator with PUBSUB_EMULATOR_HOST=pubsub:8085, and
# waits for it with "depends_on: { pubsub: { condition: service_healthy } }".
services:
  pubsub:
    # Outside a checkout, replace these three lines with "image: pubsub-emulator".
    build:
      context: ../..
      dockerfile: emulator/Dockerfile
    # The image runs as user 65532, and checks its health with "pubsub-emulator health".
    ports:
      - 127.0.0.1:8085:8085
    volumes:
      - pubsub-data:/data
    # Lets a push subscription reach a program on the host, on Linux too.
    extra_hosts:
      - host.docker.internal:host-gateway
    cap_drop: [ALL]

volumes:
  pubsub-data:
