// The builder's rewrite rules, or folds: their form, and the tables that hold them.
//
// A rule is one line, with a name, a pattern (pattern.h), a result, and perhaps a condition:
//
//   {"add-add",  Add(Add(x, c), d),  Add(x, Add(c, d))},
//
// It must keep the value wherever the original was specified. It must also make the graph simpler or more canonical,
// since its result goes through the builder and the rules again, and that has to end. That is also why `Add(c, d)`
// above folds to one constant. Before any rule runs, a constant has been moved to the right of an operation that
// commutes.
//
// A result states no types. Its root has the matched node's type, and so has a conversion inside it. Any other
// operation has the type of its first operand that is not a literal, and a literal the type that its place needs. of()
// and like() say otherwise.
#pragma once

#include "dag/fold/pattern.h"
#include "dag/ir/builder.h"

namespace limb::dag {

struct FoldMatch : pattern::Match {
  FoldMatch(Builder& into, const Node& node) : Match(into.graph(), node), builder(into) {}

  const Known& known(pattern::Variable variable) const { return builder.known((*this)[variable]); }
  bool isNonNegative(pattern::Variable variable) const { return known(variable).isNonNegative(type(variable)); }
  int bits() const { return root.type.bits; }
  bool isScalar() const { return !root.type.isVector(); }
  // The bits that may be set in an integer of up to 64 bits, or in the low 64 of a wider one.
  uint64_t possibleOnes(pattern::Variable variable) const {
    return ~known(variable).zeros & lowMask(type(variable).bits);
  }
  // n, if the constant is 2^n in every lane; otherwise -1.
  int exponentOf(pattern::Variable constant) const;

  Builder& builder;
};

// As WHEN, with `m` a FoldMatch.
#define IF(...)                                                       \
  [](const ::limb::dag::pattern::Match& base) -> bool {               \
    const auto& m = static_cast<const ::limb::dag::FoldMatch&>(base); \
    return __VA_ARGS__;                                               \
  }

// A pattern, or for a rewrite that does not fit a line, a function. That may decline, before it emits, with kNoRef.
struct Replacement {
  using Function = Ref (*)(const FoldMatch&);

  constexpr Replacement() = default;
  constexpr Replacement(const pattern::Pattern& result) : tree(result) {}
  constexpr Replacement(pattern::Variable variable) : tree(variable) {}
  constexpr Replacement(int literal) : tree(literal) {}
  template <class Argument>  // a template, so that the literal 0 is not taken for a null pointer
  constexpr Replacement(Ref (*rewrite)(Argument)) : function(rewrite) {}

  pattern::Pattern tree;
  Function function = nullptr;
};

struct FoldRule {
  const char* name = nullptr;
  pattern::Pattern match;
  Replacement result;
  pattern::Predicate condition = nullptr;

  constexpr void check(unsigned bound) const {
    for (int index = 0; index < result.tree.size; ++index) {
      const pattern::Token token = result.tree.tokens[index];
      const bool names_variable = token.kind == pattern::Token::Bind || token.kind == pattern::Token::Like;
      if (names_variable && (bound >> token.code & 1) == 0) pattern::invalidPattern("unbound variable");
    }
  }
};

// What an operand looks like from outside: its opcode, or one of these for the commonest constants.
enum Shape : int { kZeroShape = kOpCount, kOneShape, kMinusOneShape, kShapeCount };

// One file's table: `constinit const RuleSet kName = ruleSet<kTable>();`, and a line in fold.cpp. Each mask has a bit
// for each rule that such a node might match, so most nodes are turned away by three loads.
struct RuleSet {
  std::span<const FoldRule> rules;
  uint64_t by_root[kOpCount] = {};
  uint64_t by_operand[2][kShapeCount] = {};
};

constexpr bool mayMatch(pattern::Token token, int shape) {
  if (token.kind == pattern::Token::Operation) return shape == token.code;
  if (token.kind != pattern::Token::Literal)
    return token.value == 0 || shape == static_cast<int>(Op::Const) || shape >= kOpCount;
  if (token.value == 0) return shape == kZeroShape;
  if (token.value == 1) return shape == kOneShape || shape == kMinusOneShape;  // as an i1, 1 is -1
  return shape == (token.value == -1 ? kMinusOneShape : static_cast<int>(Op::Const));
}

template <const auto& kTable>
consteval RuleSet ruleSet() {
  RuleSet set{kTable.rules};
  if (set.rules.size() > 64) pattern::invalidPattern("a table has up to 64 rules");
  for (size_t index = 0; index < set.rules.size(); ++index) {
    const pattern::Pattern& match = set.rules[index].match;
    int position = pattern::skipPrefixes(match, 0);
    const pattern::Token root = match.tokens[position++];
    set.by_root[root.code] |= uint64_t{1} << index;
    for (int operand = 0; operand < 2; ++operand) {
      const bool is_free = operand >= root.value || isList(static_cast<Op>(root.code));
      for (int shape = 0; shape < kShapeCount; ++shape) {
        const bool admits = is_free || mayMatch(match.tokens[pattern::skipPrefixes(match, position)], shape);
        set.by_operand[operand][shape] |= uint64_t{admits} << index;
      }
      if (!is_free) position = pattern::skipTree(match, position);
    }
  }
  return set;
}

extern const RuleSet kIdentityRules;  // those that Folding::Basic allows
extern const RuleSet kIntegerRules;
extern const RuleSet kConditionRules;
extern const RuleSet kFloatRules;
extern const RuleSet kLoadRules;
extern const RuleSet kVectorRules;

std::span<const RuleSet* const> allRuleSets();

}  // namespace limb::dag
