// Cdata to text and to Lua numbers, and LuaJIT's literals.
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/ffi/data/operations.h"
#include "vm/ffi/ffi.h"
#include "vm/numeric/machine/evaluate.h"
#include "vm/object/number.h"

namespace limb::vm::ffi {
namespace {

using numeric::kFloat64;

constexpr int64_t kLargestExactInteger = int64_t{1} << 53;

double partOf(Call& call, const Place& complex, int index) {
  const Term part = loadScalar(call, complex.part(complex.type->element, index * complex.type->element->size));
  return numeric::decodeFloat(part.format, part.words[0]);
}

// A NaN shows no sign, which differs between tiers.
void pushComplex(lua_State* state, double real, double imaginary) {
  const auto shown = [](double part) { return std::isnan(part) ? std::fabs(part) : part; };
  char text[80];
  std::snprintf(text, sizeof text, "%.14g%+.14g%c", shown(real), shown(imaginary),
                std::isfinite(imaginary) ? 'i' : 'I');
  lua_pushstring(state, text);
}

void pushInteger(Call& call, const Place& place, const char* name) {
  const Format format = place.type->format;
  const auto value = static_cast<long long>(convert(kInt64, loadScalar(call, place)).words[0]);
  char digits[32];
  std::snprintf(digits, sizeof digits, format.isSigned() ? "%lld" : "%llu", value);
  if (place.type->kind == Kind::Enumeration) {
    lua_pushfstring(call.interpreter(), "cdata<%s>: %s", name, digits);
  } else {
    lua_pushfstring(call.interpreter(), "%s%s", digits, format.isSigned() ? "LL" : "ULL");
  }
}

bool tryMetatype(lua_State* state, const Value& subject) {
  const Table* metatype = metatypeOf(state->global, subject);
  const Value handler = metatype != nullptr
                            ? *findShortString(metatype, state->global->library.name(LibraryName::ToString))
                            : Value::nil();
  if (handler.isNil()) return false;
  pushWithBarrier(state, handler);
  lua_pushvalue(state, 1);
  lua_call(state, 1, 1);
  return true;
}

void pushText(Call& call, const Argument& subject) {
  lua_State* state = call.interpreter();
  const Place place = placeOf(call, subject);
  const Type* type = place.type;
  const TypeName name = nameOf(guardNamedType(call, subject));
  if (type->kind == Kind::Type) return void(lua_pushfstring(state, "ctype<%s>", name.text));
  if (tryMetatype(state, subject.value)) return;
  if (type->kind == Kind::Complex) return pushComplex(state, partOf(call, place, 0), partOf(call, place, 1));
  if (type->kind == Kind::Enumeration || (type->kind == Kind::Integer && type->size == 8))
    return pushInteger(call, place, name.text);
  const std::optional<Address> address = addressIn(call, subject);
  const uint64_t shown = (address ? address->value : place.address).words[0];
  lua_pushfstring(state, shown == 0 ? "cdata<%s>: NULL" : "cdata<%s>: %p", name.text, reinterpret_cast<void*>(shown));
}

void describe(Call& call) {
  pushText(call, cdataAt(call, 0));
  call.gavePushed();
}

// A program for LuaJIT expects a double, so there an integer that a double would round is rounded.
void toNumber(Call& call) {
  const std::optional<Term> number = numberIn(call, call.argument(0));
  if (!number) return call.giveConstant(Value::nil());
  const bool is_like_luajit = call.global()->foreign.is_like_luajit;
  if (number->format.isFloat() || number->format.bits < 54) return call.giveNumber(*number);
  const Term integer = convert(kInt64, *number);
  const bool is_exact = call.branch(fits(kInt64, *number)) &&
                        (!is_like_luajit || call.branch(isBelow(integer + kLargestExactInteger,
                                                                like(integer, 2 * kLargestExactInteger + 1))));
  call.giveNumber(is_exact ? integer : convert(kFloat64, *number));
}

void toBits(Call& call) {
  const std::optional<Term> number = numberIn(call, call.argument(0));
  number ? call.giveNumber(*number) : call.giveConstant(Value::nil());
}

int runOn(lua_State* state, int index, void (*recipe)(Call&)) {
  numeric::Word scratch[numeric::kSmallScratchWords];
  const Value subject = *slotAt(state, index);
  const Value* first = &subject;
  Call call(state, kToNumber, {&first, 1}, scratch);
  recipe(call);
  return call.resultCount();
}

constexpr Operation kOperations[] = {operation("cdata.__tostring", describe)};

Cdata* newLiteral(lua_State* state, const Type* type, const void* bytes) {
  Cdata* literal = allocateCdata(state, type, type->size);
  std::memcpy(literal->data(), bytes, type->size);
  return literal;
}

Cdata* newImaginary(lua_State* state, std::string_view digits) {
  char text[200];
  Value number;
  if (digits.size() >= sizeof text) return nullptr;
  text[digits.copy(text, digits.size())] = '\0';
  if (!parseNumber({text, digits.size()}, &number)) return nullptr;
  const double parts[] = {0, floatOf(number)};
  return newLiteral(state, registryOf(state->global).complex_type, parts);
}

}  // namespace

constinit const Operations kTextMetamethods = kOperations;
constinit const Operation kToNumber = operation("cdata.tonumber", toNumber);

}  // namespace limb::vm::ffi

namespace limb::vm {

int pushNumberOfCdata(lua_State* state, int index) { return ffi::runOn(state, index, ffi::toNumber); }

int pushBitsOfCdata(lua_State* state, int index) { return ffi::runOn(state, index, ffi::toBits); }

Cdata* newCdataLiteral(lua_State* state, const char* numeral) {
  const ffi::Registry& registry = ffi::registryOf(state->global);
  std::string_view text = numeral;
  if ((text.back() | 0x20) == 'i') return ffi::newImaginary(state, text.substr(0, text.size() - 1));
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  uint64_t value = 0;
  const auto [suffix, problem] =
      std::from_chars(text.begin() + (is_hexadecimal ? 2 : 0), text.end(), value, is_hexadecimal ? 16 : 10);
  const bool is_signed = strcasecmp(suffix, "ll") == 0;
  if (problem != std::errc() || (!is_signed && strcasecmp(suffix, "ull") != 0 && strcasecmp(suffix, "llu") != 0))
    return nullptr;
  return ffi::newLiteral(state, is_signed ? registry.int64_type : registry.uint64_type, &value);
}

bool negateImaginary(const Global* global, Cdata* literal) {
  if (ffi::typeOf(global, literal)->kind != ffi::Kind::Complex) return false;
  reinterpret_cast<double*>(literal->data())[1] *= -1;
  return true;
}

}  // namespace limb::vm
