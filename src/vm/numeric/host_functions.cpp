// Plain C functions with a signature, as operations: the arguments are converted to terms, and one step makes the call.
//
// A signature is limited to what the System V ABI passes in registers. The interpreter can then call any such function
// through one prototype that fills them all, and needs no foreign-function library.
#include <emmintrin.h>
#include <limb_native.h>

#include <cstring>
#include <lua.hpp>

#include "vm/numeric/arguments.h"
#include "vm/numeric/array/array.h"
#include "vm/numeric/machine/evaluate.h"
#include "vm/numeric/types.h"
#include "vm/object/state.h"
#include "vm/object/userdata.h"

namespace limb::vm::numeric {
namespace {

constexpr int kIntegerRegisters = 6;
constexpr int kVectorRegisters = 8;
constexpr int kMaxArguments = kIntegerRegisters + kVectorRegisters;
constexpr uint32_t kSignatureKind = uint32_t{1} << 28;

enum class Passing : uint8_t { Invalid, Void, Value, Boolean, String, Pointer, Array, ConstArray };

struct HostType {
  Passing passing;
  Format format;  // as C has it; for an array, of its elements

  bool isArray() const { return passing == Passing::Array || passing == Passing::ConstArray; }
};

struct Signature {
  limb_Function function;
  Purity purity;
  HostType result;
  int count;
  HostType parameters[kMaxArguments];
};

bool usesVectorRegister(Format format) { return format.isFloat() || format.isVector(); }

HostType parseType(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text == "void") return {Passing::Void, kNothing};
  if (text == "bool") return {Passing::Boolean, kInt8};
  if (text == "string") return {Passing::String, kInt64};
  if (text == "pointer") return {Passing::Pointer, kInt64};
  if (text.ends_with("[]")) {
    const bool is_const = text.starts_with("const ");
    text.remove_suffix(2);
    const Format element = parseFormat(text.substr(is_const ? 6 : 0));
    return {!isElementType(element) ? Passing::Invalid : is_const ? Passing::ConstArray : Passing::Array, element};
  }
  const Format format = parseFormat(text);
  const bool is_valid = format.isVector() ? isVectorType(format) && format.totalBits() == 128
                                          : isElementType(format) && format.bits <= 128 && format != kFloat16;
  return {is_valid ? Passing::Value : Passing::Invalid, format};
}

// Gives what is wrong, or null.
const char* parseSignature(std::string_view text, Signature& signature) {
  const size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) return "it must have the form \"result(parameter,...)\"";
  signature.result = parseType(text.substr(0, open));
  if (signature.result.passing == Passing::Invalid || signature.result.isArray()) return "unsupported result type";
  text = text.substr(open + 1);
  if (text == ")" || text == "void)") return nullptr;
  int integers = 0;
  int vectors = 0;
  while (!text.empty()) {
    const size_t end = text.find_first_of(",)");
    const HostType type = parseType(text.substr(0, end));
    if (type.passing <= Passing::Void || (text[end] == ')' && end + 1 != text.size()))
      return "unsupported parameter type";
    text.remove_prefix(end + 1);
    if (!type.isArray() && usesVectorRegister(type.format)) {
      ++vectors;
    } else {
      integers += type.isArray() ? 2 : type.format.wordCount();
    }
    if (integers > kIntegerRegisters || vectors > kVectorRegisters)
      return "more than 6 integer words or 8 floats and vectors";
    if (type.passing >= Passing::Pointer && signature.purity == Purity::Pure) signature.purity = Purity::ReadsElements;
    signature.parameters[signature.count++] = type;
  }
  return nullptr;
}

Term pointerAt(Call& call, int index) {
  const Argument argument = call.argument(index);
  if (argument.value.isNil()) return call.constant(kInt64, 0);
  if (argument.value.tag == Tag::LightUserdata) return call.payload(argument);
  constexpr Format kCount = kUint32.withBits(16);
  if (argument.value.tag == Tag::Userdata) {
    const Term object = call.payload(argument);
    const Term user_values = load(kCount, object + int64_t{offsetof(Userdata, user_value_count)}, Region::Immutable);
    if (call.branch(equals(load(kUint32, object + int64_t{offsetof(Userdata, library_kind)}, Region::Immutable), 0))) {
      return object + convert(kInt64, user_values) * int64_t{sizeof(Value)} + int64_t{sizeof(Userdata)};
    }
  }
  call.failType(argument, "the host's userdata, or nil,");
}

