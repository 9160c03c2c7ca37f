// Decides when to record, and runs compiled code until the interpreter is needed.
#include "jit/engine.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "jit/code/install.h"
#include "jit/record/recorder.h"
#include "jit/runtime/helpers.h"
#include "jit/tools/dump.h"
#include "vm/exec/call.h"
#include "vm/exec/thread.h"
#include "vm/gc/collector.h"

namespace limb::jit {

using vm::Transfer;
using Status = Recorder::Status;

namespace {

constexpr int32_t kDormant = 1 << 16;  // the counter of a spot that cannot be compiled for now
constexpr size_t kMostVersions = 6;
constexpr size_t kSpareEntries = 1024;
constexpr size_t kLeastGarbage = size_t{1} << 20;

constexpr size_t kTinyCache = size_t{64} << 10;

constexpr ptrdiff_t kGrowth = 320;  // covers any one check

void makeRoom(lua_State* state) {
  // `top` may mean nothing. Or it ends a metamethod's arguments or a fast function's results, past the limit too.
  if (state->top < state->base || state->top > vm::stackEnd(state)) state->top = state->base;
  const ptrdiff_t wanted = std::max<ptrdiff_t>(state->stack_limit - state->top + 1, 0);
  if (state->stack_limit - std::max(state->base, state->top) < kGrowth) vm::tryGrowStack(state, wanted);
}

// The run was not short by any fault of its own, so its loop or function need not rest. In the middle of a function
// the interrupt is left to the interpreter, which polls before it enters compiled code again.
void serveInterrupt(lua_State* state) {
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const int pc = vm::indexOf(prototype, state->pc);
  if (const Loop* loop = static_cast<Profile*>(prototype->compiler_data)->flow.loopAt(pc)) {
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

}  // namespace

Profile& Engine::profileOf(vm::Prototype* prototype) {
  if (prototype->compiler_data == nullptr) {
    profiles_.push_back(std::make_unique<Profile>(global_, prototype));
    profiles_.back()->index = profiles_.size() - 1;
    prototype->compiler_data = profiles_.back().get();
  }
  return *static_cast<Profile*>(prototype->compiler_data);
}

SlotCache* Engine::slotCacheOf(const vm::String* key) {
  if (slot_cache_numbers_.size() == kMostSlotCaches && !slot_cache_numbers_.contains(key)) return nullptr;
  const auto [place, is_new] = slot_cache_numbers_.try_emplace(key, slot_cache_numbers_.size());
  SlotCache* cache = data().slot_caches + place->second;
  if (is_new) *cache = {};
  return cache;
}

Entry& Engine::newEntry(Site& site) {
  const auto index = static_cast<uint32_t>(landings_.size());
  Entry& entry = *site.entries.emplace_back(std::make_unique<Entry>());
  landings_.push_back(&entry);
  entry.site = &site;
  entry.slot = reinterpret_cast<const void**>(&data() + 1) + index;
  *entry.slot = entry.landing = landingFor(index);
  return entry;
}

Entry& Engine::generalEntry(Site& site) {
  for (const auto& entry : site.entries) {
    if (entry->is_public || entry->rank != 0 || !entry->facts.empty() || !entry->shadows.empty()) continue;
    if (entry.get() != recorder_->recordedEntry() || recorder_->required.empty()) return *entry;
  }
  return newEntry(site);
}

Entry& Engine::publicEntry(const Position& position, const void** slot) {
  Site& site = profileOf(position.frames[0].prototype).siteAt(position);
  for (const auto& entry : site.entries) {
    if (entry->is_public) return *entry;
  }
  return *site.entries.emplace_back(std::make_unique<Entry>(Entry{.site = &site, .slot = slot, .is_public = true}));
}

void Engine::abandon(Transfer transfer) {
  last_exit_ = kNoExit;
  stubs_.abandon(global_, static_cast<uint64_t>(transfer));
  __builtin_unreachable();
}

// Makes way for a new recording. Sites, entries and exits that were found before it are stale if it gives false.
bool Engine::mayRecord() {
  const uint64_t flushes = statistics_.flushes;
  stopRecording();
  const size_t limit = options_.has(Stress::Cache) ? shared_code_size_ + kTinyCache : options_.code_limit;
  const bool is_full = cache_->used() > limit || landings_.size() + kSpareEntries > kMostEntries;
  const bool is_short = !hasMemoryToCompile();
  if (is_full || ((is_short || dead_bytes_ > kLeastGarbage) && dead_bytes_ > cache_->used() / 2)) dropAllCode();
  if (!is_short && !is_unavailable_) makeRoomForCode(kLandingRoom);
  recording_since_ = nanoseconds();
  return !is_short && !is_unavailable_ && statistics_.flushes == flushes && statistics_.traces < options_.trace_limit;
}

void Engine::stopRecording() {
  if (recorder_->status == Status::Idle) return;
  recording_since_ = nanoseconds();
  whileMemoryLasts([this] {
    recorder_->cut();
    conclude();
  });
}

void Engine::conclude() {
  statistics_.record_ns += nanoseconds() - recording_since_;
  const Status status = std::exchange(recorder_->status, Status::Idle);
  const char* problem = status == Status::Complete ? compile() : recorder_->drop_reason;
  if (problem == nullptr) return;
  ++statistics_.aborts;
  if (options_.dumps(Stage::Trace)) std::fprintf(stderr, "---- recording dropped: %s\n", problem);
}

Transfer Engine::record(lua_State* state) {
  if (recorder_->status == Status::Idle) return Transfer::Resume;
  // A C function may run for any length of time between two steps.
  if (recorder_->has_full_call) recording_since_ = nanoseconds();
  whileMemoryLasts([&] {
    if (recorder_->step(state) != Status::Recording) conclude();
  });
  if (options_.has(Stress::Stack)) applyStress();
  if (recorder_->status == Status::Idle) return Transfer::Resume;
  if (recorder_->has_full_call) statistics_.record_ns += nanoseconds() - recording_since_;
  return Transfer::Record;
}

Entry* Engine::findEntry(lua_State* state, const Site& site) const {
  const auto holds = [state](const Fact& fact) { return fact.holdsFor(state->base[fact.slot - 1]); };
  for (const auto& entry : site.entries) {
    if (entry->trace != nullptr && entry->shadows.empty() && std::ranges::all_of(entry->facts, holds))
      return entry.get();
  }
  return nullptr;
}

// The interpreter checks an entry's facts each time it enters, so it can offer everything that it sees.
Transfer Engine::recordFromInterpreter(lua_State* state, Site& site) {
  const auto is_spare = [](const auto& entry) { return entry->trace == nullptr && entry->is_unlinked; };
  const auto spare = std::ranges::find_if(site.entries, is_spare);
  const bool is_general = spare == site.entries.end() && site.entries.size() >= kMostVersions;
  Entry& entry = is_general ? generalEntry(site) : spare != site.entries.end() ? **spare : newEntry(site);
  if (!is_general) {
    const Flow& flow = profileOf(site.position.frames[0].prototype).flow;
    entry.is_unlinked = true;
    entry.facts.clear();
    for (int index = -1; index < flow.liveTop(site.position.pc); ++index) {
      if (index >= 0 && flow.capturesAt(site.position.pc).shared[index]) continue;
      const vm::Value& value = state->base[index];
      entry.facts.push_back({static_cast<uint16_t>(index + 1), value.tag, hasIdentity(value.tag),
                             value.isBox() ? value.box->type_code : 0, value.bits});
    }
  }
  if (!policy_.mayTry(entry.warmth)) return Transfer::Resume;
  recorder_->startAtEntry(state, entry);
  return Transfer::Record;
}

void Engine::countWork(uint64_t amount) {
  if (options_.countsWork() && (statistics_.work += amount) > options_.work_limit) abortAtWorkLimit();
}

Transfer Engine::enter(lua_State* state, int32_t* counter) {
  countWork(1);
  *counter = options_.countsWork() ? 1 : kDormant;
  if (options_.mode == Mode::Off || is_unavailable_) return Transfer::Resume;
  *counter = 0;
  if (pipeline_ != nullptr && recorder_->status != Status::Idle) stopRecording();
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const int pc = vm::indexOf(prototype, state->pc);
  const auto* profile = static_cast<const Profile*>(prototype->compiler_data);
  const Profile::Instruction* known = profile == nullptr ? nullptr : profile->find(pc);
  Site* site = known == nullptr ? nullptr : known->plain_site;
  if (const Entry* entry = site == nullptr ? nullptr : findEntry(state, *site)) {
    if (!whileMemoryLasts([&] { policy_.rest(prototype, counter); })) return Transfer::Resume;
    uint64_t params[4] = {reinterpret_cast<uint64_t>(state->base)};
    return run(entry->trace->address, params);
  }
  Transfer transfer = Transfer::Resume;
  whileMemoryLasts([&] {
    if (policy_.isHot(prototype, counter) && start() && mayRecord())
      transfer = recordFromInterpreter(state, profileOf(prototype).plainSiteAt(pc));
  });
  countWork(std::max(*counter, 0));  // in advance, since the interpreter will not report these passes
  return transfer;
}

// The usual case is tried here, since a comparator or a host's callback is often shorter than findCode.
Transfer Engine::call(lua_State* state) {
  Transfer transfer = Transfer::Call;
  uint64_t params[4] = {reinterpret_cast<uint64_t>(state->base), static_cast<uint64_t>(state->top - state->base)};
  const void* code = state->base[-1].closure->prototype->entry_code;
  const bool is_calm = (state->hook_mask | global_->interrupts.load(std::memory_order_relaxed)) == 0;
  if (code == nullptr || !is_calm || options_.mode == Mode::Off || is_unavailable_) [[unlikely]]
    code = findCode(transfer, params);
  return code != nullptr ? run(code, params, data().transfer) : transfer;
}

// `results` spares a function that C has called the search for compiled code to return to.
Transfer Engine::run(const void* code, uint64_t params[4], uint64_t* results) {
  Transfer transfer = Transfer::Resume;
  do {
    countWork(1);
    limitStack(global_->running);
    const uint64_t outcome = stubs_.enter(global_, code, params, std::exchange(results, nullptr));
    lua_State* state = global_->running;
    transfer = static_cast<Transfer>(outcome);
    if (outcome == kColdReturn) {
      const vm::CallWord link = vm::CallWord::of(reinterpret_cast<vm::Value*>(data().transfer[0]) - 1);
      transfer = putResults(state, data().transfer);
      if (link.kind() == vm::CallKind::C && global_->activation->thread == state) return transfer;
    } else if (outcome == kColdCall) {
      state->base = reinterpret_cast<vm::Value*>(data().transfer[0]);
      state->top = state->base + data().transfer[1];
      transfer = Transfer::Call;
    } else if (last_exit_ != kNoExit) {
      ++statistics_.exits;
      return (last_exit_ & kLandingFlag) == 0 ? afterExit(state, last_exit_, transfer)
                                              : afterLanding(state, *landings_[last_exit_ & ~kLandingFlag], transfer);
    }
    code = findCode(transfer, params);
  } while (code != nullptr);
  statistics_.exits += transfer != Transfer::Return || !vm::endsActivation(global_->running) ? 1 : 0;
  return transfer;
}

Transfer Engine::afterExit(lua_State* state, uint32_t number, Transfer transfer) {
  Exit& exit = exits_[number];
  Trace& trace = *exit.trace;
  const uint32_t index = exit.indexIn(number);
  const auto kind = static_cast<ExitKind>(trace.code.exits[index].client_number);
  const bool is_reported = whileMemoryLasts([&] {
    if (options_.report == Report::Text) ++exit_counts_[describeExit(trace, index)];
    if (options_.dumps(Stage::Exits))
      std::fprintf(stderr, "---- exit %u of trace %u at %s\n", index, trace.number, describeExit(trace, index).c_str());
  });
  if (!is_reported) return transfer;
  if (kind == ExitKind::Stack) {
    makeRoom(state);
    return transfer;
  }
  if (kind == ExitKind::Interrupt) {
    if (transfer == Transfer::Resume) serveInterrupt(state);
    return transfer;
  }
  if (kind == ExitKind::Stale) {
    whileMemoryLasts([&] { renewIfStale(*trace.home); });
    return transfer;
  }
  if (index < trace.peeled_exits) noteFirstPassExit(state, trace, number);
  return policy_.isHot(exit.warmth, Spot::Exit) && mayRecord() ? serveHotExit(state, number, transfer) : transfer;
}

Transfer Engine::serveHotExit(lua_State* state, uint32_t number, Transfer transfer) {
  Trace& trace = *exits_[number].trace;
  const uint32_t index = exits_[number].indexIn(number);
  bool is_served = exits_[number].has_side_trace;
  if (!whileMemoryLasts([&] { is_served = is_served || recordsAgain(trace, index); }) || is_served) return transfer;
  if (transfer == Transfer::Call && state->base + state->base[-1].closure->prototype->frame_size > state->stack_limit)
    return transfer;
  if (!whileMemoryLasts([&] { recorder_->startAtExit(state, trace, index); })) return transfer;
  const bool departs = index < trace.peeled_exits && isUsualWay(trace, index);
  if (departs) ++trace.entry->departures;
  recorder_->trace->seeks_alternative = departs || (trace.seeks_alternative && recorder_->trace->chain > 1);
  if (transfer == Transfer::Call) vm::prepareFrame(state);
  return Transfer::Record;
}

Transfer Engine::afterLanding(lua_State* state, Entry& entry, Transfer transfer) {
  if (!policy_.isHot(entry.warmth, Spot::Landing) || !mayRecord() || entry.trace != nullptr) return transfer;

  if (transfer == Transfer::Return) transfer = vm::finishReturn(state);
  if (!whileMemoryLasts([&] { recorder_->startAtEntry(state, entry); })) return transfer;
  if (transfer == Transfer::Call) vm::prepareFrame(state);
  return Transfer::Record;
}

// After a metamethod that returned through the runtime. No counter of the interpreter's is there.
const void* Engine::findCodeToResume(Transfer& transfer, uint64_t params[4]) {
  lua_State* state = global_->running;
  vm::Prototype* prototype = state->base[-1].closure->prototype;
  const Entry* entry = nullptr;
  params[0] = reinterpret_cast<uint64_t>(state->base);
  whileMemoryLasts([&] {
    Site& site = profileOf(prototype).plainSiteAt(vm::indexOf(prototype, state->pc));
    entry = findEntry(state, site);
    if (entry == nullptr && policy_.isHot(site.warmth, Spot::Landing) && mayRecord())
      transfer = recordFromInterpreter(state, site);
  });
  return entry != nullptr ? entry->trace->address : nullptr;
}

// Carries out a call or a return as far as the next compiled code. Null when it is the interpreter's turn.
const void* Engine::findCode(Transfer& transfer, uint64_t params[4]) {
  for (;;) {
    lua_State* state = global_->running;
    if (transfer == Transfer::Resume || transfer == Transfer::Record || state->hook_mask != 0 ||
        options_.mode == Mode::Off || is_unavailable_)
      return nullptr;
    const bool is_call = transfer == Transfer::Call;
    const vm::CallWord link = vm::CallWord::of(state->base - 1);
    if (!is_call && link.kind() != vm::CallKind::Lua) {
      if (vm::endsActivation(state)) return nullptr;
      transfer = vm::finishReturn(state);
      if (transfer == Transfer::Resume && link.kind() == vm::CallKind::Metamethod)
        return findCodeToResume(transfer, params);
      continue;
    }
    const vm::Value* function = state->base - 1 - (is_call ? 0 : link.instruction()->a / sizeof(vm::Value) + 1);
    vm::Prototype* prototype = function->closure->prototype;
    const void** slot = is_call ? &prototype->entry_code : &link.instruction()->return_code;
    if (*slot != nullptr && (global_->interrupts.load(std::memory_order_relaxed) & ~vm::kInterruptMoveStack) == 0) {
      params[0] = reinterpret_cast<uint64_t>(state->base);
      params[1] = state->top - state->base;
      if (!is_call) takeResults(state, params);
      return *slot;
    }
    if (*slot != nullptr || prototype->instructions == nullptr || (is_call && !policy_.isWarm(prototype)))
      return nullptr;
    if (is_call && state->base + prototype->frame_size > state->stack_limit) return nullptr;
    position_.pc = is_call ? 0 : vm::indexOf(prototype, link.instruction());
    position_.phase = is_call ? Phase::Called : Phase::Returned;
    position_.returned_slot = is_call ? 0 : static_cast<int>(state->base - 1 - function);
    Entry* entry = nullptr;
    whileMemoryLasts([&] {
      position_.frames.assign(1, {.prototype = prototype});
      entry = &publicEntry(position_, slot);
    });
    if (entry != nullptr) transfer = afterLanding(state, *entry, transfer);
    return nullptr;
  }
}

}  // namespace limb::jit
