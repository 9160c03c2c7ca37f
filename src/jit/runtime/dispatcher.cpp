// See dispatcher.h.
#include "jit/runtime/dispatcher.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <utility>

#include "jit/runtime/exits.h"
#include "jit/runtime/helpers.h"
#include "jit/runtime/routines.h"
#include "jit/tools/dump.h"
#include "vm/cache/instruction.h"
#include "vm/exec/call.h"
#include "vm/exec/thread.h"

namespace limb::jit {

using vm::Transfer;

namespace {

void makeRoomOnStack(lua_State* state) {
  constexpr ptrdiff_t kLargestCheck = 320;  // a frame, an open list and the slack
  // `top` may mean nothing. Or it ends a metamethod's arguments or a fast form's results, past the limit too.
  if (state->top < state->base || state->top > vm::stackEnd(state)) state->top = state->base;
  const ptrdiff_t wanted = std::max<ptrdiff_t>(state->stack_limit - state->top + 1, 0);
  if (state->stack_limit - std::max(state->base, state->top) < kLargestCheck) vm::tryGrowStack(state, wanted);
}

// The run was not short by any fault of its own, so its loop or function need not rest. In the middle of a function
// the interrupt is left to the interpreter, which polls before it enters compiled code again.
void serveInterrupt(lua_State* state) {
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const int pc = vm::indexOf(prototype, state->pc);
  if (const Loop* loop = static_cast<FunctionInfo*>(prototype->compiler_data)->flow.loopAt(pc)) {
    // A loop that ends in a test has its counter in the test's jump.
    const bool ends_in_test = vm::isTest(vm::Bytecode{prototype->code[loop->end]}.opcode());
    prototype->instructions[loop->end + (ends_in_test ? 1 : 0)].counter = 1;
  } else if (pc == (prototype->is_vararg ? 1 : 0)) {
    prototype->heat = 1;
  } else {
    return;
  }
  vm::handleInterrupts(state);
}

const Entry* findEntry(const lua_State* state, const Site& site) {
  const auto holds = [state](const Fact& fact) { return fact.holdsFor(state->base[fact.slot - 1]); };
  for (const auto& entry : site.entries) {
    if (entry->trace != nullptr && entry->shadows.empty() && std::ranges::all_of(entry->facts, holds))
      return entry.get();
  }
  return nullptr;
}

// The interpreter checks an entry's facts each time it enters, so it can offer everything that it sees.
void offerAllFacts(const lua_State* state, const Flow& flow, Entry& entry) {
  const int pc = entry.site->position.pc;
  entry.is_unlinked = true;
  entry.facts.clear();
  for (int index = -1; index < flow.liveTop(pc); ++index) {
    if (index >= 0 && flow.capturesAt(pc).shared[index]) continue;
    const vm::Value& value = state->base[index];
    entry.facts.push_back({static_cast<uint16_t>(index + 1), value.tag, hasIdentity(value.tag),
                           value.isBox() ? value.box->type_code : 0, value.bits});
  }
}

}  // namespace

void Dispatcher::countWork(uint64_t amount) {
  if (options_.countsWork() && (statistics_.work += amount) > options_.work_limit) abortAtWorkLimit();
}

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
  countWork(1);
  limitStack(state);
  global_->compiled_stack_floor =
      reinterpret_cast<void*>(floorFor(state, reinterpret_cast<uintptr_t>(__builtin_frame_address(0))));
  return compiler_.space().stubs().enter(global_, code, params, results);
}

Transfer Dispatcher::recordFromInterpreter(lua_State* state, Site& site) {
  TraceTable& traces = compiler_.traces();
  const auto is_spare = [](const auto& entry) { return entry->trace == nullptr && entry->is_unlinked; };
  const auto spare = std::ranges::find_if(site.entries, is_spare);
  const bool is_general = spare == site.entries.end() && site.entries.size() >= kMostInterpreterVersions;
  Entry& entry = is_general ? traces.generalEntry(site) : spare != site.entries.end() ? **spare : traces.newEntry(site);
  if (!is_general) offerAllFacts(state, traces.infoOf(site.position.frames[0].prototype).flow, entry);
  entry.warmth.attempts += entry.warmth.attempts < UINT8_MAX;
  compiler_.recordEntry(state, entry);
  return Transfer::Record;
}

