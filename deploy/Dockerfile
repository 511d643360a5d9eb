# The server. From the top of the source tree: docker build -f deploy/Dockerfile -t agentos .
ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm
# Any image with git, a shell and trusted certificates will do.
ARG BASE_IMAGE=docker.io/library/buildpack-deps:bookworm-scm

FROM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN make build BIN=/out VERSION=$VERSION

FROM $BASE_IMAGE
RUN install -d -o 1000 -g 1000 -m 700 /var/lib/agentos && echo 'agentos:x:1000:1000::/var/lib/agentos:/bin/sh' >>/etc/passwd
COPY --from=build /out/ /usr/local/bin/
ENV AGENTOS_HOME=/var/lib/agentos/home PATH=/usr/local/bin:$PATH
USER 1000:1000
VOLUME /var/lib/agentos
EXPOSE 7420
ENTRYPOINT ["agentos"]
CMD ["serve", "--listen", "0.0.0.0:7420"]
