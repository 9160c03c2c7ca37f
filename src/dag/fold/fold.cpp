// Applies the rule tables, and emits the result of the rule that matched. rules.h says how a result gets its types.
#include "dag/fold/rules.h"

namespace limb::dag {
namespace {

using pattern::Token;

// Those that Folding::Basic allows come first.
constexpr const RuleSet* kRuleSets[] = {&kIdentityRules, &kIntegerRules, &kConditionRules,
                                        &kFloatRules,    &kLoadRules,    &kVectorRules};

int shapeOf(const Builder& builder, Ref ref) {
  const Op op = builder[ref].op;
  if (op != Op::Const) return static_cast<int>(op);
  int64_t value = 0;
  if (!builder.graph().isSmallConstant(ref, value) || value < -1 || value > 1) return static_cast<int>(op);
  return value == 0 ? kZeroShape : value == 1 ? kOneShape : kMinusOneShape;
}

class Instance {
 public:
  Instance(const FoldMatch& match, const Token* tokens) : match_(match), builder_(match.builder), next_(tokens) {}

  Ref emitRoot() { return materialize(emitTree(true), match_.root.type); }

 private:
  // A node, or a literal that still lacks a type.
  struct Term {
    Ref ref = kNoRef;
    int literal = 0;
  };

  Ref materialize(Term term, Type type) {
    if (term.ref != kNoRef) return term.ref;
    return type.isFloat() ? builder_.floatConstant(type, term.literal) : builder_.constant(type, term.literal);
  }

  Term emitTree(bool is_root) {
    Node node;
    if (is_root) node.type = match_.root.type;
    // A comparison in the result has the matched one's condition, unless it names another.
    int64_t immediate = match_.root.immediate;
    for (; next_->kind >= Token::Name; ++next_) {
      if (next_->kind == Token::Immediate) node.immediate = immediate = next_->value;
      if (next_->kind == Token::Like) node.type = builder_.typeOf(match_.bound[next_->code]);
      if (next_->kind == Token::Typed) {
        node.type = match_.root.type.withLane({static_cast<uint16_t>(next_->value), static_cast<Kind>(next_->code)});
      }
    }
    const Token token = *next_++;
    if (token.kind == Token::Bind) return {match_.bound[token.code]};
    if (token.kind == Token::Literal) {
      const Term literal{kNoRef, token.value};
      return node.type.isVoid() ? literal : Term{materialize(literal, node.type)};
    }
    node.op = static_cast<Op>(token.code);
    if (node.op == Op::Compare) node.immediate = immediate;
    return {emitOperation(node, token.value)};
  }

  Ref emitOperation(Node& node, int count) {
    Term terms[3];
    for (int index = 0; index < count; ++index) terms[index] = emitTree(false);
    const Signature signature = infoOf(node.op).signature;
    const bool is_shift = signature == Signature::Shift;
    const int first = node.op == Op::Select ? 1 : 0;
    Type computed = node.type.isVoid() ? match_.root.type : node.type;
    for (int index = is_shift ? 1 : count; index-- > first;) {
      if (terms[index].ref != kNoRef) computed = builder_.typeOf(terms[index].ref);
    }
    for (int index = 0; index < count; ++index) {
      node.operands[index] = materialize(terms[index], is_shift && index == 1 ? kI64 : computed);
    }
    if (node.type.isVoid()) {
      const bool is_test = node.op == Op::Compare || signature == Signature::Overflow;
      const bool keeps_type =
          signature == Signature::Integers || signature == Signature::Floats || is_shift || first == 1;
      node.type = is_test ? computed.withLane(kBool) : keeps_type ? computed : match_.root.type;
    }
    return builder_.emit(node);
  }

  const FoldMatch& match_;
  Builder& builder_;
  const Token* next_;
};

}  // namespace

int FoldMatch::exponentOf(pattern::Variable constant) const {
  const int exponent = known(constant).unsigned_bits - 1;
  if (type(constant).isVector())
    return known(constant).isConstant() && known(constant).trailingZeros() == exponent ? exponent : -1;
  int ones = 0;
  for (const uint64_t word : graph.wordsOf((*this)[constant])) ones += word == 0 ? 0 : (word & (word - 1)) == 0 ? 1 : 2;
  return ones == 1 ? exponent : -1;
}

std::span<const RuleSet* const> allRuleSets() { return kRuleSets; }

Ref Builder::applyRules(const Node& node) {
  const int op = static_cast<int>(node.op);
  const int left = isList(node.op) ? 0 : shapeOf(*this, node.operands[0]);
  const int right = isList(node.op) ? 0 : shapeOf(*this, node.operands[1]);
  const uint64_t either_order = commutes(node.op) ? ~uint64_t{0} : 0;
  FoldMatch match(*this, node);
  for (const RuleSet* set : allRuleSets().first(folding_ == Folding::Full ? std::size(kRuleSets) : 1)) {
    uint64_t candidates = set->by_root[op];
    if (candidates == 0) continue;
    const auto& [first, second] = set->by_operand;
    candidates &= (first[left] & second[right]) | (first[right] & second[left] & either_order);
    for (; candidates != 0; candidates &= candidates - 1) {
      const FoldRule& rule = set->rules[__builtin_ctzll(candidates)];
      if (!pattern::matches(rule.match, rule.condition, match)) continue;
      if (!allows(rule.name)) return kNoRef;
      if (rule.result.function == nullptr) return Instance(match, rule.result.tree.tokens).emitRoot();
      if (const Ref ref = rule.result.function(match)) return ref;
    }
  }
  return kNoRef;
}

}  // namespace limb::dag
