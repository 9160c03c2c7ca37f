// Takes a recording from its start to installed code, and owns all compiled code.
//
// Nothing is allocated or mapped until some code gets hot. When the compiler runs out of memory, or the system denies
// it executable memory, all code is dropped and the state goes on interpreted for good.
#pragma once

#include <memory>
#include <new>

#include "jit/code/dependencies.h"
#include "jit/tiering/policy.h"
#include "jit/tools/options.h"
#include "vm/object/frame.h"

namespace limb::jit {

class Recorder;
struct Workspace;

class TraceCompiler {
 public:
  TraceCompiler(vm::Global* global, const Options& options, Statistics& statistics, const isel::Runtime& runtime);
  ~TraceCompiler();

  bool isOn() const { return options_.mode != Mode::Off && !is_unavailable_ && !global_->heap.is_overdrawn; }
  Policy& policy() { return policy_; }
  CodeSpace& space() { return space_; }
  TraceTable& traces() { return traces_; }
  uint64_t collections() const { return collections_; }           // never 0
  const volatile bool* isAtWork() const { return &is_at_work_; }  // for the profiler's signal handler

  // Runs anything that may allocate or change code, and gives whether it was done.
  template <typename Work>
  bool whileMemoryLasts(Work work) {
    const bool was_at_work = is_at_work_;
    is_at_work_ = true;
    bool is_done = true;
    try {
      work();
    } catch (const std::bad_alloc&) {
      is_done = false;
    }
    is_done = is_done && !space_.isDenied();
    if (!is_done) giveUp();
    if (workspace_ != nullptr && !was_at_work) returnIdleWorkspace();
    is_at_work_ = was_at_work;
    return is_done;
  }

  // By the function tier; see FunctionEmitter::Settings. It may do nothing, or flush.
  void compileFunction(vm::Prototype* prototype, bool trusts_checks);
  void* tryTakeData(size_t size);  // for its caches to grow. It never flushes

  void noteRefusal(const vm::Prototype* prototype, int pc, const char* reason);  // for --stats

  // Makes way for a new recording. After false, the sites, entries and exits that were found before may be gone.
  bool mayRecord();
  void recordEntry(lua_State* state, Entry& entry);
  void recordExit(lua_State* state, Trace& parent, uint32_t exit_index, bool is_usual_way);
  vm::Transfer record(lua_State* state);  // as vm::Compiler's
  void stopRecording();                   // compiles what there is

  void invalidate(vm::Object* object, vm::String* key);
  void finishMarking(bool is_young_collection);
  void dropAllCode();
  void countInstructions(bool counts);  // in all code from now on, for count hooks

  // For when the options have changed.
  void changeCpuLevel();
  void applyStress();

 private:
  bool isRecording() const;
  bool start();
  Workspace& workspace();
  Recorder& newRecorder(const vm::Prototype* prototype, int pc);
  void returnIdleWorkspace();
  void giveUp();
  bool hasMemoryToCompile() const;
  bool makeRoom(size_t code_size, size_t data_size = 0);
  bool mayCompile(size_t code_size, size_t data_size);
  // Emits the shared code anew, after `prepare`. Gives whether the compiler can go on.
  template <typename Prepare>
  bool restart(Prepare prepare);
  void conclude();
  const char* compile(CompileJob& job);  // gives null, or why the trace was not installed

  vm::Global* global_;
  const Options& options_;
  Statistics& statistics_;
  isel::Runtime runtime_;
  Policy policy_{global_, options_};
  CodeSpace space_;
  TraceTable traces_{global_, space_, statistics_};
  Dependencies dependencies_{global_, traces_};
  std::unique_ptr<Workspace> workspace_;  // these two only while it is at work or recording
  std::unique_ptr<Recorder> recorder_;
  dag::RewriteWatch rewrites_;
  Stopwatch recording_time_;
  std::string recording_place_;  // for --stats
  uint64_t collections_ = 1;
  bool is_started_ = false;
  bool is_unavailable_ = false;
  volatile bool is_at_work_ = false;
};

}  // namespace limb::jit
