// Every trace, exit and entry of one state, and the jumps between them.
//
// When a trace is killed, it can only be running inside one of the helpers that check Global::deoptimizations before
// they return to it. So its code and its records can be freed at once.
#pragma once

#include <memory>
#include <vector>

#include "jit/code/code_space.h"
#include "jit/code/compile_job.h"
#include "jit/tools/statistics.h"

namespace limb::jit {

class TraceTable {
 public:
  TraceTable(vm::Global* global, CodeSpace& space, Statistics& statistics)
      : global_(global), space_(space), statistics_(statistics) {}

  FunctionInfo& infoOf(vm::Prototype* prototype);
  void forget(vm::Prototype* prototype);

  Entry& newEntry(Site& site);
  // The entry that assumes nothing. `excluded` is one whose trace is being recorded, and will assume something.
  Entry& generalEntry(Site& site, const Entry* excluded = nullptr);
  // The entry that the VM reaches through a field of its own: a prototype's entry_code, or a call's return_code.
  Entry& publicEntry(const Position& position, const void** slot);

  // These take the numbers that compiled code leaves with.
  Entry& entry(uint32_t number) const { return *entries_[number]; }
  Exit& exit(uint32_t number) { return exits_[number]; }
  uint32_t exitCount() const { return static_cast<uint32_t>(exits_.size()); }
  const std::vector<std::unique_ptr<Trace>>& all() const { return traces_; }
  const std::vector<std::unique_ptr<FunctionInfo>>& functions() const { return functions_; }
  // Large enough for the values of any exit, since an exit cannot allocate.
  std::vector<uint64_t>& exitWords() { return exit_words_; }

  // Puts the code in place, and points whatever leads to the job's trace at it. The trace is then the table's.
  Trace& install(CompileJob& job, std::span<const uint8_t> bytes);
  void install(vm::Prototype* prototype, std::unique_ptr<CompiledFunction> function, std::span<const uint8_t> bytes);
  void kill(Trace& trace);  // and its side traces
  void clear();

  bool isOutOfEntries() const { return entries_.size() + kSpareEntries > kMostEntries; }
  size_t deadBytes() const { return dead_bytes_; }
  size_t footprint() const { return footprint_; }  // its part of Heap::footprint
  void countMemory(ptrdiff_t bytes);

 private:
  uint8_t* startOfWindow(const Trace& trace) const;
  void attachToParent(Trace& trace, const uint8_t* writable_from);
  void patchLinksTo(Entry& entry, const uint8_t* writable_from);
  void patchLinksFrom(Trace& trace);
  void bury(Trace& trace);

  vm::Global* global_;
  CodeSpace& space_;
  Statistics& statistics_;
  std::vector<std::unique_ptr<FunctionInfo>> functions_;
  std::vector<std::unique_ptr<Trace>> traces_;
  std::vector<Exit> exits_;
  std::vector<Entry*> entries_;  // but for the public ones. Sites own them
  std::vector<uint64_t> exit_words_;
  size_t dead_bytes_ = 0;
  size_t footprint_ = 0;
};

}  // namespace limb::jit
