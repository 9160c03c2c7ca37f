// Plain C functions with a signature, as operations: the arguments are converted to terms, and one step makes the call.
//
// A signature is limited to what is passed in registers, so the interpreter needs no foreign-function library.
#include <limb_native.h>

#include <cstring>
#include <lua.hpp>

#include "vm/numeric/host_types.h"
#include "vm/numeric/machine/evaluate.h"
#include "vm/numeric/types.h"
#include "vm/object/state.h"
#include "vm/object/userdata.h"

namespace limb::vm::numeric {
namespace {

constexpr int kMaxIntegerWords = 6;  // on any machine
constexpr int kMaxArguments = kMaxIntegerWords + support::kVectorRegisters;
constexpr uint32_t kSignatureKind = uint32_t{1} << 28;

struct Signature {
  limb_Function function;
  Purity purity;
  HostType result;
  int count;
  HostType parameters[kMaxArguments];
};

support::Passing passingOf(Format format) {
  using enum support::RegisterClass;
  if (format.isVector()) return support::Passing::in(Vector);
  return format.bits > 64 ? support::Passing::ofDoubleWord() : support::Passing::in(format.isFloat() ? Float : Integer);
}

bool fitsRegisters(const HostType& type) {
  const Format format = type.format;
  return type.passing != Passing::Value || (format.isVector() ? isVectorType(format) && format.totalBits() == 128
                                                              : isElementType(format) && format.bits <= 128);
}

// Gives what is wrong, or null.
const char* parseSignature(std::string_view text, Signature& signature) {
  SignatureText parts;
  if (!splitSignature(text, parts)) return "it must have the form \"result(parameter,...)\"";
  signature.result = {Passing::Void, kNothing};
  if (parts.results.empty() || parseHostTypes(parts.results, {&signature.result, 1}) < 0 ||
      signature.result.isArray() || !fitsRegisters(signature.result))
    return "unsupported result type";
  HostType parameters[2 * kMaxArguments];
  const int count = parseHostTypes(parts.parameters, parameters);
  if (count < 0) return "unsupported parameter type";
  int integer_words = 0;
  int vectors = 0;
  for (const HostType& type : std::span(parameters, count)) {
    if (!fitsRegisters(type)) return "unsupported parameter type";
    const support::Passing passing = type.isArray() ? support::Passing::ofDoubleWord() : passingOf(type.format);
    if (passing.classes[0] == support::RegisterClass::Integer) {
      integer_words += static_cast<int>(passing.words);
    } else {
      ++vectors;
    }
    if (integer_words > kMaxIntegerWords || vectors > support::kVectorRegisters)
      return "more than 6 integer words or 8 floats and vectors";
    if (type.pointsToMemory() && signature.purity == Purity::Pure) signature.purity = Purity::ReadsElements;
    signature.parameters[signature.count++] = type;
  }
  return nullptr;
}

void callHost(Call& call) {
  const Value holder = call.upvalue();
  if (holder.tag != Tag::Userdata || holder.userdata->library_kind != kSignatureKind)
    call.fail("the function has lost its signature");
  const Signature& signature = *static_cast<const Signature*>(holder.userdata->memory());
  if (signature.result.passing == Passing::String) call.interpreter();  // a trace cannot decline after the call
  Term operands[kMaxArguments + 1] = {call.constant(kInt64, reinterpret_cast<int64_t>(signature.function))};
  Term* end = operands + 1;
  for (int index = 0; index < signature.count; ++index)
    end = passArgument(call, index, signature.parameters[index], end);
  const Step step{
      Primitive::CallHost, signature.result.format, {operands, end}, static_cast<int64_t>(signature.purity)};
  giveHostValue(call, signature.result.passing, call.apply(step));
}

constexpr Operation kHostFunction{"limb.host function", 0, callHost, Role::Hidden};

}  // namespace

void evaluateHostCall(const Step& step, Word* result) {
  Word image[support::kFirstStackWord] = {};
  support::ArgumentPlaces places;
  for (const Term& argument : step.operands.subspan(1))
    support::copy(image + places.place(passingOf(argument.format)).words[0], argument.words,
                  argument.format.wordCount());
  Word words[2];
  support::callDirectly(step.operands[0].words[0], image, places, passingOf(step.format).classes, words);
  std::memcpy(result, words, step.format.byteCount());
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
