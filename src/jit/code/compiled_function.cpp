// See compiled_function.h.
#include "jit/code/compiled_function.h"

namespace limb::jit {

// It is the bytecode with the nearest start below, in either section.
int CompiledFunction::pcAt(const uint8_t* code) const {
  const auto offset = static_cast<uint32_t>(code - address);
  uint32_t nearest = 0;
  int found = 0;
  for (size_t pc = 0; pc < points.size(); ++pc) {
    for (const uint32_t start : {points[pc].hot, points[pc].cold}) {
      if (start < nearest || start > offset) continue;
      nearest = start;
      found = static_cast<int>(pc);
    }
  }
  return found;
}

}  // namespace limb::jit
