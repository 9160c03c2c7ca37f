// See random_graph.h. Operands are mostly recent values and constants near the edges, so that rules find their shapes.
#include "random_graph.h"

#include <bit>
#include <cmath>
#include <cstddef>

#include "isel/common/runtime_layouts.h"
#include "world_layout.h"

namespace limb::dag::testing {
namespace {

using enum Op;

constexpr Op kCommonOps[] = {Add, Add, Sub, Mul, And, And, Or, Xor};
constexpr Op kRareOps[] = {MulHighU, MulHighS, MinS, MaxS, MinU, MaxU, AddSatS, AddSatU, SubSatS, SubSatU};
constexpr Op kDivisions[] = {DivU, RemU, DivS, RemS, DivFloor, ModFloor};
constexpr Op kShifts[] = {Shl, Shl, Shr, Shr, Sar, Rotl, Rotr};
constexpr Op kUnaryOps[] = {Clz, Ctz, Popcount, Abs, ByteSwap};
constexpr Op kOverflows[] = {AddOverflowS, AddOverflowU, SubOverflowS, MulOverflowS, MulOverflowU};
constexpr Op kFloatBinaryOps[] = {FAdd, FSub, FMul, FDiv, FMin, FMax};
constexpr Op kFloatUnaryOps[] = {FNeg, FNeg, FAbs, Sqrt, Floor, Ceil, FTrunc, Round};
constexpr Op kToInteger[] = {FloatToSigned, FloatToSignedSat, FloatToUnsignedSat};
constexpr Op kIntegerReductions[] = {Add, Mul, And, Or, Xor, MinS, MaxS, MinU, MaxU};
constexpr Op kFloatReductions[] = {FAdd, FMul, FMin, FMax};
constexpr int kOddWidths[] = {7, 24, 33, 63, 65, 96, 128, 128, 129, 160, 256, 256, 384, 512};
constexpr int kLaneCounts[] = {1, 2, 3, 4, 4, 5, 8, 8, 12, 16, 16, 32, 64};
constexpr double kFloats[] = {0.0, -0.0, 1, -1, 2, 0.5, 0.25, 3, -2.5, 1e10, 0x1p63, 1e-3, INFINITY};

uint64_t mix(uint64_t a, double b, uint64_t c) { return (a ^ 0x55) + (b > 1 ? 7 : 9) * c; }
uint64_t peek(const uint64_t* data, uint64_t salt) { return data[1] * 3 + salt; }
void poke(uint64_t* data, uint64_t value) { data[value % 4] += value; }
void bumpRoot(const Shared* shared) { ++reinterpret_cast<uint64_t*>(shared->root)[kNumbersOffset / 8]; }

class Generator {
 public:
  Generator(Builder& builder, uint64_t seed, const RandomOptions& options)
      : out_(builder), random_(seed), options_(options) {}

  void run() {
    for (int index = 0; index < 4; ++index) {
      (index < 2 ? bases_ : values_).push_back(out_.emit(Param, kI64, kNoRef, kNoRef, kNoRef, index));
    }
    context_ = out_.emit(Context, kI64);
    for (int count = 1 + random_.below(3); count > 0; --count) types_.push_back(anyType());
    if (options_.allocations) objects_.push_back(loadRoot());
    const bool loops = options_.loops && random_.oneIn(2);
    if (loops) startLoop();
    for (int count = 0; count < options_.size; ++count) step();
    if (loops) return endLoop();
    out_.emit(Exit, kVoid, snapshot(12), kNoRef, kNoRef, ++exits_);
  }

 private:
  Type anyScalar() {
    const int choice = random_.below(10);
    if (choice < 2 && options_.floats) return choice == 0 ? kF32 : kF64;
    if (choice < 4 && options_.wide) return Type::integer(random_.among(kOddWidths));
    if (choice == 4 && options_.narrow) return random_.oneIn(2) ? kI8 : kI16;
    return choice < 7 ? kI32 : kI64;
  }
  Type anyLane() {
    if (options_.floats && random_.oneIn(3)) return random_.oneIn(2) ? kF32 : kF64;
    return Type::integer(8 << random_.below(4));
  }
  Type anyType() {
    return options_.vectors && random_.oneIn(3) ? Type::vector(anyLane(), random_.among(kLaneCounts)) : anyScalar();
  }
  Type usualType() { return random_.oneIn(4) ? kI64 : random_.among(types_); }

