// See hot_spots.h.
#include "jit/tiering/hot_spots.h"

#include <algorithm>
#include <cstdio>

#include "jit/runtime/helpers.h"
#include "jit/tools/dump.h"
#include "vm/cache/instruction.h"
#include "vm/debug/hook_mask.h"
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
// the interrupt is left to the tier below, which polls before it enters a trace again.
void serveInterrupt(lua_State* state) {
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const int pc = vm::indexOf(prototype, state->pc);
  if (const Loop* loop = infoOf(prototype)->flow().loopAt(pc)) {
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

bool hasRoomForFrame(const lua_State* state) { return vm::frameEnd(state->base) <= state->stack_limit; }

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

void HotSpots::checkWork(uint64_t amount) {
  if ((statistics_.work += amount) > options_.work_limit) abortAtWorkLimit();
}

bool HotSpots::isHot(Warmth& warmth, Spot spot, const vm::Prototype* prototype, int pc, int length) {
  if (!policy_.isDue(warmth, spot, length)) return false;
  if (policy_.hasCredit()) {
    warmth.countAttempt();
    return true;
  }
  if (spot >= Spot::Exit) policy_.noteLoss();
  compiler_.noteRefusal(prototype, pc, "the budget is spent");
  return false;
}

void HotSpots::warm(FunctionInfo& function, int64_t work) {
  if (function.compiled != nullptr || !policy_.isWarm(function.prototype, function.work += work)) return;
  function.work = 0;
  if (!policy_.hasCredit()) return compiler_.noteRefusal(function.prototype, 0, "the budget is spent");
  compiler_.compileFunction(function.prototype, true);
}

const CompiledFunction* HotSpots::arriveAt(vm::Prototype* prototype) {
  FunctionInfo* function = infoOf(prototype);
  if (function == nullptr) {
    if (prototype->heat > 1) prototype->heat = std::max(prototype->heat - kCallsPerArrival, 1);
    return nullptr;
  }
  if (function->compiled == nullptr) compiler_.whileMemoryLasts([&] { warm(*function, kWorkPerExit); });
  return compiledFunctionOf(prototype);
}

void HotSpots::noteFailedResumption(vm::Prototype* prototype) {
  if (++infoOf(prototype)->compiled->failed_resumptions == kMostFailedResumptions)
    compiler_.whileMemoryLasts([&] { compiler_.compileFunction(prototype, false); });
}

bool HotSpots::admitsCountHook(const lua_State* state, int32_t* counter) {
  if (state->hook_period < kShortestCompiledPeriod) {
    *counter = std::min(*counter, kLongestPeriod);
    return false;
  }
  *counter = 0;
  if (!state->global->counts_instructions) {
    if (options_.mode == Mode::On && ++hooked_checks_ < kChecksBeforeCounting) {
      *counter = kRestAfterLoss;
      return false;
    }
    compiler_.countInstructions(true);
  }
  return state->hook_countdown > kCountedStretch;
}

// Counting takes a little time, which is not spent for ever on a hook that is long gone.
void HotSpots::serveCountdown(lua_State* state) {
  if (state->hook_mask != 0) {
    hooked_checks_ = kChecksBeforeCounting;
    return;
  }
  state->hook_countdown = vm::kIdleCountdown;
  if (std::exchange(hooked_checks_, 0) == 0) compiler_.countInstructions(false);
}

Transfer HotSpots::recordAtSite(lua_State* state, Site& site) {
  const auto is_spare = [](const auto& entry) { return entry->trace == nullptr && entry->is_unlinked; };
  const auto spare = std::ranges::find_if(site.entries, is_spare);
  const bool is_general = spare == site.entries.end() && site.entries.size() >= kMostInterpreterVersions;
  Entry& entry = is_general                    ? traces_.generalEntry(site)
                 : spare != site.entries.end() ? **spare
                                               : traces_.newEntry(site);
  if (!is_general) offerAllFacts(state, traces_.infoOf(site.position.frames[0].prototype).flow(), entry);
  entry.warmth.attempts += entry.warmth.attempts < UINT8_MAX;
  compiler_.recordEntry(state, entry);
  return Transfer::Record;
}

const void* HotSpots::atSite(lua_State* state, int length, int32_t* counter, Transfer& transfer) {
  *counter = 0;
  compiler_.stopRecording();
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const int pc = vm::indexOf(prototype, state->pc);
  const InstructionInfo* instruction = infoOf(prototype) == nullptr ? nullptr : infoOf(prototype)->find(pc);
  const Site* known = instruction == nullptr ? nullptr : instruction->plain_site;
  if (const Entry* entry = known == nullptr ? nullptr : findEntry(state, *known)) {
    if (!policy_.takeLoss()) return entry->trace->address;
    *counter = kRestAfterLoss;
    return nullptr;
  }
  const Spot spot = counter == &prototype->heat ? Spot::Call : Spot::Loop;
  if (!policy_.hasStarted(spot, counter)) return nullptr;
  compiler_.whileMemoryLasts([&] {
    const auto site = [&]() -> Site& { return traces_.infoOf(prototype).plainSiteAt(pc); };
    const int64_t work = policy_.count(site().warmth, spot, length, counter);
    countWork(*counter);  // in advance, since these passes will not be reported
    const bool is_hot = isHot(site().warmth, spot, prototype, pc, length);
    if (is_hot) *counter = 0;
    if (!is_hot || options_.mode == Mode::Eager) warm(traces_.infoOf(prototype), work);
    if (is_hot && compiler_.mayRecord()) transfer = recordAtSite(state, site());
  });
  return nullptr;
}

const void* HotSpots::afterMetamethod(lua_State* state, Transfer& transfer) {
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const Entry* entry = nullptr;
  compiler_.whileMemoryLasts([&] {
    Site& site = traces_.infoOf(prototype).plainSiteAt(vm::indexOf(prototype, state->pc));
    entry = findEntry(state, site);
    if (entry != nullptr) return;
    policy_.countExit(site.warmth);
    if (isHot(site.warmth, Spot::Entry, prototype, site.position.pc) && compiler_.mayRecord())
      transfer = recordAtSite(state, site);
  });
  return entry != nullptr ? entry->trace->address : nullptr;
}

Transfer HotSpots::atPublicEntry(lua_State* state, Transfer transfer, int32_t* counter) {
  const bool is_call = transfer == Transfer::Call;
  vm::Instruction* caller = is_call ? nullptr : vm::CallWord::of(state->base - 1).instruction();
  position_.returned_slot = is_call ? 0 : static_cast<int>(caller->a / sizeof(vm::Value)) + 1;
  vm::Prototype* prototype = state->base[-1 - position_.returned_slot].closure->prototype;
  position_.pc = is_call ? 0 : vm::indexOf(prototype, caller);
  position_.phase = is_call ? Phase::Called : Phase::Returned;
  Entry* entry = nullptr;
  const bool is_done = compiler_.whileMemoryLasts([&] {
    position_.frames.assign(1, {.prototype = prototype});
    entry = &traces_.publicEntry(position_, is_call ? &prototype->entry_code : &caller->return_code);
  });
  if (!is_done) return transfer;
  if (counter == nullptr) return afterEntryStub(state, *entry, transfer);
  const Spot spot = is_call ? Spot::Call : Spot::Return;
  const int length = prototype->code.size - position_.pc;
  policy_.count(entry->warmth, spot, length, counter);
  countWork(*counter);
  return isHot(entry->warmth, spot, prototype, position_.pc, length) ? recordAtEntry(state, *entry, transfer)
                                                                     : transfer;
}

Transfer HotSpots::afterEntryStub(lua_State* state, Entry& entry, Transfer transfer) {
  policy_.countExit(entry.warmth);
  const Position& position = entry.site->position;
  const bool is_hot = isHot(entry.warmth, Spot::Entry, position.frames.back().prototype, position.pc);
  return is_hot ? recordAtEntry(state, entry, transfer) : transfer;
}

Transfer HotSpots::recordAtEntry(lua_State* state, Entry& entry, Transfer transfer) {
  if (transfer == Transfer::Call && !hasRoomForFrame(state)) return transfer;
  if (!compiler_.mayRecord() || entry.trace != nullptr) return transfer;
  if (transfer == Transfer::Return) transfer = vm::finishReturn(state);
  if (!compiler_.whileMemoryLasts([&] { compiler_.recordEntry(state, entry); })) return transfer;
  if (transfer == Transfer::Call) vm::prepareFrame(state);
  return Transfer::Record;
}

bool HotSpots::reportExit(const Trace& trace, uint32_t exit_index) {
  return compiler_.whileMemoryLasts([&] {
    if (options_.report == Report::Text) ++statistics_.exit_causes[describeExit(trace, exit_index)];
    if (!options_.dumps(Stage::Exits)) return;
    std::fprintf(stderr, "---- exit %u of trace %u at %s\n", exit_index, trace.number,
                 describeExit(trace, exit_index).c_str());
  });
}

Transfer HotSpots::afterExit(lua_State* state, uint32_t number, Transfer transfer) {
  Exit& exit = traces_.exit(number);
  Trace& trace = *exit.trace;
  const uint32_t index = number - trace.first_exit;
  if (!reportExit(trace, index)) return transfer;
  switch (trace.kindOf(index)) {
    case ExitKind::Stack: makeRoomOnStack(state); return transfer;
    case ExitKind::Stale: compiler_.whileMemoryLasts([&] { reviser_.recompileIfStale(*trace.home); }); return transfer;
    case ExitKind::Countdown: serveCountdown(state); return transfer;
    case ExitKind::Interrupt:
      if (transfer == Transfer::Resume) serveInterrupt(state);
      return transfer;
    default: break;
  }
  if (index < trace.peeled_exits) reviser_.noteFirstPassExit(state, trace, index);
  policy_.countExit(exit.warmth);
  const SnapshotLayout& layout = trace.layoutOf(index);
  const bool is_hot =
      isHot(exit.warmth, Spot::Exit, trace.framesOf(layout).back().prototype, layout.pc) && compiler_.mayRecord();
  return is_hot ? serveHotExit(state, number, transfer) : transfer;
}

Transfer HotSpots::serveHotExit(lua_State* state, uint32_t number, Transfer transfer) {
  const Exit& exit = traces_.exit(number);
  Trace& trace = *exit.trace;
  const uint32_t index = number - trace.first_exit;
  bool is_served = exit.has_side_trace;
  if (!compiler_.whileMemoryLasts([&] { is_served = is_served || reviser_.recordsAgain(trace, index); }) || is_served)
    return transfer;
  if (transfer == Transfer::Call && !hasRoomForFrame(state)) return transfer;
  const bool is_usual_way = reviser_.claimsAlternative(trace, index);
  if (!compiler_.whileMemoryLasts([&] { compiler_.recordExit(state, trace, index, is_usual_way); })) return transfer;
  if (transfer == Transfer::Call) vm::prepareFrame(state);
  return Transfer::Record;
}

}  // namespace limb::jit
