#!/bin/bash
# Runs a container engine for tests, as root: engine.sh docker|podman|kubernetes FOLDER
# It prints "ready" once FOLDER/api.sock answers, and stops when its input ends. The engine has
# the test image, and network, mount and process namespaces of its own, so it reaches no network
# and leaves nothing outside FOLDER. A cluster's programs must be on the PATH.
set -euo pipefail
engine=$1 scripts=$(dirname "$(realpath "$0")")
cd "$2"
group=agentos-test-$(basename "$PWD")

if [ $$ != 1 ]; then
	"$scripts/test-image.sh" image.tar
	unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$scripts/engine.sh" "$engine" "$PWD" || tail -n 5 ./*.log >&2
	find /sys/fs/cgroup -depth -type d -path "*/$group*" -delete 2>/dev/null || true
	find . -mindepth 1 -delete
	exit
fi

retry() {
	for _ in $(seq 600); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.1
	done
	"$@"
}

for folder in /run /var/lib /var/log /var/cache /opt /etc/docker /etc/cni /dev/shm; do
	[ ! -d $folder ] || mount -t tmpfs tmpfs $folder
done
mount --make-rshared /
ip link set lo up

case $engine in
docker)
	echo "{\"runtimes\": {\"runsc\": {\"path\": \"$(command -v runsc)\", \"runtimeArgs\": [\"--network=none\"]}}}" >daemon.json
	dockerd --config-file daemon.json --data-root "$PWD/data" --host "unix://$PWD/api.sock" --cgroup-parent "/$group" --exec-opt native.cgroupdriver=cgroupfs \
		--bridge none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false >docker.log 2>&1 &
	;;
podman)
	# runc and modest limits also work where cgroups are of both versions and root may not raise a limit.
	printf '%s\n' '[containers]' 'default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]' \
		'[engine]' 'runtime = "runc"' 'cgroup_manager = "cgroupfs"' 'events_logger = "none"' >containers.conf
	CONTAINERS_CONF=$PWD/containers.conf podman --root "$PWD/data" system service --time 0 "unix://$PWD/api.sock" >podman.log 2>&1 &
	;;
kubernetes)
	# shellcheck source=scripts/cluster.sh
	. "$scripts/cluster.sh"
	;;
esac
if [ "$engine" != kubernetes ]; then
	retry curl -sSf --unix-socket api.sock http://engine/_ping
	curl -sSf --unix-socket api.sock -X POST -T image.tar http://engine/images/load >load.log
fi
chmod 666 api.sock # the folder is private
echo ready
read -r _ || true
