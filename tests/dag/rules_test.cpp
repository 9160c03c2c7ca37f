// Checks every fold rule against the evaluator, on random instances of its own pattern, and fails if a rule is
// exercised neither by those nor by the .dag files that are given as arguments.
#include <cstdio>
#include <set>
#include <string>

#include "dag/eval/evaluate.h"
#include "dag/fold/rules.h"
#include "dag/ir/rewriter.h"
#include "dag/ir/verify.h"
#include "dag/text/text.h"
#include "test_host.h"
#include "text_runner.h"
#include "world_layout.h"

namespace limb::dag::testing {
namespace {

using pattern::Token;

constexpr int kMaxInstances = 4000;
constexpr int kEnoughHits = 60;
constexpr int kInputsPerInstance = 8;
constexpr int kWidths[] = {1, 8, 16, 24, 32, 32, 64, 64, 64, 64, 96, 128, 256};
constexpr double kFloats[] = {0.0, -0.0, 1, -1, 2, 0.5, 0.125, -4, 3, 2.5};

// Types are guessed from the root down. The verifier throws out the instances where that goes wrong.
class Instance {
 public:
  Instance(Builder& builder, Random& random) : out_(builder), random_(random) {}

  void build(const pattern::Pattern& pattern) {
    next_ = pattern.tokens;
    lanes_ = random_.oneIn(5) ? 1 + random_.below(8) : 0;
    Ref root = tree(anyType(random_.oneIn(3) ? Kind::Float : Kind::Integer));
    const Type type = out_.typeOf(root);
    if (specified_bits_ < type.bits && type.isInteger())
      root = out_.convert(Op::Truncate, type.withLane(Type::integer(specified_bits_)), root);
    out_.emit(Op::Exit, kVoid, out_.emitList(Op::Snapshot, kVoid, {&root, 1}));
  }

  std::vector<Type> params;

 private:
  Type anyType(Kind kind) {
    const int bits = kind == Kind::Float ? 32 << random_.below(2) : random_.among(kWidths);
    const bool is_lane = bits <= 64 && (bits & (bits - 1)) == 0;
    return {static_cast<uint16_t>(is_lane || lanes_ == 0 ? bits : 32), kind, static_cast<uint8_t>(lanes_)};
  }

  Ref constant(Type type) {
    if (type.isFloat()) return out_.floatConstant(type, random_.among(kFloats));
    const int64_t choices[] = {static_cast<int64_t>(random_.edgy()), random_.below(40), UINT32_MAX,
                               1 << random_.below(8)};
    return out_.constant(type, random_.among(choices));
  }

  // Many conditions ask for something to be known.
  Ref variable(Type type) {
    const Ref param = out_.emit(Op::Param, type, kNoRef, kNoRef, kNoRef, std::ssize(params));
    params.push_back(type);
    if (type.isFloat()) return random_.oneIn(4) ? out_.unary(Op::Floor, param) : param;
    const Ref count = out_.i64(random_.oneIn(2) ? type.bits / 2 : random_.below(type.bits));
    switch (random_.below(8)) {
      case 0:
      case 1: return out_.binary(Op::Shr, param, count);
      case 2: return out_.binary(Op::Sar, param, count);
      case 3: return out_.binary(Op::Shl, param, count);
      case 4: return out_.binary(Op::Add, out_.binary(Op::And, param, out_.constant(type, 15)), constant(type));
      default: return param;
    }
  }

  Type operandType(Op op, Type result, int index, const Ref* earlier) {
    const Signature signature = infoOf(op).signature;
    if (signature == Signature::Shift && index == 1) return kI64;
    if (op == Op::Select && index == 0) return result.withLane(kBool);
    if (op == Op::Compare || signature == Signature::Overflow) {
      return index == 1 ? out_.typeOf(earlier[0]) : anyType(random_.oneIn(3) ? Kind::Float : Kind::Integer);
    }
    if (op == Op::Bitcast) return random_.oneIn(2) ? Type::vector(kI32, 2) : random_.oneIn(2) ? kI64 : kF64;
    if (op == Op::FloatConvert) return result.withLane(result.bits == 32 ? kF64 : kF32);
    if (signature == Signature::ToInteger) return anyType(Kind::Float);
    const bool converts =
        signature == Signature::ToFloat || signature == Signature::Narrows || signature == Signature::Widens;
    return converts ? anyType(Kind::Integer) : result;
  }

  // A constant, and often the one that completes a rotation.
  Ref shiftCount(Type shifted) {
    const int whole = random_.oneIn(2) ? 32 : shifted.bits;
    last_count_ = last_count_ > 0 && last_count_ < whole && whole <= shifted.bits && random_.oneIn(2)
                      ? whole - last_count_
                      : random_.below(shifted.bits);
    return out_.i64(last_count_);
  }

  Ref operation(Node node, int count, bool has_immediate) {
    const Signature signature = infoOf(node.op).signature;
    if (node.op == Op::Compare || signature == Signature::Overflow) node.type = node.type.withLane(kBool);
    Ref operands[3] = {};
    for (int index = 0; index < count; ++index) {
      const bool is_count = signature == Signature::Shift && index == 1 && next_->kind == Token::Bind;
      if (is_count && bound_[next_->code] == kNoRef) bound_[next_->code] = shiftCount(node.type);
      operands[index] = tree(operandType(node.op, node.type, index, operands));
    }
    const Type first = out_.typeOf(operands[0]);
    if (node.op == Op::Compare && !has_immediate) node.immediate = random_.below(10) + (first.isFloat() ? 10 : 0);
    if (node.op == Op::AnyExtend) specified_bits_ = first.bits;
    return out_.emitList(node, {operands, static_cast<size_t>(count)});
  }

