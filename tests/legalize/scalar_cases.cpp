// See scalar_cases.h.
#include "scalar_cases.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "dag/ir/builder.h"
#include "support/words.h"

namespace limb::legalize::testing {
namespace {

using namespace dag;
using support::DoubleWord;

constexpr int kWidths[] = {1,  2,   7,   8,   16,  24,  31,  32,  33,  56,  63,   64,   65,
                           96, 127, 128, 129, 160, 192, 256, 320, 384, 512, 1000, 1024, 2048};
constexpr Access kData{1, 0};
constexpr int kSlotBytes = sizeof(Memory::slots[0]);
constexpr int kCountSlot = 3;
constexpr int kOutputSlot = 4;

enum class Form : uint8_t { Unknown, Constant, SmallConstant, ZeroExtended, SignExtended, Same };
constexpr Form kFormPairs[][2] = {
    {Form::Unknown, Form::Unknown},
    {Form::Unknown, Form::Constant},
    {Form::Unknown, Form::SmallConstant},
    {Form::Constant, Form::Unknown},
    {Form::Unknown, Form::Same},
    {Form::ZeroExtended, Form::ZeroExtended},
    {Form::SignExtended, Form::SignExtended},
    {Form::SignExtended, Form::ZeroExtended},
    {Form::Unknown, Form::SignExtended},
    {Form::ZeroExtended, Form::SmallConstant},
    {Form::SignExtended, Form::Constant},
    {Form::SignExtended, Form::Same},
};

uint64_t edgeWord(Random& random) {
  uint64_t bit = uint64_t{1} << random() % 64;
  uint64_t choices[] = {0, 0, ~0ULL, ~0ULL, 1ULL << 63, bit, bit - 1, -bit, random() % 12, -(random() % 12), random()};
  return choices[random() % std::size(choices)];
}

void fillInteger(uint64_t* words, int bits, Random& random) {
  int style = static_cast<int>(random() % 8);
  for (int i = 0; i < Memory::kSlotWords; i++) words[i] = style == 0 ? random() : edgeWord(random);
  if (style == 1 || style == 2) support::signExtend(words, 1 + static_cast<int>(random() % bits), Memory::kSlotWords);
  if (style != 3 && style != 4) return;
  support::fill(words, style == 3 ? ~0ULL : 0, Memory::kSlotWords);  // the extremes
  if (random() % 2 == 0) words[(bits - 1) / 64] ^= uint64_t{1} << (bits - 1) % 64;
}

double edgeFloat(Random& random) {
  double power = std::ldexp(1, kWidths[random() % std::size(kWidths)] - static_cast<int>(random() % 2));
  double choices[] = {0,
                      NAN,
                      INFINITY,
                      power,
                      power - 1,
                      power + 0.5,
                      std::nextafter(power, 0),
                      static_cast<double>(random() % 40) / 4,
                      65500.0 + static_cast<double>(random() % 40),
                      std::ldexp(static_cast<double>(random() % 8192), static_cast<int>(random() % 50) - 40),
                      std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 100) - 70)};
  return std::copysign(choices[random() % std::size(choices)], random() % 2 == 0 ? 1 : -1);
}

// Mixes every argument, with two pairs placed so that one just misses the registers and one needs aligning.
DoubleWord mixArguments(uint8_t a, DoubleWord b, double c, uint64_t d, bool e, DoubleWord f, uint32_t g, uint64_t h,
                        DoubleWord i) {
  DoubleWord mixed = std::bit_cast<uint64_t>(c);
  for (DoubleWord each : {DoubleWord{a}, b, DoubleWord{d}, DoubleWord{e}, f, DoubleWord{g}, DoubleWord{h}, i}) {
    mixed = mixed * 1000003 + each;
  }
  return mixed;
}

class Cases {
 public:
  Cases(Random& random, const std::function<void(const Case&)>& visit) : random_(random), visit_(visit) {}

