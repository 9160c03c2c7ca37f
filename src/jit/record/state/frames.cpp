// The frames of a FrameState. See frame_state.h.
#include "jit/record/state/frame_state.h"

namespace limb::jit {

void FrameState::startFrames(lua_State* thread, const Start& start) {
  forgetStack(0);
  state_ = thread;
  frames_.assign(start.frames.begin(), start.frames.end());
  top_ = steps_ = 0;
  checked_top_ = start.checked_top;
  open_ = {};
  has_full_call_ = false;
  enterFrame(start.pc);
  origin_ = thread->base - thread->stack - frame().base;
}

void FrameState::setAnchor(Ref anchor, int anchor_slot) {
  anchor_ = anchor;
  anchor_slot_ = anchor_slot;
}

void FrameState::enterFrame(int pc) {
  function_ = &traces.infoOf(prototype());
  moveTo(pc);
  reference(prototype());
}

void FrameState::moveTo(int pc) {
  pc_ = pc;
  instructionCount().complete();
  noteChange();
}

bool FrameState::isInLastFrame(const lua_State* thread) const {
  return thread == state_ && thread->base == &observed(frame().base) && thread->base[-1].tag == Tag::LuaClosure &&
         thread->base[-1].closure->prototype == prototype();
}

void FrameState::pushFrame(int called, vm::CallWord call_word) {
  frames_.push_back({.call_word = call_word.word,
                     .called = static_cast<int16_t>(called),
                     .base = static_cast<int16_t>(called + 1),
                     .is_written = false});
}

void FrameState::startFunction(vm::Prototype* callee) {
  InlineFrame& last = frames_.back();
  last.prototype = callee;
  last.base = static_cast<int16_t>(last.called + 1);
  last.vararg_count = kUnknownCount;
  setOpenList({});
  if (callee != nullptr) enterFrame(0);
}

vm::CallWord FrameState::popFrame() {
  const InlineFrame last = frame();
  const vm::CallWord call_word{last.call_word};
  frames_.pop_back();
  setOpenList({});
  forgetFrom(last.called - (call_word.kind() == vm::CallKind::Metamethod ? vm::kMetamethodGap : 0));
  if (call_word.kind() != vm::CallKind::Protected) enterFrame(vm::indexOf(prototype(), call_word.instruction()));
  return call_word;
}

// The outermost frame's call word is only in memory.
void FrameState::markTailCalled() {
  InlineFrame& last = frames_.back();
  ++last.tail_calls;
  if (frames_.size() > 1) {
    last.call_word |= vm::CallWord::kTailCalled;
    last.is_written = false;
    return;
  }
  const int64_t offset = offsetOf(last.called) + int64_t{offsetof(vm::Value, spare)};
  const Ref flags = builder.load(dag::kI8, anchor_, offset, memory::kStack);
  const Ref marked = builder.binary(dag::Op::Or, flags, builder.constant(dag::kI8, vm::CallWord::kTailCalled >> 8));
  builder.store(anchor_, offset, marked, memory::kStack);
}

void FrameState::moveFrameTo(int copy, int vararg_count) {
  InlineFrame& last = frames_.back();
  last.base = static_cast<int16_t>(copy + 1);
  last.vararg_count = static_cast<int16_t>(vararg_count);
  last.is_written = false;
  setOpenList({});
}

// Slots are counted afresh from the frame's new place.
void FrameState::rebaseOnThread(const vm::Value* seen_copy) {
  origin_ = seen_copy - state_->stack;
  forgetFrom(0);
  forgetStack(0);
  setAnchor(builder.load(dag::kI64, thread(), offsetof(lua_State, base), memory::kThread), 1);
  checked_top_ = 1 + prototype()->frame_size;
}

void FrameState::raiseCheckedTop(int top) {
  checked_top_ = std::max(checked_top_, top);
  noteChange();
}

void FrameState::flushFrames() {
  const auto store_word = [this](int index, uint64_t call_word) {
    builder.store(anchor_, offsetOf(index) + int64_t{offsetof(vm::Value, tag)}, i64(static_cast<int64_t>(call_word)),
                  memory::kStack);
    slots_[index].has_stored_tag = true;
    slots_[index].stored_tag = static_cast<Tag>(call_word);
  };
  for (InlineFrame& each : frames_) {
    if (each.is_written) continue;
    if (each.call_word != 0) store_word(each.called, each.call_word);
    if (each.isCopied()) store_word(each.base - 1, each.copyWord().word);
    each.is_written = true;
    noteChange();
  }
}

}  // namespace limb::jit