// Narrow integers are passed extended, as compilers expect.
Term scalarAt(Call& call, int index, HostType type) {
  const Argument argument = call.argument(index);
  if (type.passing == Passing::Boolean) return call.constant(kInt64, argument.value.isFalsy() ? 0 : 1);
  if (type.passing == Passing::String) return stringAt(call, index, kInt8).data;
  if (type.passing == Passing::Pointer) return pointerAt(call, index);
  const Term value = toOperand(call, argument, type.format);
  return usesVectorRegister(type.format) || type.format.bits >= 64 ? value : convert(kInt64, value);
}

void giveResult(Call& call, Passing passing, const Term& result) {
  if (passing == Passing::Void) return;
  if (passing == Passing::Boolean) return call.giveBoolean(differs(result, 0));
  if (passing == Passing::Pointer) return call.givePointer(result);
  if (passing == Passing::Value) return result.format.isVector() ? call.giveBox(result) : giveElement(call, result);
  lua_pushstring(call.interpreter(), reinterpret_cast<const char*>(result.words[0]));
  call.gavePushed();
}

void callHost(Call& call) {
  const Value holder = call.upvalue();
  if (holder.tag != Tag::Userdata || holder.userdata->library_kind != kSignatureKind)
    call.fail("the function has lost its signature");
  const Signature& signature = *static_cast<const Signature*>(holder.userdata->memory());
  if (signature.result.passing == Passing::String) call.interpreter();  // a trace cannot decline after the call
  Term operands[kMaxArguments + 1] = {call.constant(kInt64, reinterpret_cast<int64_t>(signature.function))};
  size_t count = 1;
  for (int index = 0; index < signature.count; ++index) {
    const HostType type = signature.parameters[index];
    if (!type.isArray()) {
      operands[count++] = scalarAt(call, index, type);
      continue;
    }
    const Elements elements = type.passing == Passing::Array ? writableArrayAt(call, index) : arrayAt(call, index);
    if (elements.element != type.format)
      call.fail("%s array expected, got %s array", nameOf(type.format).text, nameOf(elements.element).text);
    operands[count++] = elements.data;
    operands[count++] = elements.length;
  }
  const Step step{
      Primitive::CallHost, signature.result.format, {operands, count}, static_cast<int64_t>(signature.purity)};
  giveResult(call, signature.result.passing, call.apply(step));
}

constexpr Operation kHostFunction{"limb.host function", 0, callHost, Role::Hidden};

template <typename Result>
void callWithRegisters(Word address, const Word* integers, const __m128i* vectors, Format format, Word* result) {
  using Function = Result (*)(Word, Word, Word, Word, Word, Word, __m128i, __m128i, __m128i, __m128i, __m128i, __m128i,
                              __m128i, __m128i);
  const Result value = reinterpret_cast<Function>(address)(integers[0], integers[1], integers[2], integers[3],
                                                           integers[4], integers[5], vectors[0], vectors[1], vectors[2],
                                                           vectors[3], vectors[4], vectors[5], vectors[6], vectors[7]);
  std::memcpy(result, &value, format.byteCount());
}

}  // namespace

void evaluateHostCall(const Step& step, Word* result) {
  Word integers[kIntegerRegisters] = {};
  __m128i vectors[kVectorRegisters] = {};
  Word* next_integer = integers;
  __m128i* next_vector = vectors;
  for (const Term& argument : step.operands.subspan(1)) {
    if (usesVectorRegister(argument.format)) {
      std::memcpy(next_vector++, argument.words, argument.format.byteCount());
    } else {
      for (int word = 0; word < argument.format.wordCount(); ++word) *next_integer++ = argument.words[word];
    }
  }
  const auto call =
      usesVectorRegister(step.format) ? callWithRegisters<__m128i> : callWithRegisters<support::DoubleWord>;
  call(step.operands[0].words[0], integers, vectors, step.format, result);
}

}  // namespace limb::vm::numeric

void limb_pushfunction(lua_State* state, limb_Function function, const char* signature, int flags) {
  using namespace limb::vm::numeric;
  Signature parsed{function, (flags & LIMB_PURE) != 0 ? Purity::Pure : Purity::Impure};
  if (const char* problem = parseSignature(signature, parsed))
    luaL_error(state, "bad signature '%s': %s", signature, problem);
  *static_cast<Signature*>(lua_newuserdatauv(state, sizeof parsed, 0)) = parsed;
  state->top[-1].userdata->library_kind = kSignatureKind;
  pushClosure(state, kHostFunction);
}