  void all() {
    for (int bits : kWidths) {
      Type type = Type::integer(bits);
      for (int opcode = 0; opcode < kOpCount; opcode++) ofSignature(static_cast<Op>(opcode), type);
      for (int condition = 0; condition <= static_cast<int>(Condition::GreaterEqualU); condition++) {
        withForms(type, [&](Ref a, Ref b) { return builder_.compare(static_cast<Condition>(condition), a, b); });
      }
      withForms(type, [&](Ref a, Ref b) { return builder_.select(input(kBool, 2), a, b); });
      loops(type);
      fills(type);
      if (bits >= 8 && bits <= 128 && std::has_single_bit(static_cast<unsigned>(bits))) atomics(type);
    }
    for (Type type : {kF32, kF64}) floats(type);
    copies();
    calls();
  }

 private:
  void make(Type type, const std::function<Ref()>& body) {
    begin();
    Ref result = body();
    if (result == kNoRef) return finish({}, type);
    // A float goes only to the exit, where the sign and payload of a NaN can be overlooked.
    if (builder_.typeOf(result).isInteger())
      builder_.store(memory_, kOutputSlot * kSlotBytes + 1, narrowed(result), kData);
    finish({&result, 1}, type);
  }

  Ref narrowed(Ref value) {
    return builder_.typeOf(value).bits > 1024 ? builder_.convert(Op::Truncate, kI64, value) : value;
  }

  void finish(std::span<const Ref> values, Type type) {
    builder_.emit(Op::Exit, kVoid, builder_.emitList(Op::Snapshot, kVoid, values));
    case_.type = type;
    visit_(case_);
  }

  void begin() {
    builder_.reset();
    memory_ = builder_.emit(Op::Param, kI64);
  }

  Ref input(Type type, int slot) { return builder_.load(type, memory_, slot * kSlotBytes, kData); }
  int below(int limit) { return static_cast<int>(random_() % limit); }

  Ref operand(Type type, int slot, Form form) {
    if (form == Form::SmallConstant) return builder_.constant(type, below(2) == 0 ? below(30) - 8 : below(2000));
    if (form == Form::Constant) {
      uint64_t words[Memory::kSlotWords];
      fillInteger(words, type.bits, random_);
      support::zeroExtend(words, type.bits, Memory::kSlotWords);
      return builder_.constantWords(type, {words, static_cast<size_t>(type.wordCount())});
    }
    if (form == Form::Unknown || type.bits == 1) {
      // Truncating leaves stray bits above the width, which a load would not.
      Type whole = Type::integer(64 * type.wordCount());
      return whole == type || below(4) == 0 ? input(type, slot)
                                            : builder_.convert(Op::Truncate, type, input(whole, slot));
    }
    int choices[] = {type.bits / 2, type.bits > 64 ? 64 : 1, 1 + below(type.bits - 1)};
    Ref narrow = input(Type::integer(choices[below(3)]), slot);
    return builder_.convert(form == Form::ZeroExtended ? Op::ZeroExtend : Op::SignExtend, type, narrow);
  }

  void withForms(Type type, const std::function<Ref(Ref, Ref)>& body) {
    for (const auto& forms : kFormPairs) {
      make(type, [&] {
        Ref a = operand(type, 0, forms[0]);
        return body(a, forms[1] == Form::Same ? a : operand(type, 1, forms[1]));
      });
    }
  }

  void withForm(Type type, const std::function<Ref(Ref)>& body) {
    for (Form form : {Form::Unknown, Form::ZeroExtended, Form::SignExtended}) {
      make(type, [&] { return body(operand(type, 0, form)); });
    }
  }

  void require(Ref condition) { builder_.guard(condition, builder_.emitList(Op::Snapshot, kVoid, {}), 1); }

  void integers(Op op, Type type) {
    if (op == Op::ByteSwap && type.bits % 8 != 0) return;
    if (op == Op::AssertRange) {
      return withForm(type, [&](Ref a) {
        return builder_.emit(op, type, builder_.binary(Op::And, a, builder_.constant(type, 1)), kNoRef, kNoRef, 1);
      });
    }
    if (infoOf(op).operand_count == 1) return withForm(type, [&](Ref a) { return builder_.unary(op, a); });
    bool divides = op == Op::DivU || op == Op::RemU || op == Op::DivS || op == Op::RemS || op == Op::DivFloor ||
                   op == Op::ModFloor;
    for (int round = 0; round < (divides ? 3 : 1); round++) {
      withForms(type, [&](Ref a, Ref b) {
        if (divides) require(builder_.compare(Condition::NotEqual, b, builder_.constant(type, 0)));
        return builder_.binary(op, a, b);
      });
    }
  }