  Ref constant(Type type) {
    if (type.isFloat() && !random_.oneIn(4)) return out_.floatConstant(type, random_.among(kFloats));
    if (random_.oneIn(2)) return out_.constant(type, random_.oneIn(2) ? random_.below(4) - 1 : random_.edgy());
    uint64_t words[kMaxWords] = {};
    const int count = 1 + random_.below(type.wordCount());
    for (int index = 0; index < count; ++index) words[index] = random_.edgy();
    return out_.constantWords(type, words);
  }

  Ref input(Type type) {
    return out_.load(type, context_, offsetof(Shared, inputs) + 8 * random_.below(48), {kImmutable});
  }

  Ref value(Type type) {
    for (size_t index = values_.size(); index-- > 0;) {
      if (out_.typeOf(values_[index]) == type && random_.oneIn(2)) return values_[index];
    }
    values_.push_back(type.bits == 1 ? condition(type) : input(type));
    return values_.back();
  }
  Ref operand(Type type) { return random_.oneIn(3) ? constant(type) : value(type); }

  // Its bits may be looked at: any NaN has become one constant.
  Ref visible(Ref ref) {
    const Type type = out_.typeOf(ref);
    if (!type.isFloat()) return ref;
    return out_.select(out_.compare(Condition::EqualF, ref, ref), ref, out_.floatConstant(type, 42));
  }

  Ref comparison(Type type) {
    const auto condition = static_cast<Condition>(random_.below(10) + (type.isFloat() ? 10 : 0));
    const Ref left = value(type);
    return out_.compare(condition, left, operand(type));
  }

  Ref condition(Type wanted) {
    Type type = usualType();
    if (type.lanes != wanted.lanes) type = wanted.isVector() ? wanted.withLane(anyLane()) : kI64;
    const int choice = random_.below(10);
    if (choice == 0 && type.isInteger() && !type.isVector()) {
      const Ref left = value(type);
      return out_.emit(random_.among(kOverflows), kBool, left, operand(type));
    }
    if (choice == 1 && wanted.isVector()) return out_.emit(FirstLanes, wanted, below(value(kI64), wanted.lanes + 1));
    const Ref first = comparison(type);
    if (choice == 2) return out_.invert(first);
    if (choice > 4) return first;
    constexpr Op kLogic[] = {And, Or, Xor};
    const Ref second = comparison(type);
    return out_.binary(random_.among(kLogic), first, second);
  }

  Ref below(Ref ref, int limit) {
    const Type type = out_.typeOf(ref);
    if (std::has_single_bit(static_cast<unsigned>(limit))) return out_.binary(And, ref, out_.constant(type, limit - 1));
    return out_.binary(RemU, ref, out_.constant(type, limit));
  }

  Ref shift(Ref a) {
    const Type type = out_.typeOf(a);
    const Op op = random_.among(kShifts);
    if (!random_.oneIn(3)) return out_.binary(op, a, out_.i64(random_.below(type.bits)));
    return out_.binary(op, a, below(value(type.isVector() && random_.oneIn(2) ? type : kI64), type.bits));
  }

  Ref rotation(Ref a) {
    const Type type = out_.typeOf(a);
    const bool is_32 = type == kI64 && random_.oneIn(2);
    const int bits = is_32 ? 32 : type.bits;
    const int count = 1 + random_.below(bits - 1);
    const auto masked = [&](Ref ref) {
      return is_32 && !random_.oneIn(3) ? out_.binary(And, ref, out_.i64(UINT32_MAX)) : ref;
    };
    a = masked(a);
    const Ref up = masked(out_.binary(Shl, a, out_.i64(count)));
    return masked(out_.binary(Or, up, out_.binary(Shr, a, out_.i64(bits - count))));
  }

  Ref division(Ref a) {
    const Type type = out_.typeOf(a);
    Ref b = operand(type);
    if (int64_t number = 0; !out_.graph().isSmallConstant(b, number) || number == 0) {
      b = random_.oneIn(2) ? out_.binary(Or, b, out_.constant(type, 1)) : out_.binary(MaxU, b, out_.constant(type, 1));
    }
    return out_.binary(random_.among(kDivisions), a, b);
  }

