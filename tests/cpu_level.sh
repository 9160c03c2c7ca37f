#!/bin/sh
# Prints the x86-64 level of the host, from 1 to 4. Limb asks the C library too, so GLIBC_TUNABLES lowers both.
[ "$(uname -m)" = x86_64 ] || exec echo 1
level=$(/lib64/ld-linux-x86-64.so.2 --help | sed -n 's/^ *x86-64-v\([2-4]\) (supported.*/\1/p' | sort -r | head -n 1)
echo "${level:-1}"
