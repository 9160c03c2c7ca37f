// What is to be proved. No rule is written a second time: the real one runs on an instance whose variables are inputs
// of the graph, and the claim is that what it gave means the same. Constants, and what is known of the variables, are
// sampled.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "dag/ir/builder.h"
#include "dag/world_layout.h"
#include "translation.h"

namespace limb::prove {

using dag::testing::Random;

struct Claim {
  std::string description;
  std::string script;  // empty if it cannot be translated
};

struct Rule {
  std::string kind;
  std::string name;
  std::map<int, std::vector<Claim>> claims;  // by width; a width at which the rule never applies has none
  bool is_planted = false;                   // a mistake, which must be refuted
};

using Rules = std::vector<Rule>;

Claim sameMeaning(const dag::Graph& before, const dag::Graph& after);
// Ends a graph whose result is this value.
void finish(dag::Builder& builder, dag::Ref result);
dag::Ref randomConstant(dag::Builder& builder, dag::Type type, Random& random);
// Calls `visit` with a node, which lacks its operands, and their types, for each way to compute on integers of a width.
void forEachOperation(int bits, const std::function<void(const dag::Node&, const std::vector<dag::Type>&)>& visit);

// Each adds its rules, with up to so many claims for each width and opcode, and some mistakes of its kind.
void addFolds(Rules& rules, int samples);
void addKnownBits(Rules& rules, int samples);
void addExpansions(Rules& rules, int samples);
// That the translation of each opcode agrees with the evaluator.
void addTranslations(Rules& rules, int samples);

}  // namespace limb::prove