  Ref integerOperation(Type type) {
    const Ref a = random_.oneIn(12) ? constant(type) : value(type);
    const int choice = random_.below(20);
    if (choice < 4) return shift(a);
    if (choice < 6) return division(a);
    if (choice == 6) return rotation(a);
    if (choice == 7) return out_.binary(And, a, out_.constant(type, lowMask(1 + random_.below(40))));
    if (const Op op = random_.among(kUnaryOps); choice == 8 && (op != ByteSwap || type.bits % 8 == 0))
      return out_.unary(op, a);
    const Op op = choice < 11 ? random_.among(kRareOps) : random_.among(kCommonOps);
    return out_.binary(op, a, operand(type));
  }

  Ref floatOperation(Type type) {
    const Ref a = value(type);
    const Ref b = operand(type);
    const int choice = random_.below(12);
    if (choice == 0) return out_.emit(Fma, type, a, b, operand(type));
    if (choice == 1) return out_.binary(CopySign, a, visible(b));
    return choice < 6 ? out_.unary(random_.among(kFloatUnaryOps), a)
                      : out_.binary(random_.among(kFloatBinaryOps), a, b);
  }

  Ref conversion(Type to) {
    Type from = out_.typeOf(values_.back());
    if (from.lanes != to.lanes || random_.oneIn(2)) from = to.isVector() ? to.withLane(anyLane()) : anyScalar();
    const Ref a = value(from);
    if (from == to) return a;
    if (from.bits == to.bits && random_.oneIn(2)) return out_.convert(Bitcast, to, visible(a));
    if (from.isFloat()) return out_.convert(to.isFloat() ? FloatConvert : random_.among(kToInteger), to, a);
    if (to.isFloat() && from.bits > 1) return out_.convert(random_.oneIn(3) ? UnsignedToFloat : SignedToFloat, to, a);
    if (to.isFloat()) return value(to);
    return out_.convert(from.bits > to.bits ? Truncate : random_.oneIn(2) ? ZeroExtend : SignExtend, to, a);
  }

  Ref shuffle(Type type) {
    const Type result = random_.oneIn(3) ? Type::vector(type, random_.among(kLaneCounts)) : type;
    uint64_t words[kMaxWords] = {};
    const int sources = type.lanes * (1 + random_.below(2));
    for (int lane = 0; lane < result.lanes; ++lane) writeLane(words, kI8, lane, random_.below(sources));
    const Ref a = value(type);
    const Ref b = operand(type);
    return out_.emit(Shuffle, result, a, b, out_.constantWords(result.withLane(kI8), words));
  }

  Ref laneOperation(Type type) {
    const Ref a = value(type);
    const int lane = random_.below(type.lanes);
    switch (random_.below(8)) {
      case 0: return out_.emit(Splat, type, value(type.lane()));
      case 1: return out_.emit(ExtractLane, type.lane(), a, kNoRef, kNoRef, lane);
      case 2: return out_.emit(InsertLane, type, a, operand(type.lane()), kNoRef, lane);
      case 3: return out_.emit(Permute, type, a, below(value(type.withLane(Type::integer(type.bits))), type.lanes));
      case 4: {
        const Op op = type.isFloat() ? random_.among(kFloatReductions) : random_.among(kIntegerReductions);
        return out_.emit(Reduce, type.lane(), a, kNoRef, kNoRef, static_cast<int64_t>(op));
      }
      case 5: {
        std::vector<Ref> lanes(type.lanes);
        for (Ref& each : lanes) each = operand(type.lane());
        return out_.emitList(BuildVector, type, lanes);
      }
      default: return shuffle(type);
    }
  }

  Ref operation() {
    const Type type = usualType();
    const int choice = random_.below(12);
    if (choice < 2) return conversion(type);
    if (choice == 2) {
      const Ref test = value(type.isVector() && !random_.oneIn(4) ? type.withLane(kBool) : kBool);
      const Ref a = operand(type);
      return out_.select(test, a, operand(type));
    }
    if (choice == 3) return condition(type.withLane(kBool));
    if (choice < 7 && type.isVector()) return laneOperation(type);
    return type.isFloat() ? floatOperation(type) : integerOperation(type);
  }

