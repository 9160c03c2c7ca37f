// What the function tier has made of one function, and how to get into that code in the middle.
#pragma once

#include <vector>

#include "vm/cache/instruction.h"
#include "vm/object/state.h"

namespace limb::jit {

constexpr uint8_t kNoRegister = UINT8_MAX;

// What the code of a bytecode takes for granted, because of the code before it in its block.
struct Assumptions {
  uint8_t cached = kNoRegister;  // this register's payload and tag are also in the Params that a Return puts them in
  uint8_t tables[3] = {kNoRegister, kNoRegister, kNoRegister};  // these registers hold tables
};

// One for each bytecode. Offsets are from the function's address.
struct CodePoint {
  uint32_t hot;
  uint32_t cold;  // for a call, this is where a return goes that no machine call is waiting for
  int32_t data;   // the counter of a call's returns or of a backward jump, or the FieldSite of a read; else 0
  Assumptions assumptions;
};

struct CompiledFunction {
  uint8_t* address = nullptr;  // takes the Params of a call
  uint32_t size = 0;
  int32_t* call_counter = nullptr;
  std::vector<CodePoint> points;
  int failed_resumptions = 0;

  void* dataAt(int pc) const { return points[pc].data != 0 ? address + points[pc].data : nullptr; }
  int32_t* counterAt(int pc) const { return static_cast<int32_t*>(dataAt(pc)); }
  const void* returnCodeAt(int pc) const { return address + points[pc].cold; }
  int pcAt(const uint8_t* code) const;

  // The code for the frame at `base` to go on with at `pc`, and its Params. Null if its assumptions do not hold.
  const void* resume(vm::Value* base, int pc, uint64_t params[4]) const {
    const CodePoint& point = points[pc];
    for (const uint8_t table : point.assumptions.tables) {
      if (table != kNoRegister && !base[table].isTable()) return nullptr;
    }
    const vm::Value& cached = base[point.assumptions.cached == kNoRegister ? -1 : point.assumptions.cached];
    params[0] = reinterpret_cast<uint64_t>(base);
    params[1] = cached.bits;
    params[2] = static_cast<uint64_t>(cached.tag);
    return address + point.hot;
  }
};

}  // namespace limb::jit
