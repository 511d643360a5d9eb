#!/bin/sh
# Builds a release: dist.sh FOLDER OS/ARCH... `make dist` sets VERSION and MAINTAINER.
# It needs GNU tar and dpkg-deb. One commit gives the same bytes each time.
set -eu
out=$1
shift
umask 022
for tool in dpkg-deb sha256sum; do
	command -v $tool >/dev/null || { echo "make dist needs $tool, as on Debian. To use AgentOS here, run: make install" >&2 && exit 1; }
done

export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}"
# dpkg must put v1.0.0-rc1 before v1.0.0, v1.0.0-3-gabc after it, and an untagged commit before all.
case $VERSION in
v[0-9]*.* | [0-9]*.*) version=$(echo "${VERSION#v}" | sed -E 's/-(alpha|beta|rc)/~\1/; s/-/+/g') ;;
*) version=0~$(date -u -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S).$(echo "$VERSION" | tr -c 'A-Za-z0-9\n' +) ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

# programs OS ARCH builds into $work/OS-ARCH.
programs() { [ -d "$work/$1-$2" ] || GOOS=$1 GOARCH=$2 make -s build BIN="$work/$1-$2" VERSION="$VERSION"; }

# archive NAME packs files alone, so that unpacking it into a prefix changes the mode of no folder there.
archive() {
	(cd "$work" && find "$1" -type f | LC_ALL=C sort |
		tar --create --files-from - --owner 0 --group 0 --numeric-owner --mtime "@$SOURCE_DATE_EPOCH" --use-compress-program 'gzip -n' --file "out/$1.tar.gz")
}

# package TREE ARCH makes a .deb, and uses the tree up.
package() {
	root=$work/deb-$2
	mkdir -p "$root/DEBIAN" "$root/usr"
	mv "$1"/* "$root/usr/"
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	install -m 644 deploy/debian/copyright "$root/usr/share/doc/agentos/"
	install -m 755 deploy/debian/postinst deploy/debian/prerm deploy/debian/postrm "$root/DEBIAN/"
	{
		cat deploy/debian/control
		printf '%s: %s\n' Version "$version" Architecture "$2" Maintainer "$MAINTAINER" Installed-Size "$(du -sk --apparent-size "$root/usr" | cut -f1)"
	} >"$root/DEBIAN/control"
	(cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
	dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$work/out/agentos_${version}_$2.deb" >/dev/null
}

here_os=$(go env GOHOSTOS) here_arch=$(go env GOHOSTARCH)
for platform; do
	case $platform in
	linux/amd64 | linux/arm64 | darwin/amd64 | darwin/arm64) ;;
	*) echo "$platform is no platform. Choose among linux/amd64, linux/arm64, darwin/amd64 and darwin/arm64." >&2 && exit 1 ;;
	esac
done
for platform; do
	echo "Building $platform"
	os=${platform%/*} arch=${platform#*/}
	name=agentos_${version}_${os}_$arch
	tree=$work/$name
	programs "$here_os" "$here_arch"
	programs "$os" "$arch"
	scripts/install.sh "$work/$os-$arch" "$work/$here_os-$here_arch/agentos" "$tree"
	GOOS=$os GOARCH=$arch scripts/notices.sh >"$tree/share/doc/agentos/THIRD-PARTY-NOTICES"
	[ "$os" != linux ] || install -D -m 644 -t "$tree/lib/systemd/system" deploy/systemd/*.service
	archive "$name"
	[ "$os" != linux ] || package "$tree" "$arch"
done

(cd "$work/out" && sha256sum -- agentos_* >SHA256SUMS)
mkdir -p "$out"
rm -f "$out"/agentos_*.tar.gz "$out"/agentos_*.deb
mv "$work/out"/* "$out/"
ls -1 "$out"
