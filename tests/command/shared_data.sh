#!/bin/sh
# usage: shared_data.sh LIBRARY
# States on different threads can only race through writable data of the library's own. This lists what there is: the
# alarms and the collector's reserve, which have locks, the compiler's spare workspaces, which are atomic, and
# constants that are built at their first use.
set -eu
known='::watch$|::enlist\(.*::once$|::reserve$|::spare_workspaces$|::targetAt<.*::target$|::hostFeatures\(\)::features$|asmjit::.*::cpuInfo|guard variable|::kAbsent$|completed\.0$|DW\.ref\.|__dso_handle|__TMC_END__'
writable=$(objdump --syms --demangle "$1" | grep -E ' O \.(bss|data)[[:space:]]')
! echo "$writable" | grep -vE "$known"
