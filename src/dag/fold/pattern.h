// The notation of rule tables, for folding and for instruction selection alike, and its matcher.
//
//   using namespace dag::pattern;
//   struct Rule { const char* name; Pattern match; ...anything...; Predicate condition = nullptr; };
//   constexpr auto kRules = byRoot<Rule>({{"lea", Add(x, Shl(y, c)), ..., WHEN(m.value(c) <= 3)}, ...});
//   Match m(graph, ref);  if (const Rule* rule = kRules.find(m)) use(m[x], m[y], m.value(c));
//
// A pattern is a constant array of tokens in prefix order. Among the rules for one root opcode the first match wins.
// Commuting operands are tried in both orders, and a false condition makes the matcher try the orders that are left.
#pragma once

#include <cstddef>

#include "dag/ir/graph.h"

namespace limb::dag::pattern {

struct Token {
  enum Kind : uint8_t {
    Operation,  // code: an Op, followed by `value` operands
    Bind,       // code: a variable; value: whether only constants match
    Same,       // a variable that is already bound
    Literal,    // a constant equal to `value`, in every lane
    // The rest are prefixes, which apply to the pattern that follows.
    Name,       // code: a variable that gets the node
    Immediate,  // the node's immediate is `value`
    Typed,      // the node is of Kind `code`, with `value` bits, as a scalar or in each lane
    Like,       // code: a variable whose type the node has
  };
  Kind kind = Operation;
  uint8_t code = 0;
  int16_t value = 0;
};

// Not constexpr, so reaching it while a table is built fails the build and shows the reason.
inline void invalidPattern(const char* /*reason*/) { __builtin_trap(); }

struct Variable {
  uint8_t slot;
  bool constant;
};

constexpr int kVariableCount = 12;
constexpr Variable x{0, false}, y{1, false}, z{2, false}, w{3, false}, p{4, false}, q{5, false};  // any value
constexpr Variable c{6, true}, d{7, true}, e{8, true};                                            // any constant
constexpr Variable n{9, false}, k{10, false}, l{11, false};  // any value; by habit, for as()

struct Pattern {
  static constexpr int kCapacity = 15;
  Token tokens[kCapacity] = {};
  int size = 0;

  constexpr Pattern() = default;
  constexpr Pattern(Variable variable) { append({Token::Bind, variable.slot, variable.constant}); }
  constexpr Pattern(int literal) {
    if (literal != static_cast<int16_t>(literal)) invalidPattern("a literal has 16 bits");
    append({Token::Literal, 0, static_cast<int16_t>(literal)});
  }

  constexpr Pattern as(Variable variable) const { return prefixed({Token::Name, variable.slot}); }
  constexpr Pattern like(Variable variable) const { return prefixed({Token::Like, variable.slot}); }
  constexpr Pattern with(int immediate) const {
    return prefixed({Token::Immediate, 0, static_cast<int16_t>(immediate)});
  }
  constexpr Pattern of(Type lane) const {
    return prefixed({Token::Typed, static_cast<uint8_t>(lane.kind), static_cast<int16_t>(lane.bits)});
  }

  constexpr void append(Token token) {
    if (size == kCapacity) invalidPattern("the pattern is too long");
    tokens[size++] = token;
  }
  constexpr void append(const Pattern& other) {
    for (int index = 0; index < other.size; ++index) append(other.tokens[index]);
  }
  constexpr Pattern prefixed(Token token) const {
    Pattern result;
    result.append(token);
    result.append(*this);
    return result;
  }
};

// A List node matches by its first operands, as many as the pattern gives.
constexpr Pattern operation(Op op, const Pattern& first = {}, const Pattern& second = {}, const Pattern& third = {}) {
  const int count = (first.size != 0) + (second.size != 0) + (third.size != 0);
  if (!isList(op) && count != infoOf(op).operand_count) invalidPattern("wrong number of operands");
  Pattern result;
  result.append({Token::Operation, static_cast<uint8_t>(op), static_cast<int16_t>(count)});
  result.append(first);
  result.append(second);
  result.append(third);
  return result;
}

struct Constructor {
  Op op;
  constexpr Pattern operator()(const Pattern& first = {}, const Pattern& second = {}, const Pattern& third = {}) const {
    return operation(op, first, second, third);
  }
};

#define OP(name, ...) constexpr Constructor name{Op::name};
#include "dag/ir/opcodes.def"
#undef OP

// Compare(x, y) matches any condition, and this only one.
constexpr Pattern compare(Condition condition, const Pattern& left, const Pattern& right) {
  return Compare(left, right).with(static_cast<int>(condition));
}

// The state of one attempt. A client may derive from it, to reach its own data from conditions and tests.
struct Match {
  Match(const Graph& in, Ref ref) : graph(in), root(in[ref]), root_ref(ref) {}
  Match(const Graph& in, const Node& node) : graph(in), root(node) {}  // one that is not in the graph yet

