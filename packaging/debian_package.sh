#!/bin/sh
# usage: debian_package.sh BUILD_FOLDER OUTPUT_FOLDER
# Makes a Debian package of what a finished build installs, and prints its path.
set -eu
build=$(realpath "$1") output=$(realpath "$2")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
umask 022

# Only pkg-config's files name the prefix, so any build will do.
meson install -C "$build" --no-rebuild --quiet --strip --destdir "$PWD/staged"
command=$(find staged -path '*/bin/limb')
mkdir -p tree/DEBIAN debian
mv "${command%/bin/limb}" tree/usr
find tree -name '*.pc' -exec sed -i 's|^prefix=.*|prefix=/usr|' {} +
gzip -9n tree/usr/share/man/man1/*
version=$(find tree -name limb.pc -exec sed -n 's/^Version: //p' {} +)
architecture=$(dpkg --print-architecture)

touch debian/control # dpkg-shlibdeps wants one
depends=$(find tree/usr/bin tree/usr/lib -type f \( -path '*/bin/*' -o -name '*.so.*' \) -exec dpkg-shlibdeps --warnings=0 -O {} +)
echo 'activate-noawait ldconfig' >tree/DEBIAN/triggers
cat >tree/DEBIAN/control <<CONTROL
Package: limb
Version: $version
Architecture: $architecture
Maintainer: The Limb project
Section: interpreters
Priority: optional
Installed-Size: $(du -sk tree/usr | cut -f 1)
Depends: ${depends#shlibs:Depends=}, libffi8
Recommends: libedit2
Description: Lua 5.4 and 5.5 with a tracing JIT, wide integers and SIMD vectors
 The commands limb and limbc, the libraries and their headers.
CONTROL
package=$output/limb_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build tree "$package" >/dev/null
echo "$package"
