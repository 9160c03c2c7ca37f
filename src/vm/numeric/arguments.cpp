// The conversion rules of docs/int.md and docs/simd.md.
#include "vm/numeric/arguments.h"

#include <cmath>

#include "vm/numeric/int/text.h"
#include "vm/object/string.h"

namespace limb::vm::numeric {
namespace {

const char* describeSubjects(int subjects) {
  switch (subjects) {
    case kIntegers: return "limb.int value";
    case kIntegerLanes: return "vector of integers";
    case kFloatLanes: return "vector of floats";
    case kMasks: return "mask";
    case kIntegral:
    case kIntegral | kMasks: return "integer or vector of integers";
    case kNumeric: return "integer or vector";
    default: return "vector";
  }
}

Format checkSubject(Call& call, const Argument& argument) {
  const int subjects = call.operation().subjects;
  if (!argument.value.isBox() || (subjectOf(argument.boxFormat()) & subjects) == 0) {
    call.failType(argument, describeSubjects(subjects));
  }
  return argument.boxFormat();
}

Term truncated(const Term& number) { return compute(Primitive::Truncate, number); }

Term fromLuaInteger(Call& call, const Term& integer, Format format) {
  if (format.bits <= 64 || format.isSigned()) return convert(format, integer);
  if (!call.branch(integer >= 0)) {
    const FormatName name = nameOf(format);
    call.fail(
        "a negative Lua integer is ambiguous as a %s: write %s(u64(x)) for its 64 bits, or %s(i64(x)) to extend its "
        "sign",
        name.text, name.text, name.text);
  }
  return convert(format, asUnsigned(integer));
}

Term fromString(Call& call, const Argument& argument, Format format) {
  if (!call.isConstant(call.payload(argument))) call.interpreter();
  Word words[support::kMaxWords];
  if (const char* problem = parseInteger(argument.value.string->view(), format, words)) {
    call.fail("'%.80s' %s %s", argument.value.string->data(), problem, nameOf(format).text);
  }
  return call.constantWords(format, words);
}

[[noreturn]] void failInexact(Call& call, const Value& number, Format format) {
  const FormatName name = nameOf(format);
  if (number.isInteger()) call.fail("%lld does not fit in %s", static_cast<long long>(number.integer), name.text);
  if (std::trunc(number.number) != number.number) call.fail("number has no integer representation");
  call.fail("%.14g is out of range for %s", number.number, name.text);
}

Term numberOperand(Call& call, const Argument& argument, Format format) {
  const Term number = call.payload(argument);
  if (format.isFloat()) return convert(format, number);
  if (!call.branch(isExactOperand(number, format))) failInexact(call, argument.value, format);
  return argument.value.isInteger() ? fromLuaInteger(call, number, format) : convert(format, number);
}

}  // namespace

Term self(Call& call) {
  const Argument argument = call.argument(0);
  checkSubject(call, argument);
  return call.payload(argument);
}

Format operandFormat(Call& call) {
  const Argument left = call.argument(0);
  if (left.value.tag == Tag::Vector) return checkSubject(call, left);
  const Argument right = call.argument(1);
  const bool is_right = right.value.tag == Tag::Vector || (right.value.isBox() && !left.value.isBox());
  return checkSubject(call, is_right && call.operation().isMetamethod() ? right : left);
}

Term isInRange(const Term& whole, Format format) {
  const double limit = std::ldexp(1.0, format.magnitudeBits());
  return (whole >= (format.isSigned() ? -limit : 0.0)) & (whole < limit);
}

Term isExactOperand(const Term& number, Format format) {
  if (number.format.isFloat()) return equals(truncated(number), number) & isInRange(number, format);
  if (format.bits >= 64) return number.machine->constant(kBoolean, 1);
  const uint64_t half = uint64_t{1} << (format.bits - 1);
  return asUnsigned(number + static_cast<int64_t>(half)) < static_cast<int64_t>(3 * half);
}

Term construct(Call& call, const Argument& argument, Format format) {
  const Value& value = argument.value;
  if (value.isString() && !format.isFloat()) return fromString(call, argument, format);
  if (!value.isNumber() && value.tag != Tag::WideInteger) {
    call.failType(argument, format.isFloat() ? "number" : "integer, float or string");
  }
  const Term term = call.payload(argument);
  if (format.isFloat() || value.isBox()) return convert(format, term);
  if (value.isInteger()) return fromLuaInteger(call, term, format);
  if (!call.branch(isInRange(truncated(term), format))) {
    call.fail("%.14g is out of range for %s", value.number, nameOf(format).text);
  }
  return convert(format, term);
}

Term toOperand(Call& call, const Argument& argument, Format format) {
  const Format actual = argument.boxFormat();
  if (actual == format) return call.payload(argument);
  if (!format.isMask()) {
    if (argument.value.isNumber()) return splat(format.lanes, numberOperand(call, argument, format.lane()));
    if (actual == format.lane()) return splat(format.lanes, call.payload(argument));
  }
  if (!argument.value.isBox()) call.failType(argument, nameOf(format).text);
  call.fail("cannot mix the different types %s and %s; convert one of them", nameOf(format).text, nameOf(actual).text);
}

Term integerAt(Call& call, int index) {
  const Argument argument = call.argument(index);
  if (argument.value.isFloat()) return numberOperand(call, argument, kInt64);
  if (!argument.value.isInteger() && argument.value.tag != Tag::WideInteger) call.failType(argument, "integer");
  return call.payload(argument);
}

Term indexAt(Call& call, int index) { return saturate(kInt64, integerAt(call, index)); }

Term integerLanesAt(Call& call, int index, int lanes) {
  const Argument argument = call.argument(index);
  const Format format = argument.boxFormat();
  if (subjectOf(format) != kIntegerLanes) call.failType(argument, "vector of integers");
  if (lanes != 0 && format.lanes != lanes) call.fail("%d lanes expected, got %s", lanes, nameOf(format).text);
  return call.payload(argument);
}

Term vectorAt(Call& call, int index) {
  const Argument argument = call.argument(index);
  if ((subjectOf(argument.boxFormat()) & kVectors) == 0) call.failType(argument, "vector");
  return call.payload(argument);
}

Term maskAt(Call& call, int index, int lanes) {
  const Argument argument = call.argument(index);
  const Format format = kBoolean.withLanes(lanes);
  if (argument.boxFormat() != format) call.failType(argument, nameOf(format).text);
  return call.payload(argument);
}

}  // namespace limb::vm::numeric
