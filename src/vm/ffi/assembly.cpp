// limb.asm. The back end knows the instructions (support/assembly.h); this converts the values that go in and out.
#include <algorithm>
#include <bit>
#include <utility>

#include "lauxlib.h"
#include "limb.h"
#include "vm/api/index.h"
#include "vm/exec/compiler.h"
#include "vm/ffi/ffi.h"
#include "vm/numeric/arguments.h"
#include "vm/numeric/host_types.h"
#include "vm/numeric/types.h"
#include "vm/object/string.h"
#include "vm/object/userdata.h"

namespace limb::vm::ffi {
namespace {

using namespace numeric;
using support::AssemblyValue;
using support::Carrier;

constexpr uint32_t kDefinitionKind = uint32_t{1} << 25;
constexpr const char* kMetatableName = "limb.asm definition";
constexpr int kWidestVectorBits = 512;
constexpr size_t kBytesOutsideHeap = 8192;  // about what a definition and its stub take

// The fallback gets and gives the values that the instructions would, and a trace can inline all three calls.
constexpr std::string_view kFallbackWrapper =
    "local arguments, fallback, results = ... return function(...) return results(fallback(arguments(...))) end";

struct Definition {
  support::Assembly* assembly;
  bool is_volatile;
  bool reads_memory;
  int result_count;
  int count;
  HostType types[support::kMostAssemblyOperands];  // the results first

  std::span<const HostType> results() const { return {types, static_cast<size_t>(result_count)}; }
  std::span<const HostType> parameters() const { return {types + result_count, types + count}; }
};

const Definition& definitionOf(Call& call) {
  const Value holder = call.upvalue();
  if (holder.tag != Tag::Userdata || holder.userdata->library_kind != kDefinitionKind)
    call.fail("the function has lost its definition");
  return *static_cast<const Definition*>(holder.userdata->memory());
}

Format bitsOf(Format format) { return kUint64.withBits(format.totalBits()); }

// The format of the parts in which a value travels.
Format partFormat(Carrier carrier, Format value) {
  if (carrier == Carrier::Flag) return kBoolean;
  if (carrier == Carrier::Mask) return kBoolean.withLanes(kMaxLanes);
  if (carrier != Carrier::Vector) return kInt64;
  const auto bits = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(value.totalBits(), 64))));
  if (!value.isMask() && (value.isVector() ? value.totalBits() == bits && bits > 64 : value.isFloat())) return value;
  return bits == 64 ? kFloat64 : kUint64.withLanes(bits / 64);
}

int partCount(Carrier carrier, Format value) { return carrier == Carrier::Words ? value.wordCount() : 1; }

// The parts of one call, as nodes for a trace and as values for the stub.
class Parts {
 public:
  Parts(Call& call, support::Assembly& assembly) : call_(call), assembly_(assembly) {}

  void addResult(Format format) {
    const Carrier carrier = assembly_.carrierOf(operand_count_++);
    for (int part = partCount(carrier, format); part > 0; --part) pieces_[count_++] = {partFormat(carrier, format), 0};
    result_parts_ = count_;
  }

  // Whatever is narrower than its parts is extended.
  void addArgument(const Term& value, Format declared) {
    const Carrier carrier = assembly_.carrierOf(operand_count_++);
    const Format format = partFormat(carrier, declared);
    if (format == value.format)
      return add(carrier == Carrier::Constant ? call_.constant(kInt64, call_.fix(value)) : value);
    const Term integer =
        value.format.isFloat() || value.format.isVector() ? bitcast(bitsOf(value.format), value) : value;
    const int count = partCount(carrier, declared);
    const Term extended = convert(kUint64.withBits(format.totalBits() * count), integer);
    if (carrier == Carrier::Constant) return add(call_.constant(kInt64, call_.fix(bitcast(kInt64, extended))));
    for (int part = 0; part < count; ++part)
      add(bitcast(format, convert(bitsOf(format), count > 1 ? extended >> 64 * part : extended)));
  }

  void run(const Definition& definition) {
    support::AssemblyProblem problem;
    const support::Assembly::Stub stub = assembly_.stubFor(values_, problem);
    if (stub == nullptr) call_.fail("%s", problem.text);
    if (!call_.isRecorded()) return stub(&values_);
    const Purity purity = assembly_.clobbersMemory() ? Purity::Impure
                          : definition.reads_memory  ? Purity::ReadsElements
                                                     : Purity::Pure;
    AssemblyCall recorded{&assembly_,
                          purity,
                          definition.is_volatile,
                          {pieces_ + result_parts_, pieces_ + count_},
                          {pieces_, pieces_ + result_parts_}};
    call_.tracer()->runAssembly(recorded);
  }