  void shifts(Op op, Type type) {
    for (int count : {0, 1, 64, 65, type.bits - 1, below(type.bits)}) {
      if (count < type.bits) withForm(type, [&](Ref a) { return builder_.binary(op, a, builder_.i64(count)); });
    }
    // Counts of which nothing, the upper bits, the lower bits or one bit is known.
    for (auto [keep, set] : {std::pair{-1, 0}, {63, 0}, {~63, 0}, {-1, 64}}) {
      withForm(type, [&, keep = keep, set = set](Ref a) {
        Ref count = builder_.binary(Op::And, input(kI64, kCountSlot), builder_.i64(keep));
        count = builder_.binary(Op::Or, count, builder_.i64(set));
        require(builder_.compare(Condition::LessU, count, builder_.i64(type.bits)));
        return builder_.binary(op, a, count);
      });
    }
  }

  void resizes(Op op, Type type) {
    for (int bits : kWidths) {
      if (op == Op::Truncate ? bits >= type.bits : bits <= type.bits) continue;
      make(type, [&] {
        Ref result = builder_.convert(op, Type::integer(bits), operand(type, 0, Form::Unknown));
        return op == Op::AnyExtend ? builder_.convert(Op::Truncate, type, result) : result;
      });
    }
  }

  void ofSignature(Op op, Type type) {
    if (isMadeByLegalizer(op)) return;
    switch (infoOf(op).signature) {
      case Signature::Integers: return integers(op, type);
      case Signature::Shift: return shifts(op, type);
      case Signature::Overflow: return withForms(type, [&](Ref a, Ref b) { return builder_.emit(op, kBool, a, b); });
      case Signature::Narrows:
      case Signature::Widens: return resizes(op, type);
      case Signature::ToFloat:
        if (op == Op::HalfToFloat) return;
        for (Type result : {kF32, kF64}) withForm(type, [&](Ref a) { return builder_.convert(op, result, a); });
        return;
      case Signature::ToInteger:
        if (op == Op::FloatToHalf) return;
        for (Type source : {kF32, kF64}) make(source, [&] { return builder_.convert(op, type, input(source, 0)); });
        return;
      default: return;
    }
  }

  static bool isMadeByLegalizer(Op op) { return isSpare(op) || op == Op::Scratch || op == Op::UpperResult; }

  void floats(Type type) {
    for (int round = 0; round < 30; round++) {
      for (int opcode = 0; opcode < kOpCount; opcode++) {
        Op op = static_cast<Op>(opcode);
        if (infoOf(op).signature != Signature::Floats) continue;
        make(type, [&] {
          Node node{.op = op, .type = type};
          for (int i = 0; i < infoOf(op).operand_count; i++) node.operands[i] = input(type, i);
          return builder_.emit(node);
        });
      }
      make(type, [&] { return builder_.convert(Op::FloatToHalf, kI16, input(type, 0)); });
      make(kI16, [&] { return builder_.convert(Op::HalfToFloat, kF32, input(kI16, 0)); });
    }
    make(type, [&] { return builder_.convert(Op::FloatConvert, type == kF32 ? kF64 : kF32, input(type, 0)); });
    make(type, [&] { return builder_.convert(Op::Bitcast, Type::integer(type.bits), input(type, 0)); });
    fills(type);
  }

  // Two values change places on each pass, one of them starting as a constant, until a guard hands them over.
  void loops(Type type) {
    begin();
    Ref firsts[] = {operand(type, 0, Form::Unknown), operand(type, 1, Form::Constant), builder_.i64(0)};
    builder_.emit(Op::LoopHead, kVoid);
    Ref carried[3];
    for (int i = 0; i < 3; i++) carried[i] = builder_.unary(Op::Carried, firsts[i]);
    Ref goes_on = builder_.compare(Condition::LessS, carried[2], builder_.i64(5));
    builder_.guard(goes_on, builder_.emitList(Op::Snapshot, kVoid, carried));
    Ref next[] = {builder_.binary(Op::Add, carried[0], carried[1]), carried[0],
                  builder_.binary(Op::Add, carried[2], builder_.i64(1))};
    builder_.emitList(Op::Repeat, kVoid, next);
    case_.type = type;
    visit_(case_);
  }

