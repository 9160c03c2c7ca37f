// Runs cvc5.
#pragma once

#include <cstdint>
#include <string>

namespace limb::prove {

// From best to worst. Missing means that the solver could not be asked, or did not understand.
enum class Verdict : uint8_t { Proved, Unproved, Refuted, Missing };

struct Answer {
  Verdict verdict;
  std::string output;  // with Refuted, the values that show it
};

// Tries both on bits and on integers, each for so many seconds at most.
Answer solve(const std::string& script, int seconds);

}  // namespace limb::prove
