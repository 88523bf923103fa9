# podman build --tag relay .        docker build --file Containerfile --tag relay .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --workspace --bin relay --bin runner \
    && scripts/package --binaries target/release --out /packages --fast

FROM debian:bookworm-slim
# The package brings what the programs need: the CA store, and libgcc_s to unwind a panic.
RUN --mount=from=build,source=/packages,target=/packages \
    apt-get update \
    && apt-get install --yes --no-install-recommends /packages/*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --user-group --home-dir /var/lib/relay --shell /usr/sbin/nologin relay \
    && install -d -o relay -g relay -m 700 /var/lib/relay

# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# The ledger's default place is beside the configuration, so both are on the volume.
ENV RELAY_CONFIG=/var/lib/relay/relay.toml
WORKDIR /var/lib/relay
VOLUME /var/lib/relay
ENTRYPOINT ["relay"]
CMD ["daemon"]
