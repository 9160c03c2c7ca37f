// The matcher: a walk over the tokens with a stack of the nodes that are still to be matched. It recurses only where
// operands commute, so that a later failure can come back and try the other order.
#include "dag/fold/pattern.h"

namespace limb::dag::pattern {
namespace {

struct Pending {
  Ref refs[Pattern::kCapacity];
  int count = 0;
};

struct Attempt {
  const Token* end;
  Predicate condition;
  Match& match;

  bool accepts(Token token, Ref ref, const Node& node) const {
    int64_t value = 0;
    switch (token.kind) {
      case Token::Operation: return node.op == static_cast<Op>(token.code);
      case Token::Bind: match.bound[token.code] = ref; return token.value == 0 || node.op == Op::Const;
      case Token::Same: return match.bound[token.code] == ref;
      case Token::Literal:
        // The only i1 that is not 0 is both 1 and -1.
        return match.graph.isSmallConstant(ref, value) &&
               (value == token.value || (node.type.bits == 1 && value == -token.value));
      case Token::Name: match.bound[token.code] = ref; return true;
      case Token::Immediate: return node.immediate == token.value;
      case Token::Typed: return node.type.kind == static_cast<Kind>(token.code) && node.type.bits == token.value;
      case Token::Like: return node.type == match.graph.typeOf(match.bound[token.code]);
    }
    return false;
  }

  // Matches `node` at `token`, then everything that is pending.
  bool run(const Token* token, Ref ref, const Node* node, Pending& pending) const {
    for (;; ++token) {
      if (!accepts(*token, ref, *node)) return false;
      if (token->kind >= Token::Name) continue;
      if (token->kind == Token::Operation) {
        const std::span<const Ref> operands = match.graph.operandsOf(*node);
        if (operands.size() < static_cast<size_t>(token->value)) return false;
        if (commutes(node->op)) {
          Pending attempt = pending;
          attempt.refs[attempt.count++] = operands[1];
          if (run(token + 1, operands[0], &match.graph[operands[0]], attempt)) return true;
          pending.refs[pending.count++] = operands[0];
          pending.refs[pending.count++] = operands[1];
        } else {
          for (int index = token->value; index-- > 0;) pending.refs[pending.count++] = operands[index];
        }
      }
      if (token + 1 == end) return condition == nullptr || condition(match);
      ref = pending.refs[--pending.count];
      node = &match.graph[ref];
    }
  }
};

}  // namespace

bool matches(const Pattern& pattern, Predicate condition, Match& match) {
  Pending pending;
  return Attempt{pattern.tokens + pattern.size, condition, match}.run(pattern.tokens, match.root_ref, &match.root,
                                                                      pending);
}

}  // namespace limb::dag::pattern
