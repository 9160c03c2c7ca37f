// Call frames, which live on the Lua stack in one layout for interpreted and compiled code.
//
//   base[-1]  the function that was called
//   base[0]   its first argument, or register 0
//
// Lua 5.4 keeps a record of each call in a list beside the stack. Limb has no such list. The function's slot has seven
// spare bytes after its tag, and they say how to get back to the caller. Together with the tag they make the *call
// word*, so pushing a frame is one store. For `f(x)` in Lua code, the word holds the address of the CALL instruction,
// whose operands tell where the caller's frame starts and how many results it wants.
//
// A frame whose slot holds no function is *hidden*: scripts and tracebacks do not see it. The bottom of a stack is
// one, and so is a call that failed to start.
#pragma once

#include <cstring>

#include "vm/object/language.h"
#include "vm/object/value.h"

namespace limb::vm {

struct Instruction;

// Who made a call, and so what happens when it returns. It also says what the call word's payload is: the address of
// an instruction, or a distance in slots down the stack.
enum class CallKind : uint8_t {
  // By the CALL or TFORCALL that the payload points to. A TAILCALL of anything but a Lua function is made this way
  // too, and the RETURN after it passes the results on.
  Lua,
  // By the instruction that the payload points to, which is finished on return. Its operands do not tell where the
  // frame was put, so base[-2] holds the distance from the caller's base to base[-1].
  Metamethod,
  // A vararg function moves its frame above the extra arguments, and this is the copy. The distance is to the original
  // function slot, whose call word leads to the caller.
  Vararg,
  // By pcall (distance 1) or xpcall (distance 2, with the handler between). Entering such a frame only adds one to
  // lua_State::c_calls, which is an error from kMaxCCalls up. Its return takes that off, and ends pcall's own frame
  // with true and the results.
  Protected,
  // By C code. The distance is to the calling frame's function slot.
  C,
  // A __close that runs while a protected call catches an error. The distance is to the catching frame's slot.
  Closing,
  // A hidden frame over an interrupted one, for a hook, a finalizer or a message handler. Laid out as Metamethod.
  Stopped,
};

// How far past its caller's registers a metamethod's function is put. The recorder can follow the interpreter into
// such a call only because both put the frame in the same place.
constexpr int kMetamethodGap = 2;

// Bits 0-7 are the function's tag, 8-10 the kind, 11-15 flags, and 16-63 an instruction's address or a distance.
struct CallWord {
  static constexpr int kKindShift = 8;
  static constexpr int kPayloadShift = 16;
  static constexpr uint64_t kTailCalled = 1 << 11;
  static constexpr uint64_t kCatches = 1 << 12;       // C: the caller is in a lua_pcallk with a continuation
  static constexpr uint64_t kReserves = 1 << 13;      // this C frame relies on lua_State::reserved_slots
  static constexpr uint64_t kNegates = 1 << 12;       // Metamethod: __lt stands in for a missing __le
  static constexpr uint64_t kForFinalizer = 1 << 12;  // Stopped: a hidden frame under a finalizer
  static constexpr uint64_t kForHook = 1 << 14;       // a hidden frame under a hook
  // Any other frame: the function is the __call of its first argument
  static constexpr uint64_t kThroughHandler = kLanguage.counts_extra_arguments ? 1 << 14 : 0;
  static constexpr uint64_t kLandmark = 1 << 15;  // see debug/stack_walk.h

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
  bool isForHook() const { return kind() == CallKind::Stopped && has(kForHook); }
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
  Yield,   // the thread has yielded to lua_resume, whose activation is the innermost and ends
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