Transfer Dispatcher::runFromInterpreter(lua_State* state, const Entry& entry, int32_t* counter) {
  Policy& policy = compiler_.policy();
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  if (!compiler_.whileMemoryLasts([&] { policy.rest(prototype, counter); })) return Transfer::Resume;
  const uint32_t deoptimizations = global_->deoptimizations;
  const uint64_t kills = statistics_.invalidations + statistics_.flushes;
  const uint64_t params[4] = {reinterpret_cast<uint64_t>(state->base)};
  const Transfer transfer = runOn(runOnce(state, entry.trace->address, params, nullptr));
  const bool is_lost = policy.takeLoss() || global_->deoptimizations != deoptimizations;
  // The function, and its counter with it, cannot have been freed while its trace lives.
  if (is_lost && kills == statistics_.invalidations + statistics_.flushes && transfer != Transfer::Record)
    compiler_.whileMemoryLasts([&] { policy.restAfterLoss(prototype, counter); });
  return transfer;
}

Transfer Dispatcher::enter(lua_State* state, int32_t* counter) {
  countWork(1);
  *counter = options_.countsWork() ? 1 : kDormantCount;
  if (!compiler_.isOn()) return Transfer::Resume;
  *counter = 0;
  compiler_.stopRecording();
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const int pc = vm::indexOf(prototype, state->pc);
  const auto* function = static_cast<const FunctionInfo*>(prototype->compiler_data);
  const InstructionInfo* instruction = function == nullptr ? nullptr : function->find(pc);
  const Site* site = instruction == nullptr ? nullptr : instruction->plain_site;
  if (const Entry* entry = site == nullptr ? nullptr : findEntry(state, *site))
    return runFromInterpreter(state, *entry, counter);
  Transfer transfer = Transfer::Resume;
  compiler_.whileMemoryLasts([&] {
    if (compiler_.policy().isHot(prototype, counter) && compiler_.mayRecord())
      transfer = recordFromInterpreter(state, compiler_.traces().infoOf(prototype).plainSiteAt(pc));
  });
  countWork(std::max(*counter, 0));  // in advance, since the interpreter will not report these passes
  return transfer;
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
  *state->base = vm::Value(static_cast<Tag>(results[2]), results[1]);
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
    } else if (last_exit_ != kNoExit) {
      ++statistics_.exits;
      if ((last_exit_ & kEntryStubFlag) == 0) return afterExit(state, last_exit_, transfer);
      return afterEntryStub(state, compiler_.traces().entry(last_exit_ & ~kEntryStubFlag), transfer);
    }
    const void* code = findCode(transfer, params);
    if (code == nullptr) {
      statistics_.exits += transfer != Transfer::Return || !vm::endsActivation(global_->running) ? 1 : 0;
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

bool Dispatcher::reportExit(const Trace& trace, uint32_t exit_index) {
  return compiler_.whileMemoryLasts([&] {
    if (options_.report == Report::Text) ++exit_counts_[describeExit(trace, exit_index)];
    if (!options_.dumps(Stage::Exits)) return;
    std::fprintf(stderr, "---- exit %u of trace %u at %s\n", exit_index, trace.number,
                 describeExit(trace, exit_index).c_str());
  });
}

Transfer Dispatcher::afterExit(lua_State* state, uint32_t number, Transfer transfer) {
  Exit& exit = compiler_.traces().exit(number);
  Trace& trace = *exit.trace;
  const uint32_t index = number - trace.first_exit;
  if (!reportExit(trace, index)) return transfer;
  switch (trace.kindOf(index)) {
    case ExitKind::Stack: makeRoomOnStack(state); return transfer;
    case ExitKind::Stale: compiler_.whileMemoryLasts([&] { reviser_.recompileIfStale(*trace.home); }); return transfer;
    case ExitKind::Interrupt:
      if (transfer == Transfer::Resume) serveInterrupt(state);
      return transfer;
    default: break;
  }
  if (index < trace.peeled_exits) reviser_.noteFirstPassExit(state, trace, index);
  const bool is_hot = compiler_.policy().isHot(exit.warmth, Spot::Exit) && compiler_.mayRecord();
  return is_hot ? serveHotExit(state, number, transfer) : transfer;
}

Transfer Dispatcher::serveHotExit(lua_State* state, uint32_t number, Transfer transfer) {
  const Exit& exit = compiler_.traces().exit(number);
  Trace& trace = *exit.trace;
  const uint32_t index = number - trace.first_exit;
  bool is_served = exit.has_side_trace;
  if (!compiler_.whileMemoryLasts([&] { is_served = is_served || reviser_.recordsAgain(trace, index); }) || is_served)
    return transfer;
  if (transfer == Transfer::Call && state->base + state->base[-1].closure->prototype->frame_size > state->stack_limit)
    return transfer;
  const bool is_usual_way = reviser_.claimsAlternative(trace, index);
  if (!compiler_.whileMemoryLasts([&] { compiler_.recordExit(state, trace, index, is_usual_way); })) return transfer;
  if (transfer == Transfer::Call) vm::prepareFrame(state);
  return Transfer::Record;
}

Transfer Dispatcher::afterEntryStub(lua_State* state, Entry& entry, Transfer transfer) {
  if (!compiler_.policy().isHot(entry.warmth, Spot::Entry) || !compiler_.mayRecord() || entry.trace != nullptr)
    return transfer;
  if (transfer == Transfer::Return) transfer = vm::finishReturn(state);
  if (!compiler_.whileMemoryLasts([&] { compiler_.recordEntry(state, entry); })) return transfer;
  if (transfer == Transfer::Call) vm::prepareFrame(state);
  return Transfer::Record;
}

// Carries out a call or a return as far as the next compiled code. Null when it is the interpreter's turn.
const void* Dispatcher::findCode(Transfer& transfer, uint64_t params[4]) {
  for (;;) {
    lua_State* state = global_->running;
    if ((transfer != Transfer::Call && transfer != Transfer::Return) || state->hook_mask != 0 || !compiler_.isOn())
      return nullptr;
    const vm::CallKind kind = vm::CallWord::of(state->base - 1).kind();
    if (transfer == Transfer::Call || kind == vm::CallKind::Lua) return findPublicCode(state, transfer, params);
    if (vm::endsActivation(state)) return nullptr;
    transfer = vm::finishReturn(state);
    if (transfer == Transfer::Resume && kind == vm::CallKind::Metamethod) return findCodeToResume(transfer, params);
  }
}

// For a call of a Lua function, or a return to a call instruction. Where there is no code yet, it counts the visit.
const void* Dispatcher::findPublicCode(lua_State* state, Transfer& transfer, uint64_t params[4]) {
  const bool is_call = transfer == Transfer::Call;
  vm::Instruction* caller = is_call ? nullptr : vm::CallWord::of(state->base - 1).instruction();
  const int returned_slot = is_call ? 0 : static_cast<int>(caller->a / sizeof(vm::Value)) + 1;
  vm::Prototype* prototype = state->base[-1 - returned_slot].closure->prototype;
  const void** slot = is_call ? &prototype->entry_code : &caller->return_code;
  if (*slot != nullptr) {
    if ((global_->interrupts.load(std::memory_order_relaxed) & ~vm::kInterruptMoveStack) != 0) return nullptr;
    params[0] = reinterpret_cast<uint64_t>(state->base);
    params[1] = state->top - state->base;
    if (!is_call) takeResults(state, params);
    return *slot;
  }
  if (prototype->instructions == nullptr) return nullptr;
  if (!compiler_.policy().admits(prototype) || (is_call && state->base + prototype->frame_size > state->stack_limit))
    return nullptr;
  position_.pc = is_call ? 0 : vm::indexOf(prototype, caller);
  position_.phase = is_call ? Phase::Called : Phase::Returned;
  position_.returned_slot = returned_slot;
  Entry* entry = nullptr;
  compiler_.whileMemoryLasts([&] {
    position_.frames.assign(1, {.prototype = prototype});
    entry = &compiler_.traces().publicEntry(position_, slot);
  });
  if (entry != nullptr) transfer = afterEntryStub(state, *entry, transfer);
  return nullptr;
}

// After a metamethod that returned through the runtime. No counter of the interpreter's is there.
const void* Dispatcher::findCodeToResume(Transfer& transfer, uint64_t params[4]) {
  lua_State* state = global_->running;
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const Entry* entry = nullptr;
  params[0] = reinterpret_cast<uint64_t>(state->base);
  compiler_.whileMemoryLasts([&] {
    Site& site = compiler_.traces().infoOf(prototype).plainSiteAt(vm::indexOf(prototype, state->pc));
    entry = findEntry(state, site);
    if (entry == nullptr && compiler_.policy().isHot(site.warmth, Spot::Entry) && compiler_.mayRecord())
      transfer = recordFromInterpreter(state, site);
  });
  return entry != nullptr ? entry->trace->address : nullptr;
}

}  // namespace limb::jit
