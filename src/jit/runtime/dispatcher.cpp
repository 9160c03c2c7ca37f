// See dispatcher.h.
#include "jit/runtime/dispatcher.h"

#include <algorithm>
#include <bit>

#include "jit/runtime/exits.h"
#include "jit/runtime/routines.h"
#include "vm/cache/instruction.h"
#include "vm/debug/hook_mask.h"
#include "vm/exec/call.h"

namespace limb::jit {

using vm::Transfer;

namespace {

// The function that runs next. A return is to a call instruction.
vm::Prototype* functionAfter(const lua_State* state, Transfer transfer) {
  const vm::Frame frame = vm::currentFrame(state);
  return (transfer == Transfer::Return ? frame.caller() : frame).function()->closure->prototype;
}

}  // namespace

void Dispatcher::grantCStack(size_t size) {
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  granted_size_ = std::min(size, here);
  granted_floor_ = here - granted_size_;
}

// Nothing tells how large a C stack is: a fiber's may even lie inside its thread's. So on one that was not granted,
// activations that are twice as deep get half as much each, and all of them together take little.
uintptr_t Dispatcher::floorFor(const lua_State* state, uintptr_t here) const {
  const uintptr_t floor = here - (kMachineStack >> (std::bit_width(state->activation->depth) - 1));
  return floor - granted_floor_ < granted_size_ ? granted_floor_ : floor;
}

// `results` spares a function that C has called the search for compiled code to return to.
[[gnu::always_inline]] inline uint64_t Dispatcher::runOnce(const lua_State* state, const void* code,
                                                           const uint64_t params[4], uint64_t* results) {
  spots_.countWork(1);
  limitStack(state);
  global_->compiled_stack_floor =
      reinterpret_cast<void*>(floorFor(state, reinterpret_cast<uintptr_t>(__builtin_frame_address(0))));
  return compiler_.space().stubs().enter(global_, code, params, results);
}

// A counter of the interpreter's is at a backward jump, or is its function's.
Transfer Dispatcher::enter(lua_State* state, int32_t* counter) {
  spots_.countWork(1);
  *counter = options_.countsWork() ? 1 : kDormantCount;
  if (!compiler_.isOn() || (state->hook_mask != 0 && !spots_.admitsCountHook(state, counter))) return Transfer::Resume;
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const bool is_call = counter == &prototype->heat;
  Transfer transfer = Transfer::Resume;
  uint64_t params[4] = {reinterpret_cast<uint64_t>(state->base), prototype->parameter_count};
  const void* code = nullptr;
  if (compiledFunctionOf(prototype) == nullptr) {
    const ptrdiff_t loop_size = reinterpret_cast<char*>(counter) - reinterpret_cast<char*>(state->pc);
    const int length = is_call ? prototype->code.size : static_cast<int>(loop_size / sizeof(vm::Instruction));
    code = spots_.atSite(state, length, counter, transfer);
  } else if (compiler_.policy().takeLoss()) {
    *counter = kRestAfterLoss;
    spots_.countWork(kRestAfterLoss);
    return Transfer::Resume;
  } else {
    compiler_.stopRecording();
  }
  if (code == nullptr && transfer == Transfer::Resume && compiledFunctionOf(prototype) != nullptr) {
    *counter = 0;
    if (is_call && !prototype->is_vararg) code = prototype->entry_code;
    if (code == nullptr) code = findFunctionCode(transfer, params);
  }
  return code != nullptr ? runOn(runOnce(state, code, params, nullptr)) : transfer;
}

bool Dispatcher::isCalm(const lua_State* state) const {
  return (state->hook_mask | global_->interrupts.load(std::memory_order_relaxed)) == 0 && compiler_.isOn();
}

[[gnu::noinline]] Transfer Dispatcher::findCodeAndRun(Transfer transfer) {
  uint64_t params[4] = {};
  const void* code = findCode(transfer, params);
  return code != nullptr ? runOn(runOnce(global_->running, code, params, nullptr)) : transfer;
}

// These two do the usual case themselves, since a comparator or a host's callback is often shorter than findCode.
Transfer Dispatcher::call(lua_State* state) {
  const void* code = state->base[-1].closure->prototype->entry_code;
  if (code == nullptr || !isCalm(state)) [[unlikely]]
    return findCodeAndRun(Transfer::Call);
  const uint64_t params[4] = {reinterpret_cast<uint64_t>(state->base), static_cast<uint64_t>(state->top - state->base)};
  uint64_t* results = compiler_.space().data().transfer;
  const uint64_t outcome = runOnce(state, code, params, results);
  if (outcome != kColdReturn || results[0] != params[0] || results[3] > 1) [[unlikely]]
    return runOn(outcome);
  state->base = reinterpret_cast<vm::Value*>(results[0]);
  *state->base = vm::Value(static_cast<vm::Tag>(results[2]), results[1]);
  state->top = state->base + results[3];
  return Transfer::Return;
}

Transfer Dispatcher::resume(lua_State* state) {
  const void* code = vm::CallWord::of(state->base - 1).instruction()->return_code;
  if (code == nullptr || !isCalm(state)) [[unlikely]]
    return findCodeAndRun(Transfer::Return);
  uint64_t params[4];
  takeResults(state, params);
  const uint64_t outcome = runOnce(state, code, params, nullptr);
  return outcome == kYielded ? Transfer::Yield : runOn(outcome);
}

// Acts on the way that compiled code has ended, and runs more of it for as long as there is any.
[[gnu::noinline]] Transfer Dispatcher::runOn(uint64_t outcome) {
  for (uint64_t params[4] = {}; outcome != kYielded;) {
    lua_State* state = global_->running;
    const uint64_t* handed = compiler_.space().data().transfer;
    auto transfer = static_cast<Transfer>(outcome);
    if (outcome == kColdReturn) {
      const vm::CallWord call_word = vm::CallWord::of(reinterpret_cast<vm::Value*>(handed[0]) - 1);
      transfer = putResults(state, handed);
      if (call_word.kind() == vm::CallKind::C && state->activation->thread == state) return transfer;
    } else if (outcome == kColdCall) {
      state->base = reinterpret_cast<vm::Value*>(handed[0]);
      state->top = state->base + handed[1];
      transfer = Transfer::Call;
    }
    if (std::exchange(was_deoptimized_, false)) {
      ++statistics_.exits;
      return transfer;
    }
    const bool is_exit = outcome < kColdReturn && last_exit_ != kNoExit;
    if (is_exit) transfer = afterExit(state, transfer);
    // What has just exited must not be entered again at the same place.
    const void* code = is_exit ? findFunctionCode(transfer, params) : findCode(transfer, params);
    if (code == nullptr) {
      statistics_.exits += !is_exit && (transfer != Transfer::Return || !vm::endsActivation(global_->running)) ? 1 : 0;
      return transfer;
    }
    outcome = runOnce(global_->running, code, params, nullptr);
  }
  return Transfer::Yield;
}

Transfer Dispatcher::leave(uint32_t number, const isel::MachineState& machine) {
  last_exit_ = number;
  TraceTable& traces = compiler_.traces();
  CodeSpace& space = compiler_.space();
  if ((number & kEntryStubFlag) != 0)
    return restoreAtEntry(global_, space, traces.entry(number & ~kEntryStubFlag), machine);
  const Trace& trace = *traces.exit(number).trace;
  return restoreAtExit(global_, space, trace, number - trace.first_exit, machine, traces.exitWords());
}

void Dispatcher::abandon(Transfer transfer) {
  last_exit_ = kNoExit;
  compiler_.space().stubs().abandon(global_, static_cast<uint64_t>(transfer));
  __builtin_unreachable();
}

void Dispatcher::abandonAtDeoptimization(Transfer transfer) {
  was_deoptimized_ = true;
  compiler_.policy().noteLoss();
  abandon(transfer);
}

Transfer Dispatcher::afterExit(lua_State* state, Transfer transfer) {
  ++statistics_.exits;
  if ((last_exit_ & kEntryStubFlag) == 0) return spots_.afterExit(state, last_exit_, transfer);
  return spots_.afterEntryStub(state, compiler_.traces().entry(last_exit_ & ~kEntryStubFlag), transfer);
}

bool Dispatcher::mayRun(const lua_State* state) const {
  const bool is_hook_near = state->hook_mask != 0 && state->hook_countdown <= kCountedStretch;
  return vm::allowsCompiledCode(state) && !is_hook_near && compiler_.isOn();
}

// Carries out a call or a return as far as the next compiled code. Null when it is the interpreter's turn.
const void* Dispatcher::findCode(Transfer& transfer, uint64_t params[4]) {
  for (;;) {
    lua_State* state = global_->running;
    if ((transfer != Transfer::Call && transfer != Transfer::Return) || !mayRun(state))
      return findFunctionCode(transfer, params);
    const vm::CallKind kind = vm::CallWord::of(state->base - 1).kind();
    if (transfer == Transfer::Call || kind == vm::CallKind::Lua) return findPublicCode(state, transfer, params);
    if (vm::endsActivation(state)) return nullptr;
    transfer = vm::finishReturn(state);
    if (transfer != Transfer::Resume || kind != vm::CallKind::Metamethod || !mayRun(state)) continue;
    params[0] = reinterpret_cast<uint64_t>(state->base);
    if (const void* code = spots_.afterMetamethod(state, transfer)) return code;
  }
}

// For a call of a Lua function, or a return to a call instruction. Where there is no code yet, it counts the visit.
const void* Dispatcher::findPublicCode(lua_State* state, Transfer& transfer, uint64_t params[4]) {
  const bool is_call = transfer == Transfer::Call;
  vm::Instruction* caller = is_call ? nullptr : vm::CallWord::of(state->base - 1).instruction();
  vm::Prototype* prototype = functionAfter(state, transfer);
  const void*& code = is_call ? prototype->entry_code : caller->return_code;
  if (code == nullptr) {
    // The function tier's code is put back here after a trace has stood in for it.
    if (const CompiledFunction* function = spots_.arriveAt(prototype)) {
      code = is_call ? function->address : function->returnCodeAt(vm::indexOf(prototype, caller));
    } else {
      compiler_.policy().noteLoss();
      if (infoOf(prototype) != nullptr) transfer = spots_.atPublicEntry(state, transfer, nullptr);
      return nullptr;
    }
  }
  if ((global_->interrupts.load(std::memory_order_relaxed) & ~vm::kInterruptMoveStack) != 0) return nullptr;
  params[0] = reinterpret_cast<uint64_t>(state->base);
  params[1] = state->top - state->base;
  if (!is_call) takeResults(state, params);
  return code;
}

// The same for the function tier alone. A call is then started here, and a return finished.
const void* Dispatcher::findFunctionCode(Transfer& transfer, uint64_t params[4]) {
  lua_State* state = global_->running;
  if (transfer == Transfer::Record || transfer == Transfer::Yield || !mayRun(state)) return nullptr;
  if (transfer == Transfer::Return && vm::CallWord::of(state->base - 1).kind() != vm::CallKind::Lua)
    return findCode(transfer, params);
  vm::Prototype* prototype = functionAfter(state, transfer);
  if (spots_.arriveAt(prototype) == nullptr) return nullptr;
  if (transfer == Transfer::Return) vm::finishReturn(state);
  if (transfer == Transfer::Call) {
    vm::prepareFrame(state);
    vm::safepoint(state);
  }
  transfer = Transfer::Resume;
  const CompiledFunction* function = compiledFunctionOf(prototype);
  if (function == nullptr || !mayRun(state)) return nullptr;
  const void* code = function->resume(state->base, vm::indexOf(prototype, state->pc), params);
  if (code == nullptr) spots_.noteFailedResumption(prototype);
  return code;
}

}  // namespace limb::jit
