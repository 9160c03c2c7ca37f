// The second of the recorder's layers (see recorder.h): the Lua stack as the trace has it.
//
// `a = b + 1` gives slot `a` a new node, and stores nothing. Slots and frames are written to the real stack only when
// something else could look at them: at a link, or at a call that can run Lua, collect or raise. Until then they are
// *dirty*, and each guard's snapshot says where their values are.
//
// A variable that a closure may assign is the exception. It is accessed as memory, in the alias class of upvalues, so
// the graph's own forwarding decides what an access through an upvalue can change.
#pragma once

#include "jit/record/state/graph_emitter.h"
#include "vm/cache/instruction.h"

namespace limb::jit {

struct Slot {
  TraceValue value;
  Ref cell = kNoRef;           // an upvalue made in this trace, which holds the variable until it is closed or reopened
  bool is_typed = false;       // `value.type` holds, even if nothing is loaded
  bool is_loaded = false;      // `value` is complete
  bool is_dirty = false;       // the stack does not hold the value
  bool is_shadowed = false;    // the slot's shadow holds it
  bool is_from_entry = false;  // it has not changed since the trace was entered, so the entry's facts are about it
  bool has_stored_tag = false;
  Tag stored_tag = Tag::Nil;
};

// Values whose number only the next instruction cares about: all of a call's results, or of `...`.
struct OpenList {
  int first = -1;
  Ref count = kNoRef;  // unless it is constant, slots above the first are in the stack

  bool exists() const { return first >= 0; }
};

class FrameState : public GraphEmitter {
 public:
  // There are kMaxSlots slots, which it finds and leaves empty.
  FrameState(const Surroundings& around, CompileJob& memory, std::span<Slot> slots)
      : GraphEmitter(around, memory), slots_(slots) {}
  ~FrameState() { forgetStack(0); }

  // ---- The instruction being recorded

  lua_State* state() const { return state_; }
  int pc() const { return pc_; }
  int steps() const { return steps_; }  // how many instructions come before it in the trace
  vm::Prototype* prototype() const { return frame().prototype; }
  vm::Instruction* instruction() const { return prototype()->instructions + pc_; }
  FunctionInfo& function() const { return *function_; }
  const Flow& flow() const { return function_->flow(); }
  vm::Bytecode bytecode() const { return flow().at(pc_); }

  // ---- Frames

  const std::vector<InlineFrame>& frames() const { return frames_; }
  const InlineFrame& frame() const { return frames_.back(); }
  void pushFrame(int called, vm::CallWord call_word);
  void startFunction(vm::Prototype* callee);  // in the last frame. Null for one that is known only at run time
  vm::CallWord popFrame();                    // goes back to the instruction that made the call
  void markTailCalled();
  // VARARGPREP has copied the function to this slot, or to a place that only the runtime knows.
  void moveFrameTo(int copy, int vararg_count);
  void rebaseOnThread(const vm::Value* seen_copy);

  int checkedTop() const { return checked_top_; }  // slots below it are known to exist
  void raiseCheckedTop(int top);

  // ---- Slots. They are numbered from the outermost frame's function

  int slotOf(int register_index) const { return frame().base + register_index; }
  int top() const { return top_; }  // slots from here up are empty
  const Slot& slot(int index) const { return slots_[index]; }
  bool isShared(int index) const;

  // What the slot holds in the run that is being recorded, and the slot of a place on that stack.
  vm::Value& observed(int index) const { return state_->stack[origin_ + index]; }
  int slotAt(const vm::Value* place) const { return static_cast<int>(place - state_->stack - origin_); }

  // The trace has one pointer into the stack, from which all slots are addressed.
  Ref anchor() const { return anchor_; }
  int64_t offsetOf(int index) const { return (index - anchor_slot_) * int64_t{sizeof(vm::Value)}; }
  int slotAtOffset(int64_t offset) const {
    return anchor_slot_ + static_cast<int>(offset / int64_t{sizeof(vm::Value)});
  }
  Ref addressOf(int index) { return add(anchor_, offsetOf(index)); }

  TraceValue read(int index);  // with no guard, so perhaps of unknown type
  void write(int index, const TraceValue& value);
  void assign(int index, const TraceValue& value);  // to a slot that no upvalue points to
  void assumeType(int index, Tag type);             // that the slot cannot but have
  const OpenList& openList() const { return open_; }
  void setOpenList(OpenList list);

  void forget(int index) { slots_[index] = {}; }  // something else has written it
  void forgetStack(int first);                    // or the stack from here up
  void forgetFrom(int first);                     // these slots are dead
  void forgetRegisters();                         // after a call that may have run anything
  bool hasFullCall() const { return has_full_call_; }

  // A captured variable lives in a new upvalue, and comes back out of it when its scope ends.
  void moveToCell(int index, Ref cell) { touch(index) = {.cell = cell}; }
  void takeFromCell(int index);

  void flushSlot(int index);
  void flushBelow(int end);           // all frames, whose functions must be below it, and those slots
  void flush() { flushBelow(top_); }  // leaves everything live in the stack

  // The next trace, or the next pass of a loop, gets the value in another way than through the stack.
  void passInShadow(int index) { slots_[index].is_dirty = false; }
  void passInRegister(int index, const Slot& at_header);
  void storeShadow(int index, const TraceValue& value);

 protected:
  struct Start {
    std::span<const InlineFrame> frames;
    int pc;
    int checked_top;
  };
  void startFrames(lua_State* thread, const Start& start);
  void setAnchor(Ref anchor, int anchor_slot);  // the first points to the second
  int anchorSlot() const { return anchor_slot_; }
  void restoreSlot(const SlotRecord& record, const Ref* values);
  Slot& touch(int index);

  bool isInLastFrame(const lua_State* thread) const;
  void moveTo(int pc);
  void countStep() { ++steps_; }

  void noteStoredType(int index, Tag type);  // that a guard has found in the stack
  // The value, whose type has been proved to be the one seen. That holds for every copy of it too.
  TraceValue withSeenType(const TraceValue& value);
  void refine(const TraceValue& before, const TraceValue& after);

 private:
  void enterFrame(int pc);
  void flushFrames();
  TraceValue loadFromStack(int index);
  Ref shadowAddress(int index, dag::Type type);

  lua_State* state_ = nullptr;
  ptrdiff_t origin_ = 0;  // the place of slot 0 in the thread's stack
  std::vector<InlineFrame> frames_;
  FunctionInfo* function_ = nullptr;  // of the last frame
  int pc_ = 0;
  int steps_ = 0;

  std::span<Slot> slots_;
  int top_ = 0;
  int checked_top_ = 0;
  OpenList open_;
  Ref anchor_ = kNoRef;
  int anchor_slot_ = 1;
  bool has_full_call_ = false;
};

}  // namespace limb::jit