  Ref byteCount(int constant_or_unknown, int limit) {
    if (constant_or_unknown >= 0) return builder_.i64(constant_or_unknown);
    return builder_.binary(Op::RemU, input(kI64, 2), builder_.i64(limit + 1));
  }

  void fills(Type type) {
    int limit = kSlotBytes / type.byteCount();
    for (int count : {-1, 0, 1, 3, 9, limit}) {
      for (bool is_zero : {false, true}) {
        if (count > limit || (is_zero && type.isFloat())) continue;
        make(type, [&] {
          Ref value = is_zero ? builder_.constant(type, 0) : input(type, 0);
          builder_.emit({Op::FillMemory, 0, kData.alias, kVoid, {memory_, value, byteCount(count, limit)}, kSlotBytes});
          return kNoRef;
        });
      }
    }
  }

  void copies() {
    for (int bytes = -1; bytes < 70; bytes++) {
      make(kI64, [&] {
        Ref source = builder_.binary(Op::Add, memory_, builder_.i64(below(24)));
        builder_.emit({Op::CopyMemory, 0, kData.alias, kVoid, {memory_, source, byteCount(bytes, 200)}, 12});
        return kNoRef;
      });
    }
  }

  void atomics(Type type) {
    auto atomic = [&](Op op, int64_t immediate, Ref b = kNoRef, Ref c = kNoRef) {
      return builder_.emit({op, 0, kData.alias, type, {memory_, b, c}, immediate});
    };
    make(type, [&] { return atomic(Op::AtomicLoad, kSlotBytes); });
    for (int expected : {0, 1}) {
      make(type, [&] { return atomic(Op::CompareExchange, 0, input(type, expected), input(type, 2)); });
    }
    for (int update = 0; update <= static_cast<int>(AtomicOperation::MaxU); update++) {
      make(type, [&] { return atomic(Op::AtomicUpdate, update, input(type, 1)); });
    }
  }

  void calls() {
    Type pair = Type::integer(128);
    for (Type result : {pair, Type::integer(96), kI64, Type::integer(24), kBool}) {
      make(pair, [&] {
        Ref arguments[] = {input(kI8, 0),  input(pair, 1), input(kF64, 2), input(kI64, 0), input(kBool, 1),
                           input(pair, 2), input(kI32, 1), input(kI64, 2), input(pair, 0)};
        return builder_.call(result, builder_.address(reinterpret_cast<void*>(mixArguments)), arguments, {});
      });
    }
  }

  Random& random_;
  const std::function<void(const Case&)>& visit_;
  Case case_;
  Ref memory_ = kNoRef;
  Builder builder_{case_.graph, Folding::None};
};

}  // namespace

void forEachCase(Random& random, const std::function<void(const Case&)>& visit) { Cases(random, visit).all(); }

Memory inputsFor(Type type, Random& random) {
  Memory memory{};
  for (int slot = 0; slot < kCountSlot; slot++) {
    fillInteger(memory.slots[slot], type.bits, random);
    if (type == kF64) memory.slots[slot][0] = std::bit_cast<uint64_t>(edgeFloat(random));
    if (type == kF32) memory.slots[slot][0] = std::bit_cast<uint32_t>(static_cast<float>(edgeFloat(random)));
  }
  // Operands that differ in one bit at most test comparisons and long carries.
  if (random() % 6 == 0) {
    std::memcpy(memory.slots[1], memory.slots[0], kSlotBytes);
    memory.slots[1][random() % type.wordCount()] ^= random() % 2;
  }
  memory.slots[kCountSlot][0] = random() % 4 == 0 ? random() % type.wordCount() * 64 : random() % type.bits;
  std::memset(memory.slots[kOutputSlot], 0x5a, kSlotBytes);
  return memory;
}

}  // namespace limb::legalize::testing
