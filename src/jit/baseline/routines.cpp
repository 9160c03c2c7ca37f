// See routines.h.
//
// Each routine calls a C++ function that may do anything. That function gives the code to go on with, and leaves its
// Params in TraceData::transfer. Where no code can go on with the machine stack as it is, it does not return.
#include "jit/baseline/routines.h"

#include "jit/baseline/function_emitter.h"
#include "jit/engine.h"
#include "jit/runtime/exits.h"
#include "jit/runtime/suspension.h"
#include "vm/bytecode/control_flow.h"
#include "vm/debug/hook_mask.h"
#include "vm/exec/call.h"
#include "vm/exec/step.h"

namespace limb::jit::baseline {
namespace {

using vm::Transfer;
using vm::Value;

// One visit to the runtime, on behalf of one Lua frame.
class Visit {
 public:
  Visit(vm::Global* global, const Value* base)
      : state(global->running), engine_(Engine::of(global)), suspension_(global), height_(base - state->stack) {}

  const CompiledFunction& function() const { return *compiledFunctionOf(state->base[-1].closure->prototype); }
  HotSpots& spots() const { return engine_.dispatcher().spots(); }
  uint64_t* params() const { return engine_.compiler().space().data().transfer; }
  bool isUndisturbed() const {
    return suspension_.resume() && state->global->running == state && vm::allowsCompiledCode(state);
  }

  const void* proceed(Transfer transfer) const {
    while (transfer == Transfer::Return && state->global->running == state && isInCallee())
      transfer = vm::finishReturn(state);
    const void* code = isUndisturbed() ? codeFor(transfer) : nullptr;
    if (code == nullptr) abandon(transfer);
    return code;
  }

  [[noreturn]] void abandon(Transfer transfer) const {
    if (!suspension_.resume()) engine_.dispatcher().abandonAtDeoptimization(transfer);
    engine_.dispatcher().abandon(transfer);
  }

  lua_State* const state;

 private:
  bool isInCallee() const { return state->base - state->stack > height_; }

  const void* codeFor(Transfer transfer) const {
    const FunctionRoutines& routines = engine_.compiler().space().data().routines;
    if (transfer == Transfer::Return) {
      takeResults(state, params());
      return routines.leave_frame;
    }
    if (transfer != Transfer::Resume && transfer != Transfer::Call) return nullptr;
    const vm::Prototype* prototype = state->base[-1].closure->prototype;
    if (transfer == Transfer::Resume)
      return function().resume(state->base, vm::indexOf(prototype, state->pc), params());
    params()[0] = reinterpret_cast<uint64_t>(state->base);
    params()[1] = state->top - state->base;
    params()[2] = reinterpret_cast<uint64_t>(prototype->entry_code);
    return prototype->entry_code != nullptr && isInCallee() ? routines.call_frame : prototype->entry_code;
  }