  Term takeResult(int operand, Format format) {
    const int count = partCount(assembly_.carrierOf(operand), format);
    Term whole = takePart();
    if (whole.format == format) return whole;
    whole = convert(kUint64.withBits(whole.format.totalBits() * count), bitcast(bitsOf(whole.format), whole));
    for (int part = 1; part < count; ++part) whole = whole | convert(whole.format, asUnsigned(takePart())) << 64 * part;
    return bitcast(format, convert(bitsOf(format), whole));
  }

 private:
  void add(const Term& part) {
    std::copy_n(part.words, part.format.wordCount(), values_.words[count_]);
    pieces_[count_++] = {part.format, part.node};
  }
  Term takePart() {
    const int index = taken_++;
    return call_.input(pieces_[index].format, values_.words[index], pieces_[index].node);
  }

  support::AssemblyParts values_;
  Call& call_;
  support::Assembly& assembly_;
  Piece pieces_[support::kMostAssemblyParts];
  int operand_count_ = 0;
  int count_ = 0;
  int result_parts_ = 0;
  int taken_ = 0;
};

void runAssembly(Call& call) {
  const Definition& definition = definitionOf(call);
  if (definition.assembly == nullptr) call.fail("the function has been finalized");
  Parts parts(call, *definition.assembly);
  for (const HostType& type : definition.results()) parts.addResult(type.format);
  int index = 0;
  for (const HostType& type : definition.parameters()) {
    Term terms[2];
    call.blame(luaL_argerror, index + 1);
    const Term* end = passArgument(call, index++, type, terms);
    for (const Term* term = terms; term != end; ++term) parts.addArgument(*term, type.isArray() ? kInt64 : type.format);
  }
  call.blame(nullptr, 0);
  parts.run(definition);
  index = 0;
  for (const HostType& type : definition.results())
    giveHostValue(call, type.passing, parts.takeResult(index++, type.format));
}

void convertArguments(Call& call) {
  int index = 0;
  for (const HostType& type : definitionOf(call).parameters()) {
    Term terms[2];
    call.blame(luaL_argerror, index + 1);
    passArgument(call, index, type, terms);
    type.passing == Passing::Value || type.passing == Passing::Boolean ? giveHostValue(call, type.passing, terms[0])
                                                                       : call.giveArgument(index);
    ++index;
  }
}

// An integer wraps, as it would in a register.
void convertResults(Call& call) {
  int index = 0;
  for (const HostType& type : definitionOf(call).results()) {
    call.blame(
        [](lua_State* state, int number, const char* cause) {
          return luaL_error(state, "bad result #%d from the fallback (%s)", number, cause);
        },
        index + 1);
    const Argument result = call.argument(index);
    Term term = {};
    if (type.passing == Passing::Value && result.value.isInteger() && !type.format.isVector()) {
      term = construct(call, result, type.format);
    } else {
      passArgument(call, index, type, &term);
    }
    giveHostValue(call, type.passing, term);
    ++index;
  }
}

constexpr Operation kAssembly{"asm.assembly", 0, runAssembly, Role::Hidden};
constexpr Operation kArguments{"asm.arguments", 0, convertArguments, Role::Hidden};
constexpr Operation kResults{"asm.results", 0, convertResults, Role::Hidden};

// Compiled code that has the instructions dies with the function, unless a finalizer brings that back.
int collect(lua_State* state) {
  auto* definition = static_cast<Definition*>(luaL_checkudata(state, 1, kMetatableName));
  if (support::Assembly* assembly = std::exchange(definition->assembly, nullptr)) assembly->destroy();
  return 0;
}

Definition& pushDefinition(lua_State* state) {
  Definition& definition = *static_cast<Definition*>(lua_newuserdatauv(state, sizeof(Definition), 0));
  definition = {};
  state->top[-1].userdata->library_kind = kDefinitionKind;
  if (luaL_newmetatable(state, kMetatableName) != 0) {
    lua_pushcfunction(state, collect);
    lua_setfield(state, -2, "__gc");
  }
  lua_setmetatable(state, -2);
  addDebt(state->global, kBytesOutsideHeap);
  return definition;
}

// Gives what is wrong, or null.
const char* parseSignature(std::string_view text, Definition& definition) {
  SignatureText parts;
  if (!splitSignature(text, parts)) return "it must have the form \"result,...(parameter,...)\"";
  const std::span<HostType> types = definition.types;
  definition.result_count = parseHostTypes(parts.results, types);
  const auto is_only_parameter = [](const HostType& type) { return type.isArray() || type.passing == Passing::String; };
  if (definition.result_count < 0 || std::ranges::any_of(definition.results(), is_only_parameter))
    return "unsupported result type";
  const int parameter_count = parseHostTypes(parts.parameters, types.subspan(definition.result_count));
  if (parameter_count < 0) return "unsupported parameter type, or too many operands";
  definition.count = definition.result_count + parameter_count;
  definition.reads_memory = std::ranges::any_of(definition.parameters(), &HostType::pointsToMemory);
  const auto is_too_wide = [](const HostType& type) {
    return type.format.isVector() && type.format.totalBits() > kWidestVectorBits;
  };
  return std::ranges::any_of(types.first(definition.count), is_too_wide) ? "a vector has more than 512 bits" : nullptr;
}

