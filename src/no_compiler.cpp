// Takes the JIT's place in limbc, which runs no code.
#include "vm/exec/compiler.h"

limb::vm::Compiler* limb::vm::createCompiler(Global* /*global*/) { return nullptr; }
