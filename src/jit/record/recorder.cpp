// Starts a recording from an entry or an exit, and follows the interpreter.
#include "jit/record/recorder.h"

#include "jit/engine.h"
#include "jit/record/ops/instructions.h"
#include "jit/tools/dump.h"

namespace limb::jit {

using dag::Op;

constexpr size_t kUsualSnapshots = 8;  // room for them saves the first few reallocations

Recorder::Recorder(Engine& owner) : engine(owner), global(owner.global()), slots(kMaxSlots) {}

void Recorder::reset(lua_State* thread) {
  builder.reset();
  forgetStack(0);
  status = Status::Recording;
  state = thread;
  trace = std::make_unique<Trace>();
  trace->layouts.reserve(kUsualSnapshots);
  trace->records.reserve(kUsualSnapshots * kUsualSnapshots);
  trace->references.reserve(kUsualSnapshots);
  required.clear();
  provided.clear();
  dependencies.clear();
  carried.clear();
  own_loop = nullptr;
  invariant_loads.clear();
  boxes_.clear();
  listing.clear();
  open = {};
  top = steps = unrolled = prepared_at = 0;
  skipped_end = 0;
  sequel = Sequel::Retry;
  is_at_join = has_full_call = has_allocated = may_require = is_in_counted_loop = false;
  disturbances = global->disturbances;
  snapshot_ = kNoRef;
  first_of_step_ = 0;
}

void Recorder::enterFrame(int first_pc) {
  profile = &engine.profileOf(prototype());
  pc = next_pc = first_pc;
  reference(prototype());
}

void Recorder::startAtEntry(lua_State* thread, Entry& start) {
  reset(thread);
  const Position& position = start.site->position;
  trace->entry = trace->home = &start;
  frames = position.frames;
  checked_top = 0;
  for (const InlineFrame& each : frames) {
    if (each.prototype == nullptr) continue;
    reference(each.prototype);
    checked_top = std::max(checked_top, each.base + each.prototype->frame_size);
  }
  enterFrame(position.pc);
  origin = thread->base - thread->stack - frame().base;
  anchor = builder.emit(Op::Param, dag::kI64);
  anchor_slot = position.phase == Phase::Returned ? position.returned_slot + 1 : 1;
  enterWithFacts(start);

  if (position.phase == Phase::Returned) {
    receiveResults(*this, position.returned_slot);
  } else if (position.phase == Phase::Called) {
    checked_top = 1;
    sequel = Sequel::Prologue;
    open = {1, builder.emit(Op::Param, dag::kI64, kNoRef, kNoRef, kNoRef, 1)};
    recordPrologue(*this);
  } else {
    if (flow().loopAt(pc) != nullptr) openLoop(*this);
    poll(*this);
  }
  countWork(*this);
}

void Recorder::enterWithFacts(const Entry& start) {
  provided = start.facts;
  may_require = true;
  for (const Fact& fact : provided) touch(fact.slot).is_pristine = true;
  for (const ShadowSlot& shadow : start.shadows) {
    restoreRecord({shadow.slot, SlotRecord::Kind::Shadowed, shadow.tag, shadow.type_code}, nullptr);
  }
}

void Recorder::startAtExit(lua_State* thread, Trace& parent, uint32_t exit_index) {
  reset(thread);
  const isel::ExitSite& site = parent.code.exits[exit_index];
  const SnapshotLayout& layout = parent.layouts[site.snapshot_number];
  const auto kind = static_cast<ExitKind>(site.client_number);
  trace->parent = &parent;
  trace->home = parent.home;
  trace->is_detour = parent.is_detour || exit_index < parent.peeled_exits;
  trace->starts_advanced = parent.starts_advanced || !layout.is_first_step;
  trace->parent_exit = exit_index;
  frames.assign(parent.framesOf(layout).begin(), parent.framesOf(layout).end());
  enterFrame(layout.pc);
  origin = thread->base - thread->stack - frame().base;
  checked_top = layout.checked_top;

  const int patience = infoOf(kind).patience;
  if (patience != 0) trace->chain = 1 + (layout.is_first_step ? parent.chain : 0);
  if (patience != 0 && trace->chain >= patience) profile->at(pc).widened |= 1 << static_cast<int>(kind);

  std::vector<Ref> values;
  isel::inheritExit(parent.code, exit_index, builder, values, inheritance);
  const Ref* next = values.data();
  anchor = *next++;
  anchor_slot = layout.anchor;
  for (const SlotRecord& record : parent.recordsOf(layout)) {
    restoreRecord(record, next);
    next += record.valueCount();
  }
  has_allocated = layout.has_allocated;
  sequel = layout.sequel;
  if (sequel == Sequel::Prologue) recordPrologue(*this);
}

void Recorder::restoreRecord(const SlotRecord& record, const Ref* values) {
  using Kind = SlotRecord::Kind;
  if (record.kind == Kind::Open) {
    open = {record.slot, values[0]};
    return;
  }
  Slot& slot = touch(record.slot);
  if (record.kind == Kind::Cell) {
    slot.cell = values[0];
    return;
  }
  const bool is_clean = record.kind == Kind::Stored || record.kind == Kind::Constant;
  const bool is_native = record.kind == Kind::Unboxed || record.kind == Kind::Shadowed;
  slot.value = Operand::of(record.tag, record.valueCount() == 0 || is_native ? kNoRef : values[0]);
  if (record.kind == Kind::Dynamic) slot.value.tag = values[1];
  if (record.kind == Kind::Boolean) slot.value = Operand::boolean(values[0]);
  if (record.kind == Kind::Unboxed) slot.value.unboxed = values[0];
  if (is_native) slot.value.type_code = record.type_code;
  slot.is_typed = slot.value.isTyped();
  slot.is_shadowed = record.kind == Kind::Shadowed;
  slot.is_loaded = record.kind != Kind::Stored && !slot.is_shadowed;
  slot.is_dirty = !is_clean;
  slot.has_stored_tag = is_clean || (!is_native && record.type_code != 0);
  slot.stored_tag = record.tag;
}

bool Recorder::isWhereExpected(const lua_State* thread) {
  return thread == state && thread->base == thread->stack + origin + frame().base &&
         thread->base[-1].tag == Tag::LuaClosure && thread->base[-1].closure->prototype == prototype();
}

Recorder::Status Recorder::step(lua_State* thread) {
  if (status != Status::Recording) return status;
  const int reached = isWhereExpected(thread) ? vm::indexOf(prototype(), thread->pc) : -1;
  if (reached != next_pc && reached >= skipped_from && reached < skipped_end) return status;
  if (reached != next_pc || disturbances != global->disturbances) {
    cut();
    return status;
  }
  skipped_end = 0;
  pc = next_pc;
  forgetSnapshot();
  if (!open.exists()) forgetFrom(slotOf(flow().liveTop(pc)));
  first_of_step_ = graph.size();
  if (endsHere(*this)) return status;
  if (sequel != Sequel::NewFrame) sequel = Sequel::Retry;
  // An exit of any kind, so that every general way gets recorded too.
  if (engine.options().has(Stress::Exits))
    forceExit(static_cast<ExitKind>((pc + engine.statistics().traces) % (static_cast<int>(ExitKind::Declined) + 1)));
  if (engine.options().dumps(Stage::Trace)) listInstruction(listing, prototype(), pc, frames.size() - 1);
  recordInstruction(*this);
  ++steps;
  return status;
}

// An error, a yield or a metamethod has taken the interpreter elsewhere. What is recorded holds all the same, and the
// exit gets a side trace of its own if it is ever reached.
void Recorder::cut() {
  if (status != Status::Recording) return;
  if (steps == 0) return drop("nothing was recorded");
  pc = next_pc;
  if (sequel == Sequel::Retry) sequel = Sequel::Advance;
  forgetSnapshot();
  builder.emit(Op::Exit, dag::kVoid, snapshot(), kNoRef, kNoRef, static_cast<int64_t>(ExitKind::Cut));
  status = Status::Complete;
}

void Recorder::drop(const char* reason) {
  status = Status::Dropped;
  drop_reason = reason;
}

}  // namespace limb::jit