  Ref tree(Type type) {
    Node node{.type = type};
    bool has_immediate = false;
    for (; next_->kind >= Token::Name; ++next_) {
      has_immediate = has_immediate || next_->kind == Token::Immediate;
      if (next_->kind == Token::Immediate) node.immediate = next_->value;
    }
    const Token token = *next_++;
    if (token.kind == Token::Literal) return out_.constant(type, token.value);
    if (token.kind == Token::Operation) {
      node.op = static_cast<Op>(token.code);
      return operation(node, token.value, has_immediate);
    }
    Ref& ref = bound_[token.code];
    if (ref != kNoRef) return ref;
    // Some rules need two variables to be one value.
    const Ref other = bound_[random_.below(2)];
    if (token.value == 0 && other != kNoRef && out_.typeOf(other) == type && random_.oneIn(3)) return ref = other;
    return ref = token.value != 0 || random_.oneIn(8) ? constant(type) : variable(type);
  }

  Builder& out_;
  Random& random_;
  const Token* next_ = nullptr;
  Ref bound_[pattern::kVariableCount] = {};
  int lanes_ = 0;
  int last_count_ = 0;
  int specified_bits_ = kMaxIntegerBits;
};

// Leaves the trace, with no values, wherever a divisor is zero.
Graph withDivisorsChecked(const Graph& graph) {
  Rewriter rewriter(Folding::None);
  Builder& builder = rewriter.builder();
  rewriter.begin(graph);
  for (Ref ref = 1; ref < graph.size(); ++ref) {
    const Node& node = graph[ref];
    if (node.op >= Op::DivU && node.op <= Op::ModFloor) {
      Ref valid = builder.compare(Condition::NotEqual, rewriter[node.operands[1]], builder.constant(node.type, 0));
      if (node.type.isVector())
        valid = builder.emit(Op::Reduce, kBool, valid, kNoRef, kNoRef, static_cast<int>(Op::And));
      builder.guard(valid, builder.emitList(Op::Snapshot, kVoid, {}));
    }
    rewriter.copy(ref);
  }
  Graph checked;
  rewriter.finish(checked);
  return checked;
}

bool agree(const Outcome& a, const Outcome& b) {
  if (a.types != b.types || !a.types[0].isFloat()) return a == b;
  const Type type = a.types[0];
  const uint64_t infinity = type.bits == 32 ? 0x7f800000 : 0x7ff0000000000000;
  for (int lane = 0; lane < type.laneCount(); ++lane) {
    const uint64_t left = readLane(a.words.data(), type, lane);
    const uint64_t right = readLane(b.words.data(), type, lane);
    const uint64_t magnitude = lowMask(type.bits - 1);
    if (left != right && ((left & magnitude) <= infinity || (right & magnitude) <= infinity)) return false;
  }
  return true;
}

bool agreeOnRandomInputs(const Graph& before, const Graph& after, const std::vector<Type>& params, Random& random) {
  const Graph checked = withDivisorsChecked(before);
  for (int attempt = 0; attempt < kInputsPerInstance; ++attempt) {
    Environment environment;
    for (const Type type : params) {
      std::vector<uint64_t>& words = environment.params.emplace_back(type.wordCount());
      for (uint64_t& word : words) word = random.edgy();
      if (type.isVector() || !type.isFloat() || random.oneIn(2)) continue;
      const double number = random.among(kFloats);
      words[0] = type.bits == 32 ? __builtin_bit_cast(uint32_t, static_cast<float>(number))
                                 : __builtin_bit_cast(uint64_t, number);
    }
    const Outcome expected = evaluate(checked, environment, TestHost());
    if (expected.end == Op::Exit && !agree(expected, evaluate(after, environment, TestHost()))) return false;
  }
  return true;
}

std::multiset<std::string> exercised;

// Random operands would break what these require.
bool needsCare(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (node.op == Op::Load || node.op == Op::AssertRange || node.op == Op::Shuffle || node.op == Op::Permute)
      return true;
  }
  return false;
}

bool checkRule(const FoldRule& rule, Random& random) {
  Graph before;
  Builder builder(before, Folding::None);
  Rewriter rewriter;
  rewriter.builder().watch(rewriteWatch());
  for (int count = 0; count < kMaxInstances && exercised.count(rule.name) < kEnoughHits; ++count) {
    builder.reset();
    Instance instance(builder, random);
    instance.build(rule.match);
    if (needsCare(before) || !verify(before).empty()) continue;
    Graph after;
    rewriter.copyAll(before);
    rewriter.finish(after);
    if (verify(after).empty() && agreeOnRandomInputs(before, after, instance.params, random)) continue;
    std::printf("%s%san instance of %s is folded wrongly\n", toText(before).c_str(), toText(after).c_str(), rule.name);
    return false;
  }
  if (!exercised.contains(rule.name)) std::printf("no test exercises %s\n", rule.name);
  return exercised.contains(rule.name);
}

}  // namespace
}  // namespace limb::dag::testing

int main(int argc, char** argv) {
  using namespace limb::dag;
  testing::rewriteWatch()->observe = [](RewriteWatch& watch) { testing::exercised.insert(watch.last); };
  bool passed = testing::runTextTests(argc, argv) == 0;
  testing::Random random(1);
  int count = 0;
  for (const RuleSet* set : allRuleSets()) {
    for (const FoldRule& rule : set->rules) passed = testing::checkRule(rule, random) && passed;
    count += static_cast<int>(set->rules.size());
  }
  std::printf("%d rules\n", count);
  return passed ? 0 : 1;
}
