# From the repository's root: docker build -f kube/deploy/Dockerfile -t IMAGE .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src/kube
COPY go.mod go.sum /src/
COPY kube/go.mod kube/go.sum ./
COPY kube/plugin/go.mod kube/plugin/go.sum plugin/
RUN go mod download && go -C plugin mod download
COPY . /src
# HAMi's chart runs the command "scheduler".
RUN export CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
 && go build -trimpath -o /out/ ./cmd/accelfit-extender \
 && go build -C plugin -trimpath -o /out/ ./cmd/accelfit-scheduler \
 && ln -s accelfit-extender /out/scheduler

FROM scratch
COPY --from=build /out/ /usr/local/bin/
ENV PATH=/usr/local/bin
# No USER: HAMi's chart listens on port 443, and the manifests here set their own.
# The plugin is the command accelfit-scheduler.
ENTRYPOINT ["accelfit-extender"]
