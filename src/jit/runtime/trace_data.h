// Writable memory beside the code, which traces address directly.
#pragma once

#include "jit/code/position.h"
#include "support/calling_convention.h"

namespace limb::jit {

constexpr int kScratchCount = 272;
constexpr int kSmallShadow = 64;
constexpr int kLargeShadow = 512;

// Where the shapes that share a place, by the low bits of their ids, have one key. An entry never goes stale: ids are
// not reused without a flush, and a shape keeps its keys alive.
struct SlotCache {
  static constexpr int kSize = 256;
  static constexpr int32_t kNilIsNotFinal = 1;  // there may be a metatable, or the key may be somewhere else
  static constexpr int32_t kAbsent = -2;

  struct Entry {
    uint32_t shape_id;
    int32_t offset;  // among the slots, or kAbsent; and perhaps kNilIsNotFinal
  };
  Entry entries[kSize];
};

// What the function tier's code jumps to; see baseline/routines.cpp.
struct FunctionRoutines {
  // These take the frame as Param 0, and a bytecode's index as a C function's second argument.
  const void* step;              // does that bytecode
  const void* serve_allocation;  // for an interrupt after it
  const void* serve_countdown;   // for a count hook that is due before it
  const void* serve_loop;        // for an interrupt, or a counter that has run out, as it jumps back
  const void* serve_call;        // takes the number of arguments there, for any test of a prologue that fails
  const void* serve_return;      // takes the Params of a Return, whose counter has run out
  const void* call_frame;        // takes those of a call, and in Param 2 the callee's code
  const void* leave_frame;       // a Return
};

// A call of a C function that may run Lua; see callForeign.
struct PendingCall {
  struct alignas(8) Shape {
    uint16_t callee;  // its register
    uint16_t stack_words;
    support::RegisterClass result[2];
    bool fills_vector;
    uint8_t unused = 0;
  };

  uint64_t image[support::kFirstStackWord + support::kMostDirectStackWords];  // and afterwards the result
  uint64_t function;
};

struct TraceData {
  FunctionRoutines routines;
  // Link slots of the shared traces.
  const void* dispatch_return;   // finds the code for any Return that no trace was waiting for
  const void* protected_return;  // finishes pcall
  const void* handled_return;    // and xpcall
  const void* cold_return;       // these two leave compiled code, with their Params in `transfer`
  const void* cold_call;

  int64_t unpaid_allocations;  // loop passes left until the collector is charged for objects that were never made
  uint64_t stress_phase;       // decides when --stress=exits makes a guard fail
  uint64_t transfer[4];        // Params that a helper hands back
  vm::Value scratch[kScratchCount];
  PendingCall foreign_call;

  // No value rests in a shadow across a call that can run Lua, so all threads and activations share these.
  alignas(64) uint8_t small_shadows[kMaxSlots][kSmallShadow];
};

}  // namespace limb::jit
