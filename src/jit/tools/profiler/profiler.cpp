#include "jit/tools/profiler/profiler.h"

#include <algorithm>

#include "jit/tools/dump.h"
#include "jit/trace_compiler.h"
#include "vm/bytecode/opcodes.h"
#include "vm/cache/instruction.h"
#include "vm/exec/stack.h"

namespace limb::jit {

namespace {

constexpr size_t kDeepestStack = 100;

// A sample or a name is then lost, and the script goes on.
template <typename Work>
void unlessMemoryIsShort(Work work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    return;
  }
}

bool isCall(Place place) {
  if (place.prototype == nullptr) return false;
  return vm::hasTrait(vm::Bytecode{place.prototype->code[place.pc]}.opcode(), vm::kCalls);
}

Place placeIn(const vm::Frame& frame) {
  if (!frame.isLua()) return {};
  const vm::Prototype* prototype = frame.function()->closure->prototype;
  return {prototype, vm::indexOf(prototype, frame.pc)};
}

const Trace* traceAt(const TraceTable& traces, const uint8_t* address) {
  for (const auto& trace : traces.all()) {
    if (address >= trace->address && address < trace->address + trace->size) return trace.get();
  }
  return nullptr;
}

// Only guards know their source, so code belongs to the guard before it. A library function's call belongs to the guard
// after it, which tests whether the function declined.
const isel::ExitSite* nearestGuard(const isel::Code& code, uint32_t offset, bool is_call) {
  const isel::ExitSite* sites[2] = {};  // before and after
  uint32_t distances[2] = {UINT32_MAX, UINT32_MAX};
  size_t end = code.branches.size();
  for (auto site = code.exits.rbegin(); site != code.exits.rend(); end = site++->first_branch) {
    for (size_t index = site->first_branch; index < end; ++index) {
      const bool is_after = code.branches[index] > offset;
      const uint32_t distance = is_after ? code.branches[index] - offset : offset - code.branches[index];
      if (distance >= distances[is_after]) continue;
      distances[is_after] = distance;
      sites[is_after] = &*site;
    }
  }
  const bool tests_call = is_call && sites[1] != nullptr && ExitKind(sites[1]->client_number) == ExitKind::Declined;
  return tests_call || sites[0] == nullptr ? sites[1] : sites[0];
}

}  // namespace

Profiler::Profiler(vm::Global* global, TraceCompiler& compiler)
    : global_(global), compiler_(compiler), ticker_(global, compiler.isAtWork()) {
  global->sampler = this;
  global->interrupts |= vm::kInterruptSample;
}

Profiler::~Profiler() { global_->sampler = nullptr; }

Profiler::Calls Profiler::callsOf(const lua_State* state) {
  Calls calls;
  for (; state != nullptr; state = state->resumer) {
    for (vm::Frame frame = vm::currentFrame(state); !vm::isBottom(state, frame); frame = frame.caller()) {
      if (calls.size() == kDeepestStack) {
        calls.push_back({"(outer calls)", {}});
        return {calls.rbegin(), calls.rend()};
      }
      if (const Place place = placeIn(frame); place.prototype != nullptr) {
        functions_.add(place.prototype);  // it may be older than the profile
        calls.push_back({functions_.nameOf(place.prototype), place});
      } else if (!frame.isHidden() && frame.caller().isLua()) {
        calls.push_back({Functions::nameOfCallee(placeIn(frame.caller())), {}});
      }
    }
  }
  return {calls.rbegin(), calls.rend()};
}

Profiler::Calls Profiler::callsInFunction(const Tick& tick, bool* is_in_c) const {
  for (const auto& info : compiler_.traces().functions()) {
    const CompiledFunction* function = info->compiled.get();
    if (function == nullptr || tick.address < function->address || tick.address >= function->address + function->size)
      continue;
    const Place place{info->prototype, function->pcAt(tick.address - (tick.is_in_callee ? 1 : 0))};
    *is_in_c = tick.is_in_callee && vm::Bytecode{place.prototype->code[place.pc]}.opcode() != vm::Opcode::TForCall &&
               isCall(place);
    return {{functions_.nameOf(place.prototype), place}};
  }
  return {};
}