  void access() {
    const int region = random_.oneIn(4) ? 1 : 0;
    const Access where{static_cast<AliasClass>(kDataClass + region)};
    Ref base = random_.among(bases_);
    if (region == 1 || random_.oneIn(4))
      base = out_.binary(Add, context_, out_.i64(offsetof(Shared, data) + region * kRegionBytes));
    if (random_.oneIn(3)) {
      const Ref index = counter_ != kNoRef && random_.oneIn(2) ? counter_ : below(value(kI64), 4);
      base = out_.binary(Add, base, out_.binary(Shl, out_.binary(Add, index, out_.i64(random_.below(3))), out_.i64(3)));
    }
    const int64_t offset = random_.oneIn(5) ? random_.below(24) : 8 * random_.below(3);
    const Type type = random_.oneIn(3) ? anyScalar() : usualType();
    const bool stores = random_.oneIn(2);
    const Ref stored = stores ? visible(operand(type)) : kNoRef;
    Node node{stores ? Store : Load, 0, where.alias, stores ? kVoid : type, {base, stored}, offset};
    if (type.isVector() && random_.oneIn(2)) {
      node.op = stores ? MaskedStore : MaskedLoad;
      node.operands[stores ? 2 : 1] = value(type.withLane(kBool));
    }
    const Ref result = out_.emit(node);
    if (!stores) values_.push_back(result);
  }

  template <class Function>
  Ref addressOf(Function* function) {
    return out_.address(reinterpret_cast<const void*>(function));
  }

  void call() {
    constexpr AliasSet kData = 1 << kDataClass;
    const Ref base = random_.among(bases_);
    const Ref number = value(kI64);
    const int choice = random_.below(5);
    if (choice == 0 && options_.floats) {
      const Ref arguments[] = {number, value(kF64), value(kI64)};
      values_.push_back(out_.call(kI64, addressOf(mix), arguments, {}, kRemovable));
    } else if (choice <= 1) {
      const Ref arguments[] = {base, number};
      values_.push_back(out_.call(kI64, addressOf(peek), arguments, {kData}, kRemovable));
    } else if (choice == 2) {
      const Ref arguments[] = {base, number};
      out_.call(kVoid, addressOf(poke), arguments, {kData, kData});
    } else if (choice == 3) {
      const Ref operands[] = {value(kBool), addressOf(poke), base, number};
      out_.emitList(CallIf, kVoid, operands, std::bit_cast<int64_t>(CallEffects{kData, kData}));
    } else {
      out_.call(kVoid, addressOf(bumpRoot), {&context_, 1}, {1 << kFieldClass | 1 << kPointerClass, 1 << kFieldClass});
    }
  }

  Ref loadRoot() { return out_.load(kI64, context_, offsetof(Shared, root), {kPointerClass}); }
  Ref anyObject() { return random_.oneIn(2) ? objects_.back() : random_.among(objects_); }

  Ref allocate() {
    const Ref other = anyObject();
    const isel::CellSource source{offsetof(Shared, free_run), 8 * kObjectWords};
    const Ref object = out_.emit(Allocate, kI64, kNoRef, kNoRef, kNoRef, __builtin_bit_cast(int64_t, source));
    out_.store(object, 0, operand(kI64), {kHeaderClass, kField});
    out_.store(object, kPointerOffset, random_.oneIn(2) ? object : other, {kPointerClass});
    out_.store(object, kInteriorOffset, out_.binary(Add, object, out_.i64(kNumbersOffset)), {kImmutable});
    for (int offset = kNumbersOffset; offset < 8 * kObjectWords; offset += 8)
      out_.store(object, offset, operand(kI64), {kFieldClass});
    return object;
  }

