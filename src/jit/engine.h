// The JIT compiler of one Lua state. Its parts are in these files:
//
//   settings.cpp    its start and end, its options and its reports
//   engine.cpp      when to record, and running compiled code until the interpreter is needed
//   revision.cpp    when a trace is worth recording again
//   exits.cpp       rebuilding the thread at an exit or a landing
//   pipeline.cpp    from a recorded graph to installed code
//   lifetime.cpp    dropping traces whose assumptions or objects are gone
//
// Nothing but the options exists until some code gets hot.
#pragma once

#include <memory>
#include <new>
#include <unordered_map>

#include "dag/ir/builder.h"
#include "jit/code/code_cache.h"
#include "jit/code/trace.h"
#include "jit/runtime/routines.h"
#include "jit/runtime/trace_data.h"
#include "jit/tiering/policy.h"
#include "jit/tools/options.h"
#include "jit/tools/statistics.h"
#include "vm/exec/activation.h"
#include "vm/exec/compiler.h"
#include "vm/object/state.h"

namespace limb::jit {

class Recorder;
class Profiler;
struct Pipeline;

// Turn a Transfer::Return into the Params of a compiled Return, and back.
void takeResults(lua_State* state, uint64_t params[4]);
vm::Transfer putResults(lua_State* state, const uint64_t params[4]);

class Engine final : public vm::Compiler {
 public:
  explicit Engine(vm::Global* global);
  ~Engine();
  static Engine& of(vm::Global* global) { return *static_cast<Engine*>(global->compiler); }

  vm::Transfer enter(lua_State* state, int32_t* counter) override;
  vm::Transfer call(lua_State* state) override;
  vm::Transfer record(lua_State* state) override;
  void invalidate(vm::Object* object, vm::String* key) override;
  void finishMarking(bool is_young_collection) override;
  void forget(vm::Prototype* prototype) override;
  void flush() override {
    dropAllCode();
    policy_.startAfresh();
  }
  const char* setOption(std::string_view option, Asker asker) override;
  void report() override;
  const char* statistic(int index, uint64_t* value) override;
  void destroy() override;

  const Options& options() const { return options_; }
  const Statistics& statistics();
  void dropAllCode();
  const std::vector<std::unique_ptr<Trace>>& traces() const { return traces_; }
  bool isCode(const void* address) const {
    return cache_ != nullptr && address >= cache_->data() && address < cache_->next();
  }
  volatile bool is_compiling = false;  // for the profiler's signal handler

  // For the recorder and the helpers.
  vm::Global* global() const { return global_; }
  TraceData& data() const { return *static_cast<TraceData*>(cache_->data()); }
  const isel::Stubs& stubs() const { return stubs_; }
  Profile& profileOf(vm::Prototype* prototype);
  SlotCache* slotCacheOf(const vm::String* key);  // or null
  Entry& newEntry(Site& site);
  Entry& generalEntry(Site& site);
  // Each native call takes 16 bytes of C stack, and at least as much Lua stack. So limiting the second bounds the
  // first: to 1.5 MB over all the activations that can nest.
  void limitStack(const lua_State* state) {
    const int depth = global_->activation->depth;
    const ptrdiff_t window = depth <= 3 ? 16384 : depth <= 12 ? 2048 : 128;
    global_->compiled_stack_limit =
        state->stack_limit - state->base < window ? state->stack_limit : state->base + window;
  }
  uint64_t* workCounter() { return &statistics_.work; }
  [[noreturn]] void abandon(vm::Transfer transfer);

 private:
  static constexpr uint32_t kMostEntries = 1 << 18;
  static constexpr uint32_t kLandingFlag = 1U << 30;        // in an exit number; the rest is an index of `landings_`
  static constexpr size_t kLandingRoom = size_t{32} << 10;  // for the landings of the entries that one recording makes
  static constexpr uint32_t kNoExit = UINT32_MAX;

  // Gives whether the work was done. The compiler's memory comes from `new`, and when that fails, or executable
  // memory is denied, the state goes on interpreted for good.
  template <typename Work>
  bool whileMemoryLasts(Work work) {
    const bool was_compiling = is_compiling;
    is_compiling = true;
    bool is_done = true;
    try {
      work();
      is_done = !giveUpIfDenied();
    } catch (const std::bad_alloc&) {
      dropAllCode();
      is_unavailable_ = true;
      is_done = false;
    }
    is_compiling = was_compiling;
    return is_done;
  }

