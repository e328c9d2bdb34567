FROM golang:1.26-alpine AS build
WORKDIR /src
COPY . .
ARG VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -o /paidup \
    -ldflags "-s -w -X github.com/paidup-dev/paidup/internal/cli.version=${VERSION}" ./cmd/paidup

# Alpine brings the root certificates, and wget for the health check.
FROM alpine:3.22
RUN adduser -D -H -u 10001 paidup && install -d -o paidup -m 700 /var/lib/paidup
COPY --from=build /paidup /usr/local/bin/paidup
USER 10001
ENV PAIDUP_CONFIG=/etc/paidup/paidup.toml
EXPOSE 8080
HEALTHCHECK CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["paidup"]
CMD ["serve", "--log-format", "json"]