// An array is two operands: its address and its length.
std::span<const AssemblyValue> listOperands(const Definition& definition, AssemblyValue* operands) {
  AssemblyValue* end = operands;
  for (const HostType& type : std::span(definition.types, definition.count)) {
    const Format format = type.isArray() ? kInt64 : type.format;
    end = std::fill_n(end, type.isArray() ? 2 : 1,
                      AssemblyValue{format.totalBits(), format.isFloat() || (format.isVector() && !format.isMask())});
  }
  return {operands, end};
}

void pushFallback(lua_State* state, int definition, int fallback) {
  if (luaL_loadbufferx(state, kFallbackWrapper.data(), kFallbackWrapper.size(), "=limb.asm", "t") != LUA_OK)
    lua_error(state);
  lua_pushvalue(state, definition);
  pushClosure(state, kArguments);
  lua_pushvalue(state, fallback);
  lua_pushvalue(state, definition);
  pushClosure(state, kResults);
  lua_call(state, 3, 1);
}

// Replaces the fallback at the top, which may be nil.
void define(lua_State* state, const char* signature, std::string_view code, std::string_view constraints,
            bool is_volatile) {
  luaL_checkstack(state, LUA_MINSTACK, nullptr);
  const int fallback = lua_gettop(state);
  Definition& definition = pushDefinition(state);
  if (const char* problem = parseSignature(signature, definition))
    luaL_error(state, "bad signature '%s': %s", signature, problem);
  definition.is_volatile = is_volatile || definition.result_count == 0;
  AssemblyValue operands[2 * support::kMostAssemblyOperands];
  support::AssemblyProblem problem = {"this state has no compiler for x86-64"};
  if (Compiler* compiler = state->global->compiler; compiler != nullptr && support::kIsX64) {
    definition.assembly = compiler->defineAssembly(
        {code, constraints, listOperands(definition, operands), definition.result_count}, problem);
    if (definition.assembly == nullptr) luaL_error(state, "bad assembly: %s", problem.text);
  }
  if (definition.assembly != nullptr && definition.assembly->isAvailable(problem)) {
    pushClosure(state, kAssembly);
  } else {
    if (lua_isnil(state, fallback))
      luaL_error(state, "the assembly cannot run here, and has no fallback: %s", problem.text);
    pushFallback(state, fallback + 1, fallback);
  }
  lua_replace(state, fallback);
  lua_settop(state, fallback);
}

std::string_view textField(lua_State* state, const char* name, bool is_optional) {
  const int type = lua_getfield(state, 1, name);
  if (type == LUA_TNIL && is_optional) return "";
  if (type != LUA_TSTRING) luaL_argerror(state, 1, lua_pushfstring(state, "field '%s' must be a string", name));
  return state->top[-1].string->view();
}

int defineFromTable(lua_State* state) {
  constexpr std::string_view kFields[] = {"signature", "code", "constraints", "volatile", "fallback"};
  luaL_checktype(state, 1, LUA_TTABLE);
  for (lua_pushnil(state); lua_next(state, 1) != 0; lua_pop(state, 1)) {
    const bool is_known = state->top[-2].isString() && std::ranges::count(kFields, state->top[-2].string->view()) != 0;
    if (!is_known)
      luaL_argerror(state, 1, lua_pushfstring(state, "unknown field '%s'", luaL_tolstring(state, -2, nullptr)));
  }
  const std::string_view signature = textField(state, "signature", false);
  const std::string_view code = textField(state, "code", false);
  const std::string_view constraints = textField(state, "constraints", true);
  lua_getfield(state, 1, "volatile");
  const bool is_volatile = lua_toboolean(state, -1) != 0;
  const int fallback_type = lua_getfield(state, 1, "fallback");
  luaL_argcheck(state, fallback_type == LUA_TNIL || fallback_type == LUA_TFUNCTION, 1,
                "field 'fallback' must be a function");
  define(state, signature.data(), code, constraints, is_volatile);
  return 1;
}

constexpr luaL_Reg kFunctions[] = {{"define", defineFromTable}, {nullptr, nullptr}};

}  // namespace

int openAssemblyModule(lua_State* state) {
  luaL_newlib(state, kFunctions);
  return 1;
}

}  // namespace limb::vm::ffi

void limb_pushassembly(lua_State* state, const char* signature, const char* code, const char* constraints, int flags,
                       lua_CFunction fallback) {
  fallback != nullptr ? lua_pushcfunction(state, fallback) : lua_pushnil(state);
  limb::vm::ffi::define(state, signature, code, constraints, (flags & LIMB_VOLATILE) != 0);
}
