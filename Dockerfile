# docker build -t straum .                                  compiles the source
# docker build -t straum --build-context binaries=dist .    takes what `make dist` made

# Compiling for another architecture is far quicker than emulating it.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26.8-bookworm AS build
ARG BUILDARCH TARGETARCH
RUN if [ "$TARGETARCH" != "$BUILDARCH" ]; then \
        apt-get update && \
        apt-get install --yes --no-install-recommends "crossbuild-essential-$TARGETARCH" "libc6-dev-$TARGETARCH-cross"; \
    fi
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN --mount=type=cache,target=/root/.cache/go-build make dist ARCHES="$TARGETARCH"

FROM scratch AS binaries
COPY --from=build /src/dist/ /

# The binary has its time zones and the public CA roots built in.
FROM scratch
ARG TARGETARCH
COPY --from=binaries --chmod=755 /straum-linux-$TARGETARCH /straum
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/straum"]
