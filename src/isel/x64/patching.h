// Where a trace's exit stubs and the branches to them lie, for the emitter and for the functions that patch them.
#pragma once

#include "isel/common/backend.h"

namespace limb::isel {

constexpr uint32_t kExitStubSize = 4;  // push imm8, jmp rel8
constexpr uint32_t kExitsInGroup = 32;
constexpr uint32_t kExitGroupSize = kExitsInGroup * kExitStubSize + 12;

inline uint32_t stubOffsetOf(const Code& code, uint32_t exit) {
  return code.exit_stubs + exit / kExitsInGroup * kExitGroupSize + exit % kExitsInGroup * kExitStubSize;
}

inline std::span<const uint32_t> branchesOf(const Code& code, uint32_t exit) {
  const size_t end = exit + 1 < code.exits.size() ? code.exits[exit + 1].first_branch : code.branches.size();
  return {code.branches.data() + code.exits[exit].first_branch, code.branches.data() + end};
}

}  // namespace limb::isel
