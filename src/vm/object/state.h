// A thread, and what all the threads of one Lua state share.
#pragma once

#include <atomic>

#include "vm/object/cdata.h"
#include "vm/object/heap.h"
#include "vm/object/library_state.h"
#include "vm/object/value.h"

struct lua_Debug;

namespace limb::vm {

class Compiler;
class Sampler;
struct Continuation;
struct FieldCacheEntry;
struct Instruction;
struct Activation;
struct Upvalue;

// Slots that exist beyond `stack_limit`, for metamethod frames and the results of fast forms.
constexpr int kExtraStack = 12;
constexpr int kMaxCCalls = 200;
constexpr int kMaxStack = 1000000;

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
  kInterruptCollect = 1,      // the collector has work to do
  kInterruptHook = 2,         // a hook was set, perhaps by a signal handler
  kInterruptSample = 4,       // the profiler wants to see the stack
  kInterruptMoveStack = 128,  // stays set under --stress=stack
  // The stops; see limits.h.
  kInterruptDeadline = 8,
  kInterruptHost = 16,
  kInterruptMemory = 32,
};

constexpr int64_t kNever = INT64_MAX;

// A state's place in the list of the thread that watches deadlines; see limits/alarm.h.
struct Alarm {
  std::atomic<int64_t> due{kNever};
  std::atomic<uint32_t>* interrupts = nullptr;  // null while the thread does not know of it
  Alarm* previous = nullptr;
  Alarm* next = nullptr;
};

// What a host has set to confine its scripts. The memory limit is the heap's.
struct Limits {
  Alarm alarm;
  int64_t deadline = kNever;
  double timeout = 0;
  char stop_place[80] = "";  // "name:line: " where the stop was first raised
  bool refuses_binary_chunks = false;
};

// Frames that a walk down a thread's stack has passed; see debug/stack_walk.h.
struct Landmarks {
  uint32_t count;
  uint32_t spacing_bits;  // they are 1 << this levels apart
  uint32_t recent;        // the one that the last walk jumped to
  uint32_t bases[64];     // as slots, descending
};

// A list that its owner grows and frees.
template <typename Element>
struct List {
  Element* data;
  uint32_t size;
  uint32_t capacity;

  Element& last() const { return data[size - 1]; }
};

// A host's bytes that a string was copied from, and that are given back when it dies.
struct ExternalString {
  String* copy;  // null if they need not wait for that
  const char* bytes;
  size_t length;
  Allocator release;
  void* user_data;

  void giveBack() const { release(user_data, const_cast<char*>(bytes), length + 1, 0); }
};

struct Global {
  std::atomic<uint32_t> interrupts;
  // Counts the events after which compiled code that is waiting for a call cannot go on: a stack that moved,
  // debug.setlocal, a new hook, a trace that was killed.
  uint32_t deoptimizations;
  lua_State* running;  // host code may leave another thread here; see exec/activation.h
  // These three are the compiler's.
  Value* compiled_stack_limit;
  void* compiled_stack_pointer;
  void* compiled_stack_floor;
  Heap heap;
  Compiler* compiler;
  lua_State* main_thread;
  Value registry;
  Table* type_metatables[9];  // by LUA_T* type
  Table* box_metatables;      // by type code, or null
  String* metamethod_names[static_cast<int>(Metamethod::Count)];
  String* character_strings[256];  // null until first made; then never collected
  String* empty_string;
  String* memory_error_message;

  // What the counters of loops and of functions start from. The compiler sets them when it is created.
  int32_t loop_threshold;
  int32_t call_threshold;
  bool counts_instructions;  // compiled code does, so it may run under a count hook
  bool has_joined_upvalues;  // so the bytecode no longer tells which captured variables are assigned
  FieldCacheEntry* field_cache;
  uint32_t field_cache_mask;
  uint32_t field_cache_conflicts;
  uint32_t unobserved_lookups;
  // The iterators that a generic `for` runs with no call. The base library sets them.
  const Builtin* next_iterator;
  const Builtin* ipairs_iterator;
  const Builtin* type_function;  // which the interpreter runs with no call too

  CFunction panic;
  void (*warn)(void* data, const char* message, int continues);
  void* warn_data;
  Limits limits;
  Sampler* sampler;  // or null

  LibraryState library;
  Foreign foreign;
  List<ExternalString> external_strings;
};

}  // namespace limb::vm

struct lua_State : limb::vm::Object {
  uint8_t status;
  volatile uint8_t hook_mask;
  uint32_t c_calls;  // nested C calls, pcalls and resumes
  limb::vm::Global* global;
  limb::vm::Value* base;      // of the running frame
  limb::vm::Value* top;       // the first free slot of a C frame, or the end of an open list of values
  limb::vm::Instruction* pc;  // the instruction that a running Lua frame is at
  limb::vm::Value* stack;
  limb::vm::Value* stack_limit;
  limb::vm::Upvalue* open_upvalues;
  limb::vm::Activation* activation;  // the innermost one that it runs in, or null

  // Positions on the stack are kept as slot numbers, since it moves.
  limb::vm::List<uint32_t> to_be_closed;  // ascending
  limb::vm::List<limb::vm::Continuation> continuations;
  uint32_t reserved_slots;  // the most that lua_checkstack has promised, counted from a frame's base
  uint32_t yield_barriers;  // calls in progress that a yield cannot cross

  // While a coroutine runs: the thread that waits for it (null under lua_resume), and where it was resumed.
  lua_State* resumer;
  limb::vm::Activation* resume_activation;
  uint32_t inherited_c_calls;  // the part of c_calls that is the resumer's
  uint32_t yielded_count;

  void (*volatile hook)(lua_State*, lua_Debug*);
  limb::vm::Instruction* traced_pc;  // the last instruction that the line hook considered
  limb::vm::Landmarks* landmarks;    // null until the first long walk
  int hook_period;
  int hook_countdown;       // instructions; it goes down with no count hook too, where compiled code counts them
  uint32_t hook_shield;     // the base of the hidden frame above which hooks are off, or 0
  uint16_t transfer_first;  // the arguments or results that a call or return hook may inspect
  uint16_t transfer_count;
  bool yielded_in_hook;  // the hooks of the instruction at `pc` have run
};
