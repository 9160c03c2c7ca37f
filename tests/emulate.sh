#!/bin/sh
# usage: emulate.sh PROGRAM WRAPPER
# Writes a script that runs an ARM64 program under qemu, by the script's own name.
set -eu
printf '#!/bin/sh\nexec qemu-aarch64 -0 "%s" "%s" "%s"\n' "\$0" "$(realpath "$1")" '$@' >"$2"
chmod +x "$2"
