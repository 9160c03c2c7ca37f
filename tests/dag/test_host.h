// What the evaluator needs to match the back end: System V calls, and the free lists and hash chains of
// isel/common/runtime_layouts.h.
#pragma once

#include "dag/eval/evaluate.h"

namespace limb::dag::testing {

class TestHost final : public Host {
 public:
  using Refill = void* (*)(void* context, void* run);

  TestHost() = default;  // for graphs that do not allocate
  // `refill` gives a cell when Allocate finds its run empty, and for every Sunk.
  TestHost(void* context, Refill refill) : context_(context), refill_(refill) {}

  CallResult call(uint64_t function, std::span<const ValueView> arguments, Type result) const override;
  uint64_t intrinsic(int64_t immediate, uint64_t records, uint64_t number, uint64_t key) const override;
  uint64_t allocate(int64_t immediate) const override;
  uint64_t allocateAtExit(int64_t immediate) const override;

 private:
  void* runOf(int64_t immediate) const;

  void* context_ = nullptr;
  Refill refill_ = nullptr;
};

}  // namespace limb::dag::testing
