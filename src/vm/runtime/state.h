// A thread, and what all the threads of one Lua state share.
#pragma once

#include <atomic>

#include "vm/gc/heap.h"
#include "vm/runtime/value.h"

namespace limb::vm {

class Compiler;
struct Instruction;
struct Upvalue;

// Slots that exist beyond `stack_limit`, for metamethod frames and the results of fast functions.
constexpr int kExtraStack = 12;
constexpr int kMaxCCalls = 200;

enum class Metamethod : uint8_t {
  Index,
  NewIndex,
  Gc,
  Mode,
  Len,
  Eq,
  Add,
  Sub,
  Mul,
  Mod,
  Pow,
  Div,
  IDiv,
  BAnd,
  BOr,
  BXor,
  Shl,
  Shr,
  Unm,
  BNot,
  Lt,
  Le,
  Concat,
  Call,
  Close,
  Count,
};

// Bits of Global::interrupts, the one word that loops and calls poll.
enum Interrupt : uint32_t {
  kInterruptCollect = 1,  // the collector has work to do
  kInterruptHook = 2,     // a hook was set, perhaps by a signal handler
};

struct Global {
  std::atomic<uint32_t> interrupts;
  // Counts the events after which suspended compiled code cannot go on: a stack moved, debug.setlocal, a new hook, an
  // invalidation.
  uint32_t disturbances;
  lua_State* running;
  Value* compiled_stack_limit;  // the compiler's
  Heap heap;
  Compiler* compiler;
  lua_State* main_thread;
  Value registry;
  Table* type_metatables[9];  // by LUA_T* type
  Table* box_metatables;      // by type code, or null
  String* metamethod_names[static_cast<int>(Metamethod::Count)];
  String* character_strings[256];  // null until first made; then never collected
  String* empty_string;
};

}  // namespace limb::vm

struct lua_State : limb::vm::Object {
  uint8_t status;
  uint32_t c_calls;  // nested C calls, pcalls and resumes
  limb::vm::Global* global;
  limb::vm::Value* base;      // of the running frame
  limb::vm::Value* top;       // the first free slot of a C frame, or the end of an open list of values
  limb::vm::Instruction* pc;  // the instruction that a running Lua frame is at
  limb::vm::Value* stack;
  limb::vm::Value* stack_limit;
  limb::vm::Upvalue* open_upvalues;
};
