// Inline assembly, as the VM and a back end see it between them.
//
// The VM knows the types of the operands, and the back end their constraints. From both, the back end says how each
// operand travels, and the VM cuts its value into *parts* that fit one register each.
#pragma once

#include <span>
#include <string_view>

#include "support/words.h"

namespace limb::support {

constexpr int kMostAssemblyOperands = 30;
constexpr int kMostAssemblyParts = 32;
constexpr int kWordsPerAssemblyPart = 8;

struct AssemblyValue {
  int bits;
  bool prefers_vector;  // it is a float or a vector
};

struct AssemblySource {
  std::string_view code;
  std::string_view constraints;
  std::span<const AssemblyValue> operands;  // the results first
  int result_count;
};

enum class Carrier : uint8_t {
  Words,     // one i64 for each 64 bits, extended
  Vector,    // a float, or a vector of 128, 256 or 512 bits
  Mask,      // 64 bits
  Flag,      // one bit
  Constant,  // an i64 that is part of the instruction
};

struct AssemblyProblem {
  char text[240];
};

// The value of each part in order, kWordsPerAssemblyPart words apart.
struct alignas(64) AssemblyParts {
  Word words[kMostAssemblyParts][kWordsPerAssemblyPart];
};

class Assembly {
 public:
  virtual Carrier carrierOf(int operand) const = 0;
  virtual bool clobbersMemory() const = 0;
  virtual int level() const = 0;  // the lowest CPU level at which it may run
  // Whether it can run at all, at the level that it was defined for. If not, says why.
  virtual bool isAvailable(AssemblyProblem& reason) = 0;

  // Gives a function that runs it on all parts, for the constants that these have. Null, with a reason, if there is
  // none.
  using Stub = void (*)(AssemblyParts* parts);
  virtual Stub stubFor(const AssemblyParts& parts, AssemblyProblem& problem) = 0;

  virtual void destroy() = 0;

 protected:
  ~Assembly() = default;
};

}  // namespace limb::support
