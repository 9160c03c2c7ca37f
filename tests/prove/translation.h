// The meaning of a graph of scalar integers, as terms.
//
// A graph's inputs are its Params, and the words that it loads from the context. Its result is the first value of its
// snapshot. It may use the scratch area, but no other memory, and no calls.
#pragma once

#include <optional>

#include "dag/analysis/known.h"
#include "problem.h"

namespace limb::prove {

// What stands in for the bits that an operation leaves unspecified.
enum class Filler : uint8_t { Zeros, Ones, Unknown };

struct Meaning {
  std::vector<Term> values;  // by reference
  Term result;
  // That each operation gets what it requires. Unless the filler is Unknown, also that no whole result is unspecified.
  Formula is_defined = "true";
};

bool isTranslated(dag::Op op);  // among those that compute on integers
// Nothing, if some node is beyond the translation.
std::optional<Meaning> translate(Problem& problem, const dag::Graph& graph, Filler filler);

// Claims that wherever `before` is defined, so is `after`, and that it has each bit that `before` specifies. Gives
// false, with no claim made, if either cannot be translated.
bool claimSameMeaning(Problem& problem, const dag::Graph& before, const dag::Graph& after);

Formula describes(const dag::Known& known, const Term& value);

}  // namespace limb::prove
