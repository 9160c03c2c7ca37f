// Call frames, which live on the Lua stack in one layout for interpreted and compiled code.
//
//   base[-1]  the function; the seven bytes after its tag are the call word to the caller
//   base[0]   the first argument, or register 0
//
// Pushing a frame is one store, of the word that holds the tag and the call word. Nothing else records a call. A frame
// whose slot holds no function is hidden from scripts: the bottom of a stack, or a call that failed to start.
//
// A Protected frame adds one to lua_State::c_calls on entry (an error from kMaxCCalls up), and takes it off on return,
// when pcall's own frame returns true and the results. It changes nothing else.
#pragma once

#include <cstring>

#include "vm/object/value.h"

namespace limb::vm {

struct Instruction;

enum class CallKind : uint8_t {
  Lua,  // by CALL or TFORCALL, which the call word points to; its operands give the caller's base and the results.
        // TAILCALL calls anything but a Lua function this way too, and the RETURN after it passes the results on
  Metamethod,  // by the instruction that the call word points to, which is finished on return; base[-2] is an integer,
               // the distance from the caller's base to base[-1]
  Vararg,      // the copy that VARARGPREP makes; the distance is to the original function slot, which has the real call
               // word
  Protected,   // by pcall (distance 1) or xpcall (distance 2, the handler between); the distance is to their slot
  C,           // by C code; the distance is to the calling frame's function slot
  Closing,     // a __close run while a protected call catches an error; the distance is to the catching frame's slot
  Stopped,     // a hidden frame over a Lua frame, for a hook, finalizer or message handler; laid out as Metamethod
};

// A metamethod's function is this far past its caller's registers. Recording follows a call only if all agree on it.
constexpr int kMetamethodGap = 2;

// Bits 0-7 are the function's tag, 8-10 the kind, 11-15 flags, and 16-63 an instruction's address or a distance.
struct CallWord {
  static constexpr int kKindShift = 8;
  static constexpr int kPayloadShift = 16;
  static constexpr uint64_t kTailCalled = 1 << 11;
  static constexpr uint64_t kCatches = 1 << 12;   // C: the caller is in a lua_pcallk with a continuation
  static constexpr uint64_t kReserves = 1 << 13;  // this C frame relies on lua_State::reserved_slots
  static constexpr uint64_t kNegates = 1 << 12;   // Metamethod: __lt stands in for a missing __le
  static constexpr uint64_t kForHook = 1 << 14;   // a hidden frame under a hook
  static constexpr uint64_t kForFinalizer = 1 << 15;

  uint64_t word;

  static constexpr CallWord make(Tag tag, CallKind kind, uint64_t payload) {
    return {static_cast<uint64_t>(tag) | static_cast<uint64_t>(kind) << kKindShift | payload << kPayloadShift};
  }
  static CallWord make(Tag tag, CallKind kind, const Instruction* caller) {
    return make(tag, kind, reinterpret_cast<uint64_t>(caller));
  }
  static CallWord of(const Value* function) {
    CallWord call_word;
    std::memcpy(&call_word.word, reinterpret_cast<const char*>(function) + offsetof(Value, tag), sizeof call_word.word);
    return call_word;
  }
  void storeIn(Value* function) const {
    std::memcpy(reinterpret_cast<char*>(function) + offsetof(Value, tag), &word, sizeof word);
  }

  CallWord with(uint64_t flags) const { return {word | flags}; }
  CallWord withTag(Tag tag) const { return {(word & ~uint64_t{0xff}) | static_cast<uint64_t>(tag)}; }
  bool has(uint64_t flag) const { return (word & flag) != 0; }
  CallKind kind() const { return static_cast<CallKind>(word >> kKindShift & 7); }
  Instruction* instruction() const { return reinterpret_cast<Instruction*>(word >> kPayloadShift); }
  ptrdiff_t distance() const { return static_cast<ptrdiff_t>(word >> kPayloadShift); }
};

// What to do next with Global::running, which may be another thread than before.
enum class Transfer : uint8_t {
  Call,    // `base` is a Lua function's new frame, pushed, with its arguments in base..top; nothing else is set up
  Resume,  // run the Lua frame at `base` from `pc`; `top` matters only where that instruction takes an open list
  Record,  // as Resume, calling Compiler::record before each instruction
  Return,  // the frame at `base` (closed, and not a Vararg copy) returns the values in base..top
};

// A place in a thread's chain of frames. It holds pointers, so it is good until the stack moves.
struct Frame {
  Value* base;
  Instruction* pc;  // of a Lua frame

  Value* function() const { return base - 1; }
  bool isLua() const { return base[-1].tag == Tag::LuaClosure; }
  bool isHidden() const { return !base[-1].isFunction(); }
  // The slot that the caller called: the function's, or the original below a Vararg copy.
  Value* calledSlot() const {
    const CallWord call_word = CallWord::of(function());
    return call_word.kind() == CallKind::Vararg ? function() - call_word.distance() : function();
  }
  CallWord callWord() const { return CallWord::of(calledSlot()); }
  Frame caller() const;  // the bottom frame, whose function is stack[0], has none
};

}  // namespace limb::vm