  Ref operator[](Variable variable) const { return bound[variable.slot]; }
  const Node& node(Variable variable) const { return graph[bound[variable.slot]]; }
  Type type(Variable variable) const { return node(variable).type; }
  bool isSmall(Variable constant) const {
    int64_t ignored = 0;
    return graph.isSmallConstant((*this)[constant], ignored);
  }
  // Sign-extended. A constant that is not small (Graph::isSmallConstant) gives kNotSmall, which no range test passes.
  static constexpr int64_t kNotSmall = INT64_MIN + 3;
  int64_t value(Variable constant) const {
    int64_t result = 0;
    return graph.isSmallConstant((*this)[constant], result) ? result : kNotSmall;
  }
  bool inRange(Variable constant, int64_t low, int64_t high) const {
    const int64_t number = value(constant);
    return number >= low && number <= high;
  }

  const Graph& graph;
  const Node& root;
  Ref root_ref = kNoRef;
  Ref bound[kVariableCount];
};

using Predicate = bool (*)(const Match&);
#define WHEN(...) [](const ::limb::dag::pattern::Match& m) -> bool { return __VA_ARGS__; }

// The pattern has been through byRoot, and its root opcode is that of match.root.
bool matches(const Pattern& pattern, Predicate condition, Match& match);

// The opcodes that a rule needs in the root's first two operands, or Nop for any. Most rules fail on these alone.
struct Filter {
  Op first = Op::Nop;
  Op second = Op::Nop;

  bool admits(Op left, Op right) const {
    return (first == Op::Nop || first == left) && (second == Op::Nop || second == right);
  }
};

constexpr int skipPrefixes(const Pattern& pattern, int index) {
  while (pattern.tokens[index].kind >= Token::Name) ++index;
  return index;
}

constexpr int skipTree(const Pattern& pattern, int index) {
  index = skipPrefixes(pattern, index);
  const Token token = pattern.tokens[index++];
  for (int operand = 0; token.kind == Token::Operation && operand < token.value; ++operand) {
    index = skipTree(pattern, index);
  }
  return index;
}

constexpr Op neededOp(const Pattern& pattern, int index) {
  const Token token = pattern.tokens[skipPrefixes(pattern, index)];
  if (token.kind == Token::Operation) return static_cast<Op>(token.code);
  return token.kind == Token::Literal || token.value != 0 ? Op::Const : Op::Nop;
}

constexpr Filter filterOf(const Pattern& pattern) {
  const int root = skipPrefixes(pattern, 0);
  const Token token = pattern.tokens[root];
  if (token.kind != Token::Operation) invalidPattern("the root must be an operation");
  if (isList(static_cast<Op>(token.code)) || token.value == 0) return {};
  return {neededOp(pattern, root + 1), token.value > 1 ? neededOp(pattern, skipTree(pattern, root + 1)) : Op::Nop};
}

// Turns each later mention of a variable into Same, and gives the set of bound variables.
constexpr unsigned resolveVariables(Pattern& pattern) {
  unsigned bound = 0;
  for (int index = 0; index < pattern.size; ++index) {
    Token& token = pattern.tokens[index];
    const bool seen = token.code < kVariableCount && (bound >> token.code & 1) != 0;
    if (token.kind == Token::Like && !seen) invalidPattern("like() needs a variable that is already bound");
    if (token.kind != Token::Bind && token.kind != Token::Name) continue;
    if (seen && token.kind == Token::Name) invalidPattern("as() needs a fresh variable");
    if (seen) token.kind = Token::Same;
    bound |= 1U << token.code;
  }
  return bound;
}

template <class Rule, size_t Count>
struct Table {
  Rule rules[Count] = {};
  Filter filters[Count] = {};
  uint16_t starts[kOpCount + 1] = {};

  std::span<const Rule> all() const { return rules; }

  // The first rule that matches, or with `after` the first one after that.
  const Rule* find(Match& match, const Rule* after = nullptr) const {
    const Node& root = match.root;
    size_t index = after != nullptr ? after - rules + 1 : starts[static_cast<int>(root.op)];
    const size_t end = starts[static_cast<int>(root.op) + 1];
    if (index == end) return nullptr;
    const Op left = isList(root.op) ? Op::Nop : match.graph[root.operands[0]].op;
    const Op right = isList(root.op) ? Op::Nop : match.graph[root.operands[1]].op;
    const bool either_order = commutes(root.op);
    for (; index < end; ++index) {
      if (!filters[index].admits(left, right) && !(either_order && filters[index].admits(right, left))) continue;
      if (matches(rules[index].match, rules[index].condition, match)) return &rules[index];
    }
    return nullptr;
  }
};

// Groups rules by root opcode, keeping their order. A Rule with `constexpr void check(unsigned bound) const` is told
// which variables its pattern binds.
template <class Rule, size_t Count>
consteval Table<Rule, Count> byRoot(const Rule (&rules)[Count]) {
  Table<Rule, Count> table;
  const auto root_of = [](const Rule& rule) { return rule.match.tokens[skipPrefixes(rule.match, 0)].code; };
  for (const Rule& rule : rules) ++table.starts[root_of(rule) + 1];
  for (int op = 0; op < kOpCount; ++op) table.starts[op + 1] += table.starts[op];
  uint16_t placed[kOpCount] = {};
  for (const Rule& rule : rules) {
    const int index = table.starts[root_of(rule)] + placed[root_of(rule)]++;
    table.rules[index] = rule;
    table.filters[index] = filterOf(rule.match);
    [[maybe_unused]] const unsigned bound = resolveVariables(table.rules[index].match);
    if constexpr (requires { rule.check(bound); }) rule.check(bound);
  }
  return table;
}

}  // namespace limb::dag::pattern
