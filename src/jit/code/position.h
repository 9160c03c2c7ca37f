// How the state of a Lua thread is described where compiled code starts or stops: which frames are inlined, and where
// each live value is.
//
// Slots are numbered from the outermost frame's called slot, which is 0.
#pragma once

#include <cstdint>
#include <vector>

#include "jit/tiering/tuning.h"
#include "vm/object/frame.h"
#include "vm/object/function.h"
#include "vm/object/userdata.h"

namespace limb::jit {

constexpr int kMaxSlots = 1280;
constexpr int kUnknownCount = -1;

struct InlineFrame {
  vm::Prototype* prototype = nullptr;  // null for the frame of pcall itself
  uint64_t call_word = 0;              // of the called slot; the outermost frame's is only in memory
  int16_t called = 0;
  int16_t base = 1;                      // above called + 1 once VARARGPREP has copied the function
  int16_t vararg_count = kUnknownCount;  // unknown only in the outermost frame, whose slot 0 is then the copy
  uint8_t tail_calls = 0;
  bool is_written = true;  // its call words are in memory

  bool operator==(const InlineFrame&) const = default;
  bool isCopied() const { return base != called + 1; }
  vm::CallWord copyWord() const {
    return vm::CallWord::make(vm::Tag::LuaClosure, vm::CallKind::Vararg, base - 1 - called);
  }
};

enum class Phase : uint8_t {
  Running,   // Param 0 points to slot 1
  Called,    // the frame has its call word and no more; Params are its base and the number of arguments
  Returned,  // the call at `pc` is over; Params are the callee's base, the first result's payload and tag, and the
             // number of results. The others are in their final slots
};

struct Position {
  std::vector<InlineFrame> frames;
  int pc = 0;  // in the last frame
  Phase phase = Phase::Running;
  int returned_slot = 0;  // the called slot of the frame that has returned

  bool operator==(const Position&) const = default;
};

// Why a guard is there. A guard that keeps failing is widened according to its kind.
enum class ExitKind : uint8_t {
  Branch,
  Type,
  Loaded,  // the type of a value just loaded, which nothing may need
  Shape,
  Identity,
  Case,
  Closure,
  Callee,
  Count,
  Bounds,
  Range,
  Declined,
  Shared,  // a box that a store would overwrite is not exclusive
  Guess,   // something that only makes the code faster
  Stale,   // a loop has long been going another way than it was compiled for
  Stack,
  Interrupt,
  Countdown,
  Cut,
};

struct ExitKindInfo {
  const char* name;
  int patience;  // how many side traces in a row try another special case before one takes the general way
  bool gets_side_trace = true;  // or else the dispatcher deals with the cause
};

constexpr ExitKindInfo kExitKinds[] = {
    {"branch", 0},
    {"type", kPatienceWithTypes},
    {"type of a loaded value", kLeastPatience},
    {"table shape", kPatienceWithShapes},
    {"another value", kLeastPatience},
    {"another case", kLeastPatience},
    {"another closure", kPatienceWithCallees},
    {"another function", kPatienceWithCallees},
    {"number of values", kPatienceWithCounts},
    {"array bounds", kPatienceWithBounds},
    {"number range", kLeastPatience},
    {"slow path", kLeastPatience},
    {"shared box", kMostFailuresInARow},
    {"guess", 0, false},
    {"stale loop", 0, false},
    {"stack size", 0, false},
    {"interrupt", 0, false},
    {"count hook", 0, false},
    {"end of trace", 0},
};
constexpr const ExitKindInfo& infoOf(ExitKind kind) { return kExitKinds[static_cast<int>(kind)]; }

// One slot of a snapshot. The number of values that it takes from the snapshot is in brackets.
struct SlotRecord {
  enum class Kind : uint8_t {
    Stored,    // [0] in the stack, with this tag
    Constant,  // [1] in the stack, with this tag and a payload that is known
    Bare,      // [0] a tag with no payload
    Typed,     // [1] a payload for this tag
    Dynamic,   // [2] a payload and a tag
    Boolean,   // [1] an i1
    Unboxed,   // [1] a wide integer or a vector
    Shadowed,  // [0] the same, at rest in the slot's shadow
    Cell,      // [1] a closed upvalue that stands in for the open one of this slot
    Open,      // [1] the number of values in the open list that starts here
  };

  uint16_t slot;
  Kind kind;
  vm::Tag tag;
  uint32_t type_code;  // of a box; for the kinds from Bare to Boolean, 1 if the stack has the tag already

  int valueCount() const {
    if (kind == Kind::Stored || kind == Kind::Bare || kind == Kind::Shadowed) return 0;
    return kind == Kind::Dynamic ? 2 : 1;
  }
};

// What a trace that starts from a snapshot does first.
enum class Resumption : uint8_t {
  Retry,     // the instruction whose guard failed
  Advance,   // anything; the exit itself was progress
  Link,      // choose another entry to link to
  NewFrame,  // decide whether the last frame stays inlined
  Prologue,  // set up the last frame, which is in Phase::Called
};

// What a trace and its ancestors have allocated so far.
enum class Allocation : uint8_t { Nothing, Cells, Objects };  // the last includes a table or a closure

// The first value of every snapshot is a pointer to `anchor`; the records take the rest in order.
struct SnapshotLayout {
  uint32_t first_record;
  uint32_t first_frame;
  int32_t pc;
  uint16_t record_count;
  uint16_t anchor;
  int16_t to_guard;      // from `pc` to the instruction that made the guard, or 0 if that is far
  uint16_t checked_top;  // slots below it are known to exist
  int16_t uncounted;     // instructions that have run, and are not off the thread's countdown yet
  uint8_t frame_count;
  Resumption resumption;
  bool is_first_step;  // nothing of the trace has run yet
  Allocation allocation;
};

// Whether it can pay to know which value of this type a slot holds.
constexpr bool hasIdentity(vm::Tag tag) {
  return tag == vm::Tag::Builtin || (tag >= vm::Tag::Table && tag <= vm::Tag::Userdata);
}

// What is known of a slot when a trace is entered.
struct Fact {
  uint16_t slot;
  vm::Tag tag;
  bool has_payload = false;
  uint32_t type_code = 0;  // of a box, or 0
  uint64_t payload = 0;

  bool holdsFor(const vm::Value& value) const {
    if (value.tag != tag || (has_payload && value.bits != payload)) return false;
    return type_code == 0 || value.box->type_code == type_code;
  }
};

// A wide integer or vector that passes from one trace to the next unboxed, beside the stack.
struct ShadowSlot {
  uint16_t slot;
  vm::Tag tag;
  uint32_t type_code;

  bool operator==(const ShadowSlot&) const = default;
};

}  // namespace limb::jit