Profiler::Calls Profiler::callsInTrace(const Tick& tick, bool* is_in_c) const {
  const Trace* trace = traceAt(compiler_.traces(), tick.address);
  if (trace == nullptr) return callsInFunction(tick, is_in_c);
  const isel::ExitSite* guard = nearestGuard(trace->code, tick.address - trace->address, tick.is_in_callee);
  if (guard == nullptr) return {};
  const SnapshotLayout& layout = trace->layouts[guard->snapshot_number];
  Calls calls;
  for (const InlineFrame& frame : trace->framesOf(layout)) {
    if (frame.prototype == nullptr) {
      calls.push_back({"pcall (C)", {}});
    } else {
      calls.push_back({functions_.nameOf(frame.prototype), {frame.prototype, 0}});
    }
  }
  Place& last = calls.back().place;
  last.pc = std::clamp(layout.pc + layout.to_guard, 0, last.prototype->code.size - 1);
  *is_in_c = tick.is_in_callee && ExitKind(guard->client_number) == ExitKind::Declined && isCall(last);
  return calls;
}

// The innermost calls at the moment of the tick, as far as it tells them.
Profiler::Calls Profiler::callsAt(const Tick& tick, Activity* activity) const {
  const bool is_compiled = compiler_.space().contains(tick.address);
  const bool is_published = tick.is_in_full_call && is_compiled;
  const Place place = functions_.find(tick.pc);
  Calls calls;
  bool is_in_c = false;
  if (is_compiled && !is_published) {
    calls = callsInTrace(tick, &is_in_c);
  } else if (is_published ? isCall(place) : tick.is_in_interpreter && place.prototype != nullptr) {
    calls = {{functions_.nameOf(place.prototype), place}};
    is_in_c = tick.is_in_callee && isCall(place) && !tick.is_compiling;
  }
  // A call instruction may also collect as it enters a Lua function.
  if (is_in_c && (!tick.is_collecting || tick.is_in_lua_gc))
    calls.push_back({Functions::nameOfCallee(calls.back().place), {}});
  *activity = is_compiled ? Activity::Compiled : Activity::Interpreted;
  if (is_in_c || is_published || (!is_compiled && !tick.is_in_interpreter)) *activity = Activity::C;
  if (tick.is_compiling) *activity = Activity::Compiler;
  if (tick.is_collecting) *activity = Activity::Collector;
  return calls;
}

Sample Profiler::join(const Tick& tick, Calls stack) const {
  Sample sample;
  const Calls innermost = callsAt(tick, &sample.activity);
  // A function that is only now starting had no part in the tick.
  if (!stack.empty() && stack.back().place.prototype != nullptr && stack.back().place.pc == 0) stack.pop_back();
  const bool is_in_lua = sample.activity == Activity::Compiled || sample.activity == Activity::Interpreted;
  if (is_in_lua && !stack.empty() && stack.back().place.prototype == nullptr) stack.pop_back();
  if (!innermost.empty()) {
    const auto same = std::find_if(stack.rbegin(), stack.rend(), [&](const Call& call) {
      return call.place.prototype == innermost[0].place.prototype;
    });
    if (same != stack.rend()) stack.erase(same.base() - 1, stack.end());
    stack.insert(stack.end(), innermost.begin(), innermost.end());
  }
  for (const Call& call : stack) sample.stack.push_back(call.name);
  if (stack.empty()) sample.stack = {"(host)"};
  const auto lua = std::find_if(stack.rbegin(), stack.rend(), [](const Call& call) { return call.place.prototype; });
  if (lua != stack.rend()) sample.line = placeOf(lua->place.prototype, lua->place.pc);
  return sample;
}

void Profiler::sample(lua_State* state) {
  Calls stack;
  unlessMemoryIsShort([&] {
    stack = callsOf(state);
    for (const Tick& tick : ticker_.takeTicks()) samples_[join(tick, stack)] += tick.milliseconds;
  });
  // A state may be set up on one thread and run on another, so the timer waits for Lua code.
  if (stack.empty()) {
    state->global->interrupts |= vm::kInterruptSample;
  } else {
    ticker_.followThisThread();
  }
}

void Profiler::add(const vm::Prototype* prototype) {
  unlessMemoryIsShort([&] { functions_.add(prototype); });
}

void Profiler::finish() {
  if (global_->heap.collector != nullptr) sample(global_->running);
  if (ticker_.isInOwnProcess()) writeProfile(path, samples_);
}

}  // namespace limb::jit
