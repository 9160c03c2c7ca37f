// The passes, which keep their working memory from one trace to the next.
#pragma once

#include "dag/passes/optimize.h"
#include "isel/common/backend.h"
#include "legalize/legalize.h"

namespace limb::jit {

struct Pipeline {
  Pipeline(isel::CpuLevel level, const isel::Runtime& runtime)
      : legalizer(isel::targetFor(level)), backend(level, runtime) {}

  dag::Optimizer optimizer;
  legalize::Legalizer legalizer;
  isel::Backend backend;
};

}  // namespace limb::jit
