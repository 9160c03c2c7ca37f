// See pattern_instance.h.
#include "pattern_instance.h"

namespace limb::dag::testing {
namespace {

using pattern::Token;

class Instance {
 public:
  Instance(Builder& builder, Random& random, const InstanceOptions& options)
      : out_(builder), random_(random), options_(options) {}

  void build(const pattern::Pattern& pattern) {
    next_ = pattern.tokens;
    lanes_ = !options_.is_for_proof && random_.oneIn(5) ? 1 + random_.below(8) : 0;
    Ref root = tree(anyType(anyKind()));
    const Type type = out_.typeOf(root);
    if (!options_.is_for_proof && specified_bits_ < type.bits && type.isInteger())
      root = out_.convert(Op::Truncate, type.withLane(Type::integer(specified_bits_)), root);
    out_.emit(Op::Exit, kVoid, out_.emitList(Op::Snapshot, kVoid, {&root, 1}));
  }

  std::vector<Type> params;

 private:
  Kind anyKind() { return !options_.is_for_proof && random_.oneIn(3) ? Kind::Float : Kind::Integer; }

  Type anyType(Kind kind) {
    const int bits = kind == Kind::Float ? 32 << random_.below(2) : random_.among(options_.widths);
    const bool is_lane = bits <= 64 && (bits & (bits - 1)) == 0;
    return {static_cast<uint16_t>(is_lane || lanes_ == 0 ? bits : 32), kind, static_cast<uint8_t>(lanes_)};
  }

  Ref constant(Type type) {
    if (type.isFloat()) return out_.floatConstant(type, random_.among(kPlainFloats));
    const int64_t choices[] = {static_cast<int64_t>(random_.edgy()), random_.below(40), UINT32_MAX,
                               1 << random_.below(8)};
    return out_.constant(type, random_.among(choices));
  }

  // Many conditions ask for something to be known.
  Ref variable(Type type) {
    const Ref param = out_.emit(Op::Param, type, kNoRef, kNoRef, kNoRef, std::ssize(params));
    params.push_back(type);
    if (options_.is_for_proof && (type.isFloat() || type.isVector())) return param;  // for a Bitcast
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
      return index == 1 ? out_.typeOf(earlier[0]) : anyType(anyKind());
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
    if (node.op == Op::AssertRange) node.immediate = static_cast<int64_t>(random_.edgy());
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
  const InstanceOptions& options_;
  const Token* next_ = nullptr;
  Ref bound_[pattern::kVariableCount] = {};
  int lanes_ = 0;
  int last_count_ = 0;
  int specified_bits_ = kMaxIntegerBits;
};

}  // namespace

std::vector<Type> buildInstance(Builder& builder, Random& random, const pattern::Pattern& pattern,
                                const InstanceOptions& options) {
  builder.reset();
  Instance instance(builder, random, options);
  instance.build(pattern);
  return instance.params;
}

}  // namespace limb::dag::testing