  // settings.cpp
  void applyMode();
  const char* applyRequest(const Request& request, Asker asker);
  void applyStress();

  // engine.cpp
  void countWork(uint64_t amount);
  bool mayRecord();
  void stopRecording();
  void conclude();
  Entry* findEntry(lua_State* state, const Site& site) const;
  vm::Transfer recordFromInterpreter(lua_State* state, Site& site);
  vm::Transfer run(const void* code, uint64_t params[4], uint64_t* results = nullptr);
  vm::Transfer afterExit(lua_State* state, uint32_t number, vm::Transfer transfer);
  vm::Transfer serveHotExit(lua_State* state, uint32_t number, vm::Transfer transfer);
  vm::Transfer afterLanding(lua_State* state, Entry& entry, vm::Transfer transfer);
  const void* findCode(vm::Transfer& transfer, uint64_t params[4]);
  const void* findCodeToResume(vm::Transfer& transfer, uint64_t params[4]);
  Entry& publicEntry(const Position& position, const void** slot);

  // revision.cpp
  void noteFirstPassExit(const lua_State* state, const Trace& trace, uint32_t number);
  bool isUsualWay(const Trace& trace, uint32_t exit_index);
  bool widen(const Trace& trace, uint32_t exit_index);
  bool recordsAgain(Trace& trace, uint32_t exit_index);
  void renewIfStale(Entry& loop);

  // exits.cpp
  static uint64_t leaveTrace(void* context, uint32_t number, const isel::MachineState* machine);
  vm::Transfer restore(uint32_t number, const isel::MachineState& machine);
  vm::Transfer land(uint32_t index, const isel::MachineState& machine);

  // pipeline.cpp
  bool start();
  bool openCache(size_t code_size);
  std::unique_ptr<Pipeline> makePipeline() const;
  void emitSharedCode();
  const void* emitRoutine(Routine build, const isel::Stubs& stubs);
  const void* landingFor(uint32_t index);
  bool makeRoomForCode(size_t size);
  const char* compile();  // gives null, or why the trace was not installed
  void install(Trace* trace, std::span<const uint8_t> bytes);
  void patchLinks(Entry& entry, const uint8_t* writable_from);

  // lifetime.cpp
  void kill(Trace& trace);
  void bury(Trace& trace);
  bool survives(const Trace& trace) const;
  bool giveUpIfDenied();  // must follow any change to the code
  void discardProfile(Profile& profile);
  void countMemory(ptrdiff_t bytes);
  bool hasMemoryToCompile() const;

  vm::Global* global_;
  Options options_;
  Statistics statistics_;
  ExitCounts exit_counts_;
  Policy policy_{global_};
  dag::RewriteWatch rewrites_;
  std::unique_ptr<Profiler> profiler_;
  bool is_unavailable_ = false;
  bool is_reported_ = false;

  std::unique_ptr<CodeCache> cache_;
  std::vector<std::unique_ptr<CodeCache>> outgrown_caches_;  // a waiting trace still leaves through their stubs
  std::unique_ptr<Pipeline> pipeline_;
  std::unique_ptr<Recorder> recorder_;
  isel::Stubs stubs_{};
  size_t shared_code_size_ = 0;
  uint64_t recording_since_ = 0;

  std::vector<std::unique_ptr<Profile>> profiles_;
  std::vector<std::unique_ptr<Trace>> traces_;
  size_t first_young_trace_ = 0;  // those from here on have not seen a collection
  size_t dead_bytes_ = 0;
  size_t counted_bytes_ = 0;  // the traces' part of Heap::footprint
  std::vector<Exit> exits_;
  std::vector<Entry*> landings_;
  std::vector<uint8_t*> landing_pages_;
  struct Dependent {
    vm::String* key;
    Trace* trace;
  };
  std::unordered_map<vm::Object*, std::vector<Dependent>> dependents_;

  std::unordered_map<const vm::String*, size_t> slot_cache_numbers_;

  uint32_t last_exit_ = kNoExit;
  struct Streak {
    uint32_t exit;
    uint64_t passes_left;
    int length;
  };
  Streak streak_{};
  std::vector<uint64_t> exit_words_;
  Position position_;  // reused, to look sites up without allocating
};

}  // namespace limb::jit
