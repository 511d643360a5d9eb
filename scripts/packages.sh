#!/bin/sh
# Installs the system packages that are missing: to "run" AgentOS, or to "test" it.
set -eu

missing=
need() { command -v "$1" >/dev/null 2>&1 || missing="$missing $2"; }

need git git
need bwrap bubblewrap
[ -d /etc/ssl/certs ] || missing="$missing ca-certificates"
if [ "$1" = test ]; then
	need curl curl
	need gcc "gcc libc6-dev" # for the race detector
	need chromium chromium # for screenshots
	need python3 python3
	PATH=$PATH:/usr/sbin:/sbin
	need dockerd docker.io
	need podman podman
	need runsc runsc # gVisor
	need socat socat
	need openssl openssl
	need ip iproute2
	need /usr/lib/cni/bridge containernetworking-plugins
	need ssh openssh-client
	[ -x /usr/sbin/sshd ] || missing="$missing openssh-server"
	need pebble pebble # a certificate authority
	need npm "nodejs npm" # for the MCP reference server
	ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || need initdb postgresql
fi
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null 2>&1; then
	echo "Install these with your package manager, then try again:$missing" >&2
	exit 1
fi
echo "Installing:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086 # a list of names
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
