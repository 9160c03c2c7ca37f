// Claims about the builder's folds on integers.
#include <algorithm>

#include "claims.h"
#include "dag/fold/rules.h"
#include "dag/ir/rewriter.h"
#include "dag/ir/verify.h"
#include "dag/pattern_instance.h"

namespace limb::prove {
namespace {

using namespace dag;
using pattern::Token;

constexpr int kWidths[] = {1, 8, 24, 64, 128};
constexpr int kMostAttempts = 20000;

bool isOnIntegers(const pattern::Pattern& pattern) {
  return std::ranges::none_of(std::span(pattern.tokens, pattern.size), [](Token token) {
    if (token.kind == Token::Immediate) return isFloatCondition(static_cast<Condition>(token.value));
    return token.kind == Token::Operation && !isTranslated(static_cast<Op>(token.code));
  });
}

struct Search : RewriteWatch {
  std::string_view wanted;
  bool has_applied = false;
};

using Damage = void (*)(Graph&);

std::vector<Claim> claimsAbout(const FoldRule& rule, int bits, int samples, Damage damage) {
  Search search;
  search.wanted = rule.name;
  search.observe = [](RewriteWatch& watch) {
    auto& self = static_cast<Search&>(watch);
    self.has_applied = self.has_applied || self.last == self.wanted;
  };
  // Conversions need other widths beside the one in question.
  const int widths[] = {bits, bits, bits, bits, 1, 16, 32, 128};
  Random random(bits);
  Graph before;
  Graph after;
  Builder builder(before, Folding::None);
  Rewriter rewriter;
  rewriter.builder().watch(&search);
  std::vector<Claim> claims;
  for (int attempt = 0; attempt < kMostAttempts && std::ssize(claims) < samples; ++attempt) {
    testing::buildInstance(builder, random, rule.match, {widths, true});
    const Node& root = before[before.size() - 3];
    const bool has_width = root.type.bits == bits || before.typeOf(root.operands[0]).bits == bits;
    if (!has_width || (bits == 1 && before.typeOf(root.operands[1]).bits > 1) || !verify(before).empty()) continue;
    search.has_applied = false;
    rewriter.copyAll(before);
    rewriter.finish(after);
    if (!search.has_applied) continue;
    if (damage != nullptr) damage(after);
    claims.push_back(sameMeaning(before, after));
  }
  return claims;
}

void add(Rules& rules, const FoldRule& fold, int samples) {
  Rule& rule = rules.emplace_back("fold", fold.name);
  for (const int bits : kWidths) {
    std::vector<Claim> claims = claimsAbout(fold, bits, samples, nullptr);
    if (!claims.empty()) rule.claims[bits] = std::move(claims);
  }
}

void dropSigns(Graph& graph) {
  for (Node& node : graph.nodes) node.op = node.op == Op::Sar ? Op::Shr : node.op;
}

}  // namespace

void addFolds(Rules& rules, int samples) {
  using namespace pattern;
  for (const RuleSet* set : allRuleSets()) {
    for (const FoldRule& rule : set->rules) {
      if (set != &kVectorRules && isOnIntegers(rule.match)) add(rules, rule, samples);
    }
  }
  // The builder does this one without a table.
  add(rules, {"decide-comparison", Compare(x, y), {}}, 8 * samples);
  const FoldRule halving{"divfloor-power", DivFloor(x, c), {}};
  rules.push_back(
      {"fold", "a flooring division becomes an unsigned shift", {{8, claimsAbout(halving, 8, 8, dropSigns)}}, true});
}

}  // namespace limb::prove