  void objectOperation() {
    const Ref object = anyObject();
    const int choice = random_.below(14);
    if (choice < 3) return objects_.push_back(allocate());
    if (choice == 3)
      return objects_.push_back(random_.oneIn(3) ? loadRoot()
                                                 : out_.load(kI64, object, kPointerOffset, {kPointerClass}));
    if (choice == 4) return out_.store(object, kPointerOffset, anyObject(), {kPointerClass});
    if (choice == 5) return out_.store(context_, offsetof(Shared, root), object, {kPointerClass});
    if (choice == 6) return values_.push_back(out_.compare(Condition::Equal, object, anyObject()));
    // The upper half of the header is a field of another class.
    if (choice == 7) return values_.push_back(out_.load(kI32, object, 4, {kFieldClass}));
    if (choice == 8) return out_.store(object, 4, operand(kI32), {kFieldClass});
    Ref numbers = out_.load(kI64, object, kInteriorOffset, {kImmutable});
    const bool is_indexed = random_.oneIn(6);
    if (is_indexed) numbers = out_.binary(Add, numbers, out_.binary(Shl, below(value(kI64), 2), out_.i64(3)));
    const Access field{kFieldClass, static_cast<Flags>(is_indexed ? 0 : kField)};
    const int offset = 8 * random_.below(2);
    if (choice < 12) return values_.push_back(out_.load(kI64, numbers, offset, field));
    out_.store(numbers, offset, operand(kI64), field);
  }

  Ref snapshot(size_t count) {
    std::vector<Ref> operands;
    for (size_t index = 0; index < count && index < values_.size(); ++index) {
      operands.push_back(visible(index < count / 2 ? values_[values_.size() - 1 - index] : random_.among(values_)));
    }
    for (int more = objects_.empty() ? 0 : random_.below(3); more > 0; --more) operands.push_back(anyObject());
    return out_.emitList(Snapshot, kVoid, operands);
  }

  // Most guards should pass, or little of the trace would run.
  void guard() {
    const Ref number = value(kI64);
    const Ref small = below(number, 8 << random_.below(3));
    const Ref tests[] = {
        value(kBool), out_.compare(Condition::NotEqual, number, operand(kI64)),
        out_.compare(Condition::LessU, out_.binary(Add, small, out_.i64(random_.below(3) - 1)), operand(kI64)),
        out_.compare(Condition::GreaterS, number, out_.i64(-random_.below(3))),
        out_.compare(Condition::LessEqualU, small, out_.i64(14))};
    const Ref test = random_.among(tests);
    values_.push_back(small);
    out_.guard(test, snapshot(4), ++exits_);
  }

  void step() {
    const int choice = random_.below(24);
    if (choice < 4 && options_.memory) return access();
    if (choice == 4 && options_.calls) return call();
    if (choice == 5 && options_.guards) return guard();
    if (choice > 5 && choice < 10 && options_.allocations) return objectOperation();
    values_.push_back(operation());
  }

  void startLoop() {
    counter_ = out_.unary(Carried, out_.i64(0));
    values_.push_back(counter_);
    for (int count = random_.below(5); count > 0; --count) {
      carried_.push_back(out_.unary(Carried, operand(usualType())));
      values_.push_back(carried_.back());
    }
    carried_objects_ = options_.allocations ? random_.below(3) : 0;
    for (int index = 0; index < carried_objects_; ++index)
      objects_.push_back(out_.unary(Carried, random_.oneIn(4) ? allocate() : objects_[0]));
  }

  void endLoop() {
    std::vector<Ref> next{out_.binary(Add, counter_, out_.i64(1))};
    for (const Ref each : carried_) next.push_back(random_.oneIn(6) ? each : operand(out_.typeOf(each)));
    for (int index = 0; index < carried_objects_; ++index) next.push_back(random_.oneIn(2) ? allocate() : anyObject());
    const Ref goes_on = out_.compare(Condition::LessS, next[0], out_.i64(2 + random_.below(5)));
    out_.guard(goes_on, snapshot(10), ++exits_);
    out_.emitList(Repeat, kVoid, next);
  }

  Builder& out_;
  Random random_;
  const RandomOptions& options_;
  std::vector<Type> types_;
  std::vector<Ref> values_;
  std::vector<Ref> bases_;
  std::vector<Ref> objects_;
  std::vector<Ref> carried_;
  int carried_objects_ = 0;
  Ref context_ = kNoRef;
  Ref counter_ = kNoRef;
  int exits_ = 0;
};

}  // namespace

void randomGraph(Builder& builder, uint64_t seed, const RandomOptions& options) {
  Generator(builder, seed, options).run();
}

}  // namespace limb::dag::testing
