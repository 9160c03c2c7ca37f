// See recorder.h.
#include "jit/record/recorder.h"

#include "jit/baseline/field_sites.h"
#include "jit/record/ends/links.h"
#include "jit/record/ops/instructions.h"
#include "jit/tools/dump.h"
#include "vm/debug/hook_mask.h"

namespace limb::jit {

using dag::Op;

void Recorder::reset(lua_State* thread, const Start& start) {
  startFrames(thread, start);
  next_ = {.pc = start.pc};
  deoptimizations_ = global->deoptimizations;
  own_loop_ = {};
  boundaries_ = {};
  invariant_loads_.clear();
}

void Recorder::startAtEntry(lua_State* thread, Entry& start) {
  const Position& position = start.site->position;
  const bool is_called = position.phase == Phase::Called;
  startJob(Allocation::Nothing);
  job().trace->entry = job().trace->home = &start;
  int checked_top = 1;
  for (const InlineFrame& each : position.frames) {
    if (each.prototype == nullptr) continue;
    reference(each.prototype);
    if (!is_called) checked_top = std::max(checked_top, each.base + each.prototype->frame_size);
  }
  reset(thread, {position.frames, position.pc, checked_top});
  setAnchor(builder.emit(Op::Param, dag::kI64), position.phase == Phase::Returned ? position.returned_slot + 1 : 1);
  startSpeculation(start.facts, is_called ? Resumption::Prologue : Resumption::Retry);
  for (const ShadowSlot& shadow : start.shadows)
    restoreSlot({shadow.slot, SlotRecord::Kind::Shadowed, shadow.tag, shadow.type_code}, nullptr);

  if (position.phase == Phase::Returned) {
    countStep();  // the call, which is over
    expect(receiveResults(*this, position.returned_slot));
  } else if (is_called) {
    setOpenList({1, builder.emit(Op::Param, dag::kI64, kNoRef, kNoRef, kNoRef, 1)});
    recordPrologue(*this);
  } else {
    if (flow().loopAt(pc()) != nullptr) own_loop_ = openLoop(*this);
    poll(*this);
  }
  countWork(*this);
}

void Recorder::startAtExit(lua_State* thread, Trace& parent, uint32_t exit_index, bool is_usual_way) {
  const SnapshotLayout& layout = parent.layoutOf(exit_index);
  const ExitKind kind = parent.kindOf(exit_index);
  const int patience = infoOf(kind).patience;
  startJob(layout.allocation);
  Trace& side = *job().trace;
  side.parent = &parent;
  side.parent_exit = exit_index;
  side.home = parent.home;
  side.is_side_pass = parent.is_side_pass || exit_index < parent.peeled_exits;
  side.starts_advanced = parent.starts_advanced || !layout.is_first_step;
  if (patience != 0) side.failures_in_a_row = 1 + (layout.is_first_step ? parent.failures_in_a_row : 0);
  side.seeks_alternative = is_usual_way || (parent.seeks_alternative && side.failures_in_a_row > 1);
  reset(thread, {parent.framesOf(layout), layout.pc, layout.checked_top});
  instructionCount() = InstructionCount(layout.uncounted);
  if (patience != 0 && side.failures_in_a_row >= patience) function().widen(pc(), kind);

  std::vector<Ref> values;
  isel::inheritExit(parent.code, exit_index, builder, values, job().inheritance);
  const Ref* next = values.data();
  setAnchor(*next++, layout.anchor);
  for (const SlotRecord& record : parent.recordsOf(layout)) {
    restoreSlot(record, next);
    next += record.valueCount();
  }
  startSpeculation({}, layout.resumption);
  if (layout.resumption == Resumption::Prologue) recordPrologue(*this);
}

void Recorder::expect(Next next) {
  if (status() != Status::Recording) return;
  if (next.pc == Next::kFollowing) next.pc = flow().successorsOf(pc()).targets[0];
  if (next.arrival == Arrival::Call) resumeBy(Resumption::NewFrame);
  next_ = next;
}

void Recorder::dropIfOrphaned() {
  if (trace().parent != nullptr && trace().parent->is_dead) drop("its parent is gone");
}

// Where the function tier has met several shapes, the trace need not find that out by one failed guard after another.
void Recorder::takeFeedback() {
  const CompiledFunction* compiled = function().compiled.get();
  if (compiled == nullptr || !vm::hasTrait(bytecode().opcode(), vm::kIndexes)) return;
  const auto* site = static_cast<const baseline::FieldSite*>(compiled->dataAt(pc()));
  if (site != nullptr && site->hasMetSeveralShapes()) function().widen(pc(), ExitKind::Shape);
}

// The hook may change anything. Unless it is due this often, another recording will do better than a trace that is cut.
void Recorder::stopForHook(const lua_State* thread) {
  steps() < thread->hook_period / 2 ? drop("a count hook was due") : cut();
}

void Recorder::step(lua_State* thread) {
  if (status() != Status::Recording) return;
  if (thread->hook_mask != 0 && thread->hook_countdown <= 1) return stopForHook(thread);
  const int reached = isInLastFrame(thread) ? vm::indexOf(prototype(), thread->pc) : -1;
  if (reached != next_.pc && reached > pc() && reached < next_.recorded_end) return;
  if (reached != next_.pc || deoptimizations_ != global->deoptimizations) return cut();
  moveTo(next_.pc);
  if (!openList().exists()) forgetFrom(slotOf(flow().liveTop(pc())));
  startInstruction();
  takeFeedback();
  if (boundaries_.endsHere(*this, next_.arrival)) return;
  // A vararg function's frame is not decided on until it has been moved, one instruction later.
  if (resumption() != Resumption::NewFrame) resumeBy(Resumption::Retry);
  // An exit of any kind, so that every general way gets recorded too.
  if (options.has(Stress::Exits))
    forceExit(static_cast<ExitKind>((pc() + statistics.traces) % (static_cast<int>(ExitKind::Declined) + 1)));
  if (options.dumps(Stage::Trace)) listInstruction(job().listing, prototype(), pc(), frames().size() - 1);
  if (global->counts_instructions && vm::isCounted(prototype(), pc())) {
    allowInstructions(2);
    coverInstructions(1);
  }
  expect(recordInstruction(*this));
  countStep();
}

// An error, a yield or a metamethod has taken the interpreter elsewhere. What is recorded holds all the same, and the
// exit gets a side trace of its own if it is ever reached.
void Recorder::cut() {
  if (status() != Status::Recording) return;
  if (steps() == 0) return drop("nothing was recorded");
  moveTo(next_.pc);
  if (resumption() == Resumption::Retry) resumeBy(Resumption::Advance);
  builder.emit(Op::Exit, dag::kVoid, snapshot(), kNoRef, kNoRef, static_cast<int64_t>(ExitKind::Cut));
  setStatus(Status::Complete);
}

CompileJob* Recorder::finish() {
  dropIfOrphaned();
  const bool is_complete = status() == Status::Complete;
  setStatus(Status::Idle);
  job().has_advanced = trace().starts_advanced || steps() != 0;
  return is_complete ? &job() : nullptr;
}

void Recorder::guardBounds(Ref inside) {
  if (!own_loop_.is_counted || isWidened(ExitKind::Guess) || isConstant(inside)) return guard(inside, ExitKind::Bounds);
  builder.emit({.op = Op::Guard,
                .flags = dag::kHoistable,
                .operands = {inside, snapshot()},
                .immediate = static_cast<int64_t>(ExitKind::Guess)});
}

}  // namespace limb::jit