  Engine& engine_;
  Suspension suspension_;
  ptrdiff_t height_;
};

void moveTo(lua_State* state, Value* base, int pc) {
  state->base = base;
  state->pc = base[-1].closure->prototype->instructions + pc;
}

// The result is the highest live register.
const void* serveAllocation(vm::Global* global, int pc, Value* base) {
  const Visit visit(global, base);
  const Bytecode word{base[-1].closure->prototype->code[pc]};
  moveTo(visit.state, base, pc + (vm::hasTrait(word.opcode(), vm::kSkips) ? 2 : 1));
  visit.state->top = base + word.a() + 1;
  vm::handleInterruptsBelowTop(visit.state);
  return visit.proceed(Transfer::Resume);
}

// The interpreter counts this instruction again, and calls the hook.
const void* serveCountdown(vm::Global* global, int pc, Value* base) {
  const Visit visit(global, base);
  moveTo(visit.state, base, pc);
  ++visit.state->hook_countdown;
  visit.spots().serveCountdown(visit.state);
  visit.abandon(Transfer::Resume);
}

const void* serveLoop(vm::Global* global, int pc, Value* base) {
  const Visit visit(global, base);
  lua_State* state = visit.state;
  const vm::Successors successors = vm::successorsOf({base[-1].closure->prototype->code[pc]}, pc);
  const int target = successors.pcs[successors.count - 1];
  moveTo(state, base, target);
  int32_t* counter = visit.function().counterAt(pc);
  if (global->interrupts.load(std::memory_order_relaxed) != 0) vm::handleInterrupts(state);
  Transfer transfer = Transfer::Resume;
  const void* trace =
      visit.isUndisturbed() && *counter <= 0 ? visit.spots().atSite(state, pc - target, counter, transfer) : nullptr;
  if (trace == nullptr || !visit.isUndisturbed()) return visit.proceed(transfer);
  visit.params()[0] = reinterpret_cast<uint64_t>(state->base);
  return trace;
}

// For whichever test of a function's prologue has failed.
const void* serveCall(vm::Global* global, int argument_count, Value* base) {
  const Visit visit(global, base);
  lua_State* state = visit.state;
  state->base = base;
  state->top = base + argument_count;
  int32_t* counter = visit.function().call_counter;
  if (*counter <= 0 && visit.spots().atPublicEntry(state, Transfer::Call, counter) == Transfer::Record)
    visit.abandon(Transfer::Record);
  vm::prepareFrame(state);
  vm::safepoint(state);
  if (__builtin_frame_address(0) < global->compiled_stack_floor) visit.abandon(Transfer::Resume);
  return visit.proceed(Transfer::Resume);
}

// The Lua frame that a returning one goes back to, past any pcalls.
const Value* ownerOf(const lua_State* state) {
  vm::Frame frame = vm::currentFrame(state).caller();
  while (!frame.isLua()) frame = frame.caller();
  return frame.base;
}

// A frame that call_frame entered has returned.
const void* finishFrame(vm::Global* global) {
  putResults(global->running, Engine::of(global).compiler().space().data().transfer);
  return Visit(global, ownerOf(global->running)).proceed(Transfer::Return);
}

const void* serveReturn(vm::Global* global) {
  lua_State* state = global->running;
  putResults(state, Engine::of(global).compiler().space().data().transfer);
  const vm::Frame caller = vm::currentFrame(state).caller();
  const Visit visit(global, caller.base);
  const vm::Prototype* prototype = caller.function()->closure->prototype;
  int32_t* counter = compiledFunctionOf(prototype)->counterAt(vm::indexOf(prototype, caller.pc));
  return visit.proceed(visit.spots().atPublicEntry(state, Transfer::Return, counter));
}

class RoutineWriter {
 public:
  RoutineWriter(const uint8_t* address, TraceData& data) : address_(address), data_(data) { code.start(address); }

  const void* here() const { return address_ + code.offset(); }

  // The function's second argument is in place.
  template <typename Function>
  const void* visiting(Function* function) {
    const void* start = here();
    code.move(kFirst, kContext);
    code.move(argument(2), kFrame);
    code.move(argument(3), Place::constant(reinterpret_cast<const void*>(function)));
    code.move(argument(4), kContext.field(offsetof(vm::Global, compiled_stack_pointer)));
    code.callFunction(reinterpret_cast<const void*>(isel::callOut));
    code.move(kFirst, kPayload);
    for (int index = 0; index < 4; ++index) code.move(param(index), Place::at(&data_.transfer[index]));
    code.jump(kFirst);
    return start;
  }

  template <typename Function>
  const void* visitingWithResults(Function* function) {
    const void* start = here();
    for (int index = 0; index < 4; ++index) code.move(Place::at(&data_.transfer[index]), param(index));
    visiting(function);
    return start;
  }

  static Place param(int index) { return Place::of(isel::kParamRegisters[index]); }
  static Place argument(int index) { return Place::of(isel::kArgumentRegisters[index]); }

  isel::MacroAssembler code;

 private:
  const uint8_t* address_;
  TraceData& data_;
};

}  // namespace

const void* step(vm::Global* global, int pc, Value* base) {
  const Visit visit(global, base);
  moveTo(visit.state, base, pc);
  return visit.proceed(vm::startInstruction(visit.state));
}

std::vector<uint8_t> emitRoutines(const uint8_t* address, TraceData& data) {
  RoutineWriter writer(address, data);
  FunctionRoutines& routines = data.routines;
  routines.step = writer.visiting(step);
  routines.serve_allocation = writer.visiting(serveAllocation);
  routines.serve_countdown = writer.visiting(serveCountdown);
  routines.serve_loop = writer.visiting(serveLoop);
  routines.serve_call = writer.visiting(serveCall);
  routines.serve_return = writer.visitingWithResults(serveReturn);
  routines.call_frame = writer.here();
  writer.code.callCode(RoutineWriter::param(2));
  writer.visitingWithResults(finishFrame);
  routines.leave_frame = writer.here();
  writer.code.returnFromCode();
  const std::span<const uint8_t> bytes = writer.code.finish();
  return {bytes.begin(), bytes.end()};
}

}  // namespace limb::jit::baseline
