#!/bin/bash
# Writes the image localhost/agentos-test:1 to the file $1, as `docker save` would. It is made
# from this machine's Debian packages, so that tests need no registry.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
mkdir -p "$root"/{usr/{bin,sbin,lib,lib64,local/bin},etc,tmp,var/tmp,run}
for folder in bin sbin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done
ln -s ../run "$root/var/run"

postgres=$(ls -d /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
{
	dpkg -L bash dash coreutils findutils grep sed tar | grep -E '^(/usr)?/bin/.'
	ls /usr/bin/{git,curl,flock,prlimit,setsid,unshare} /usr/lib/git-core/git-{sh-*,submodule} /etc/debian_version
	ls "$postgres"/{initdb,postgres,psql,pg_isready} "$postgres"/../lib/{plpgsql,dict_snowball}.so | xargs realpath
} >"$work/programs"
{
	cat "$work/programs"
	(xargs ldd <"$work/programs" 2>/dev/null || true) | grep -oP '^\s.*?\K/\S+(?= \()'
	find /usr/lib/locale/C.utf8 "/usr/share/postgresql/$(basename "$(dirname "$postgres")")" -name man -prune -o -xtype f -print
	echo /usr/share/zoneinfo/UTC
	dpkg -L libc6 | grep -E '/lib(dl|m|pthread|rt|util)\.so' # for harnesses
} | sort -u | tar --create --dereference --hard-dereference --files-from - 2>/dev/null | tar --extract --keep-directory-symlink -C "$root"
echo 'root:*:0:0:::::' >"$root/etc/shadow"
chmod -R u+rwX,go=rX "$root"
chmod 600 "$root/etc/shadow"
chmod 1777 "$root"/{tmp,var/tmp}

tar --create --owner 0 --group 0 -C "$root" -f "$work/layer.tar" .
cat >"$work/config.json" <<J
{"architecture": "$(dpkg --print-architecture)", "os": "linux", "created": "2020-01-01T00:00:00Z", "history": [{"created": "2020-01-01T00:00:00Z"}],
 "config": {"Entrypoint": ["/bin/sleep", "infinity"], "Env": ["PATH=$postgres:/usr/bin:/bin", "FROM_THE_IMAGE=yes"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$work/layer.tar" | cut -d ' ' -f 1)"]}}
J
echo '[{"Config": "config.json", "RepoTags": ["localhost/agentos-test:1"], "Layers": ["layer.tar"]}]' >"$work/manifest.json"
tar --create -C "$work" -f "$1.$$" manifest.json config.json layer.tar
mv "$1.$$" "$1"
