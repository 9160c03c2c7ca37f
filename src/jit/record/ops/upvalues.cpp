// Upvalues and closures.
//
// An upvalue that a trace makes starts out closed, and the variable's slot is redirected to it (Slot::cell). If the
// scope ends within the trace, as it does for most small closures, it never joins the thread's open list, and it may
// be sunk along with its closure. Otherwise it is reopened when the slots are flushed.
#include "jit/record/ops/instructions.h"

namespace limb::jit {

using dag::Condition;

namespace {

constexpr int64_t kLocation = offsetof(vm::Upvalue, location);
constexpr int64_t kClosed = offsetof(vm::Upvalue, closed);

// A function that has only ever had one closure is specialized to it.
TraceValue runningClosure(Recorder& recorder) {
  const int slot = recorder.frame().base - 1;
  recorder.assumeType(slot, Tag::LuaClosure);
  const TraceValue closure = recorder.readTyped(slot);
  const bool is_unique = recorder.prototype()->closure_count <= 1 && !recorder.isWidened(ExitKind::Identity);
  return is_unique ? recorder.identify(closure) : closure;
}

// Which upvalues a closure has is fixed, until debug.upvaluejoin has changed that for one closure of the function.
dag::Access accessToUpvalues(Recorder& recorder, vm::Prototype* prototype) {
  if (prototype->has_joined_closure) return memory::kBinding;
  recorder.depend(prototype, nullptr);
  return memory::kConstant;
}

bool hasKnownUpvalues(Recorder& recorder, const TraceValue& closure) {
  return accessToUpvalues(recorder, recorder.prototype()).alias == dag::kImmutable && recorder.isConstant(closure);
}

Ref upvalueOf(Recorder& recorder, const TraceValue& closure, int index) {
  if (hasKnownUpvalues(recorder, closure)) return recorder.reference(closure.seen.closure->upvalues()[index]);
  const auto offset = static_cast<int64_t>(sizeof(vm::LuaClosure) + index * sizeof(void*));
  return recorder.builder.load(dag::kI64, closure.payload, offset, accessToUpvalues(recorder, recorder.prototype()));
}

// A variable from further out than the enclosing function, as a module's are, is mostly the same in every closure.
bool guessCommonUpvalue(Recorder& recorder, const TraceValue& closure, int index) {
  if (recorder.prototype()->upvalues[index].in_stack || recorder.isWidened(ExitKind::Guess)) return false;
  const Ref seen = recorder.reference(closure.seen.closure->upvalues()[index]);
  recorder.guess(recorder.builder.compare(Condition::Equal, upvalueOf(recorder, closure, index), seen));
  return true;
}

Ref locationOf(Recorder& recorder, Ref upvalue, const vm::Upvalue* seen) {
  const bool stays_closed = recorder.isConstant(upvalue) && !seen->isOpen();
  return stays_closed ? recorder.add(upvalue, kClosed)
                      : recorder.builder.load(dag::kI64, upvalue, kLocation, memory::kBinding);
}

// For an upvalue with a box, which can be exclusive only while it is off the stack. One that this trace has made looks
// closed, but may yet be reopened.
bool guardClosed(Recorder& recorder, Ref upvalue, const vm::Upvalue* seen) {
  if (seen->isOpen() || recorder.isWidened(ExitKind::Range)) return false;
  for (int slot = 0; slot < recorder.top() && !recorder.isConstant(upvalue); ++slot) {
    if (recorder.slot(slot).cell != kNoRef) return false;
  }
  const Ref location = locationOf(recorder, upvalue, seen);
  recorder.guard(recorder.builder.compare(Condition::Equal, location, recorder.add(upvalue, kClosed)), ExitKind::Range);
  return true;
}

Ref newCell(Recorder& recorder, int slot, bool is_mutable, bool is_pending) {
  const Ref cell = recorder.allocate(sizeof(vm::Upvalue));
  const TraceValue value = is_pending ? TraceValue::nil() : recorder.read(slot);
  recorder.builder.store(cell, 0, recorder.i64(static_cast<int>(Tag::Upvalue) | is_mutable << 16), memory::kMark);
  recorder.builder.store(cell, kLocation, recorder.add(cell, kClosed), memory::kBinding);
  recorder.storeValue(cell, kClosed, value, memory::kVariable);
  recorder.moveToCell(slot, cell);
  return cell;
}

// Another closure may have captured the variable already, so the thread's list decides.
Ref captureOpen(Recorder& recorder, int slot, const vm::UpvalueDescription& description) {
  recorder.flushSlot(slot);
  const Ref upvalue = recorder.call(dag::kI64, &vm::tryCaptureSlot,
                                    {recorder.thread(), recorder.addressOf(slot), recorder.i64(description.is_mutable)},
                                    {memory::kUpvalues, memory::kUpvalues});
  recorder.guard(recorder.compare(Condition::NotEqual, upvalue, 0), ExitKind::Declined);
  if (mayBeAssigned(recorder.global, description)) recorder.forget(slot);
  return upvalue;
}

}  // namespace

TraceValue readUpvalue(Recorder& recorder, int index) {
  const TraceValue closure = runningClosure(recorder);
  vm::Upvalue* seen = closure.seen.closure->upvalues()[index];
  if (!seen->is_mutable && (hasKnownUpvalues(recorder, closure) || guessCommonUpvalue(recorder, closure, index))) {
    seen->is_watched = true;
    recorder.depend(seen, nullptr);
    return recorder.constant(*vm::share(seen->location));
  }
  const bool may_change = mayBeAssigned(recorder.global, recorder.prototype()->upvalues[index]);
  const vm::Value value = *vm::share(seen->location);
  const Ref upvalue = upvalueOf(recorder, closure, index);
  const bool is_closed = may_change && value.isBox() && guardClosed(recorder, upvalue, seen);
  const Ref location = is_closed ? recorder.add(upvalue, kClosed) : locationOf(recorder, upvalue, seen);
  return loadStoredSettled(recorder, {location, 0, may_change ? memory::kVariable : memory::kBinding}, value);
}

Next recordSetUpvalue(Recorder& recorder, Bytecode code) {
  const TraceValue closure = runningClosure(recorder);
  TraceValue value = recorder.read(recorder.slotOf(code.a()));
  const vm::Upvalue* seen = closure.seen.closure->upvalues()[code.b()];
  const Ref upvalue = upvalueOf(recorder, closure, code.b());
  const ValuePlace place{upvalue, kClosed, memory::kVariable};
  if (!value.seen.isBox() || !guardClosed(recorder, upvalue, seen)) {
    recorder.storeValue(locationOf(recorder, upvalue, seen), 0, value, memory::kVariable);
  } else if (tryOverwriteBox(recorder, place, *vm::share(seen->location), value)) {
    return {};
  } else {
    storeAnew(recorder, place, value);
  }
  recorder.barrier(upvalue, upvalue, value);
  return {};
}

Next recordClosure(Recorder& recorder, Bytecode code) {
  vm::Prototype* child = recorder.prototype()->children[code.bx()];
  const size_t size = sizeof(vm::LuaClosure) + child->upvalues.size * sizeof(void*);
  if (size > vm::kMaxCellSize || recorder.isWidened(ExitKind::Declined)) {
    recordSlowly(recorder);
    for (const vm::UpvalueDescription& description : child->upvalues) {
      if (description.in_stack) recorder.forget(recorder.slotOf(description.index));
    }
    return {};
  }
  const RegisterSet& captured = recorder.flow().capturesAt(recorder.pc()).captured;
  const int target = recorder.slotOf(code.a());
  Ref upvalues[vm::kMaxCellSize / sizeof(void*)] = {};
  for (int index = 0; index < child->upvalues.size; ++index) {
    const vm::UpvalueDescription& description = child->upvalues[index];
    const int slot = recorder.slotOf(description.index);
    if (!description.in_stack) {
      upvalues[index] = upvalueOf(recorder, runningClosure(recorder), description.index);
    } else if (recorder.slot(slot).cell == kNoRef && captured[description.index]) {
      upvalues[index] = captureOpen(recorder, slot, description);
    }
  }
  // No guard follows, so slots may change.
  for (int index = 0; index < child->upvalues.size; ++index) {
    if (upvalues[index] != kNoRef) continue;
    const int slot = recorder.slotOf(child->upvalues[index].index);
    const Ref cell = recorder.slot(slot).cell;
    upvalues[index] =
        cell != kNoRef ? cell : newCell(recorder, slot, child->upvalues[index].is_mutable, slot == target);
  }
  child->closure_count = UINT8_MAX;
  const Ref closure = recorder.allocateObject(size);
  recorder.builder.store(closure, 0, recorder.i64(static_cast<int>(Tag::LuaClosure) | child->upvalues.size << 16),
                         memory::kMark);
  recorder.builder.store(closure, offsetof(vm::LuaClosure, prototype), recorder.reference(child), memory::kConstant);
  for (int index = 0; index < child->upvalues.size; ++index) {
    recorder.builder.store(closure, static_cast<int64_t>(sizeof(vm::LuaClosure) + index * sizeof(void*)),
                           upvalues[index], accessToUpvalues(recorder, child));
  }
  recorder.write(target, TraceValue::of(Tag::LuaClosure, closure));
  return {};
}

void closeUpvalues(Recorder& recorder, int first_register) {
  const RegisterSet& captured = recorder.flow().capturesAt(recorder.pc()).captured;
  if (captured.none()) return;
  bool may_be_open = false;
  for (int index = first_register; index < recorder.prototype()->frame_size; ++index) {
    const int slot = recorder.slotOf(index);
    if (!captured[index]) continue;
    if (recorder.slot(slot).cell == kNoRef) {
      may_be_open = true;
      continue;
    }
    // The condition of a `repeat` loop is tested after its variables are closed.
    recorder.takeFromCell(slot);
  }
  if (!may_be_open) return;
  recorder.call(dag::kVoid, &vm::closeUpvalues,
                {recorder.thread(), recorder.addressOf(recorder.slotOf(first_register))},
                {memory::kUpvalues, memory::kUpvalues});
}

}  // namespace limb::jit
