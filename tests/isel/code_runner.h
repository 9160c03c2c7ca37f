// Compiles legal graphs, checks their bytes with Zydis, and runs them.
#pragma once

#include <cstddef>
#include <deque>
#include <string>

#include "dag/eval/evaluate.h"
#include "isel/common/backend.h"

namespace limb::isel::testing {

// A graph's Context points at one of these. The first two words are the runner's.
struct Context {
  uint64_t stack_pointer;
  class CodeRunner* runner;
  uint64_t words[14];
  uint64_t stack_floor;
};

struct Trace {
  uint8_t* address;
  size_t size;
  uint32_t first_exit_number;
  Code code;
  std::string listing;
};

struct Result {
  const Trace* trace = nullptr;  // whose exit was taken; null if it went to an entry stub or left
  uint32_t exit = 0;             // in that trace, or the number of the entry stub
  std::vector<uint64_t> words;   // the snapshot's values, or the four Params
  uint64_t returned = 0;         // by `enter`
};

class CodeRunner {
 public:
  using Refill = void* (*)(void* context, void* list);
  static constexpr uint32_t kEntryStubCount = 8;  // entry stub 0 is below every trace

  explicit CodeRunner(CpuLevel level, Refill refill = nullptr,
                      int32_t stack_pointer_offset = offsetof(Context, stack_pointer));
  CodeRunner(const CodeRunner&) = delete;
  CodeRunner& operator=(const CodeRunner&) = delete;
  ~CodeRunner();

  bool canRun() const { return level_ <= hostCpuLevel(); }
  Context& context() { return context_; }
  const Stubs& stubs() const { return stubs_; }
  const void* entryStub(uint32_t number) const;
  const void** slots() const;  // some words within reach of the code, which is always writable

  // It aborts if an instruction is above the level. The trace lasts until `clear`.
  const Trace& compile(const dag::Graph& legal, Probe probe = {}, const Inheritance* inheritance = nullptr);
  // With up to four Params, and context() unless another is given.
  Result run(const Trace& trace, std::span<const uint64_t> params = {}, void* context = nullptr);
  void clear();

  // Whether a run ended as the evaluator's did, for a graph that ends in an exit or a Return.
  static bool agrees(const dag::Outcome& expected, const Result& actual);

 private:
  static uint64_t takeExit(void* context, uint32_t number, const MachineState* state);
  void checkLevel(const uint8_t* code, size_t size, const std::string& listing) const;

  CpuLevel level_;
  Refill refill_;
  Backend backend_;
  Stubs stubs_ = {};
  Context context_ = {};
  uint8_t* memory_;
  uint8_t* next_ = nullptr;
  uint32_t next_exit_ = kEntryStubCount;
  std::deque<Trace> traces_;
  Result result_;
};

}  // namespace limb::isel::testing
