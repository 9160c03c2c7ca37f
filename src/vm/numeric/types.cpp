// Builds the modules, type tables and metatables from the tables of operations.
#include "vm/numeric/types.h"

#include <cstring>
#include <lua.hpp>

#include "vm/api/index.h"
#include "vm/exec/compiler.h"
#include "vm/numeric/numeric.h"
#include "vm/numeric/operations.h"
#include "vm/object/function.h"
#include "vm/object/state.h"
#include "vm/object/string.h"
#include "vm/object/userdata.h"
#include "vm/table/table_parts.h"

namespace limb::vm::numeric {
namespace {

constexpr int kStackNeeded = 12;
constexpr int kArrayMetatableKey = 0;  // the code of no type

void pushTypeStore(lua_State* state) {
  luaL_checkstack(state, kStackNeeded, nullptr);
  Global* global = state->global;
  if (global->box_metatables != nullptr) return pushWithBarrier(state, {Tag::Table, global->box_metatables});
  lua_newtable(state);
  if (global->box_metatables == nullptr) {  // a finalizer may have been first
    global->box_metatables = state->top[-1].table;
    if (global->compiler != nullptr) global->compiler->flush();  // traces so far do not look out for exclusive boxes
  }
  state->top[-1].table = global->box_metatables;
}

Value typeTableOf(const Global* global, Format format) {
  return getInteger(global->box_metatables, -int64_t{format.code()});
}

void giveType(Call& call, Format format) {
  registerType(call.interpreter(), format);
  call.giveConstant(typeTableOf(call.global(), format));
}

void typeOf(Call& call) {
  if (call.argumentCount() == 0) call.fail("value expected");
  const Argument argument = call.argument(0);
  const bool is_own = argument.value.isBox() && (subjectOf(argument.boxFormat()) & call.operation().subjects) != 0;
  call.giveConstant(is_own ? typeTableOf(call.global(), argument.boxFormat()) : Value::nil());
}

template <NumberKind kKind>
void integerType(Call& call) {
  const int64_t bits = call.fix(indexAt(call, 0));
  if (bits < 1 || bits > kMaxIntegerBits) call.fail("width out of range (1 to %d bits)", kMaxIntegerBits);
  giveType(call, Format{static_cast<uint16_t>(bits), kKind});
}

void vectorType(Call& call) {
  call.interpreter();
  const Argument name = call.argument(0);
  if (!name.value.isString()) call.failType(name, "lane type name");
  const Format lane = parseFormat(name.value.string->view());
  if (lane.isVector() || !isVectorType(lane.withLanes(1))) {
    call.fail("unknown lane type '%.40s': it is i8 to i64, u8 to u64, f32 or f64", name.value.string->data());
  }
  const int64_t lanes = call.fix(indexAt(call, 1));
  if (lanes < 1 || lanes > kMaxLanes) call.fail("lane count out of range (1 to %d)", kMaxLanes);
  giveType(call, lane.withLanes(static_cast<int>(lanes)));
}

constexpr Operation kTypeOperations[] = {
    {"int.type", kIntegers, typeOf, Role::Function},
    {"int.unsigned", kIntegers, integerType<NumberKind::Unsigned>, Role::Function},
    {"int.signed", kIntegers, integerType<NumberKind::Signed>, Role::Function},
    {"simd.type", kVectors | kMasks, typeOf, Role::Function},
    {"simd.vector", kVectors, vectorType, Role::Function},
};

// Sets the matching operations in the table on top. With an upvalue, each is a closure over it.
void setOperations(lua_State* state, int subjects, Role role, bool are_metamethods, const Value* upvalue = nullptr) {
  const Operations groups[] = {
      kArithmeticOperations, kBitOperations,           kComparisonOperations, kIntegerOperations, kLaneOperations,
      kElementaryOperations, kVectorMemoryOperations,  kArrayOperations,      kAtomicOperations,  kTextOperations,
      kTypeOperations,       kTrigonometricOperations, kRangeOperations};
  for (const Operations group : groups) {
    for (const Operation& operation : group) {
      if ((operation.subjects & subjects) == 0 || operation.role != role || operation.isMetamethod() != are_metamethods)
        continue;
      const bool is_closure = role == Role::TypeFunction || std::strcmp(operation.key(), "__index") == 0;
      if (is_closure) {
        pushWithBarrier(state, *upvalue);
        pushClosure(state, operation);
      } else {
        pushWithBarrier(state, {Tag::Builtin, static_cast<const Builtin*>(&operation)});
      }
      lua_setfield(state, -2, operation.key());
    }
  }
}

// All vectors and masks have the same methods, so that the wrong kind gets an error that says what is wrong.
void pushMetatable(lua_State* state, Subject subject, const char* name) {
  const int family = subject == kIntegers || subject == kArrays ? subject : kVectors | kMasks;
  pushTypeStore(state);
  const char* key = family == kIntegers ? "int methods" : family == kArrays ? "array methods" : "simd methods";
  if (lua_getfield(state, -1, key) == LUA_TNIL) {
    lua_pop(state, 1);
    lua_newtable(state);
    setOperations(state, family, Role::Method, false);
    lua_pushvalue(state, -1);
    lua_setfield(state, -3, key);
  }
  const Value methods = state->top[-1];
  lua_newtable(state);
  setOperations(state, family, Role::Method, true, &methods);
  if (subject == kIntegers) {
    pushWithBarrier(state, methods);
    lua_setfield(state, -2, "__index");
  }
  lua_pushstring(state, name);
  lua_setfield(state, -2, "__name");
  lua_replace(state, -3);
  lua_pop(state, 1);
}

int describeType(lua_State* state) {
  lua_getfield(state, 1, "name");
  return 1;
}

void setInteger(lua_State* state, const char* key, int value) {
  lua_pushinteger(state, value);
  lua_setfield(state, -2, key);
}

void setLimits(lua_State* state, Format format) {
  Word words[support::wordsFor(kMaxIntegerBits)];
  const int count = format.wordCount();
  support::fill(words, ~Word{0}, count);
  support::zeroExtend(words, format.magnitudeBits(), count);
  pushBox(state, format, words);
  lua_setfield(state, -2, "maxvalue");
  support::multiplyByWord(words, words, count, 1, 1);  // the maximum plus one wraps to the minimum
  support::zeroExtend(words, format.bits, count);
  pushBox(state, format, words);
  lua_setfield(state, -2, "minvalue");
}

void pushTypeTable(lua_State* state, Format format) {
  const Value code = Value::ofInteger(format.code());
  lua_newtable(state);
  tryOwnShape(state->global, state->top[-1].table);  // so that traces take its functions and metatable as constants
  lua_pushstring(state, nameOf(format).text);
  lua_setfield(state, -2, "name");
  if (format.isVector()) {
    setInteger(state, "lanes", format.lanes);
  } else {
    setInteger(state, "bits", format.bits);
    lua_pushboolean(state, static_cast<int>(format.isSigned()));
    lua_setfield(state, -2, "signed");
    setLimits(state, format);
  }
  setOperations(state, subjectOf(format), Role::TypeFunction, false, &code);
  lua_newtable(state);
  setOperations(state, subjectOf(format), Role::TypeFunction, true, &code);
  lua_pushcfunction(state, describeType);
  lua_setfield(state, -2, "__tostring");
  lua_setmetatable(state, -2);
}

// A module's __index, which makes `int.u256` on first use. Other keys are nil, as in any table.
template <bool (*kIsOwnType)(Format)>
int findType(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  lua_settop(state, 2);
  const Value key = state->base[1];
  const Format format = key.isString() ? parseFormat(key.string->view()) : kNothing;
  if (!kIsOwnType(format)) return 0;
  registerType(state, format);
  pushWithBarrier(state, key);
  pushWithBarrier(state, typeTableOf(state->global, format));
  lua_rawset(state, 1);
  pushWithBarrier(state, typeTableOf(state->global, format));
  return 1;
}

int openModule(lua_State* state, int subjects, CFunction find_type) {
  lua_newtable(state);
  setOperations(state, subjects, Role::Function, false);
  if (find_type == nullptr) return 1;
  lua_newtable(state);
  lua_pushcfunction(state, find_type);
  lua_setfield(state, -2, "__index");
  lua_setmetatable(state, -2);
  return 1;
}

bool isRegistered(const Global* global, Format format) {
  return global->box_metatables != nullptr && !getInteger(global->box_metatables, format.code()).isNil();
}

}  // namespace

void registerType(lua_State* state, Format format) {
  if (isRegistered(state->global, format)) return;
  pushTypeStore(state);
  pushMetatable(state, subjectOf(format), nameOf(format).text);
  pushTypeTable(state, format);
  // Building them may have run a finalizer that used the type.
  if (isRegistered(state->global, format)) return lua_pop(state, 3);
  lua_rawseti(state, -3, -int64_t{format.code()});
  lua_rawseti(state, -2, format.code());
  lua_pop(state, 1);
}

void pushBox(lua_State* state, Format format, const uint64_t* words) {
  const Tag tag = format.isVector() ? Tag::Vector : Tag::WideInteger;
  Box* box = newBox(state, tag, format.code(), format.wordCount());
  support::copy(box->words(), words, format.wordCount());
  pushWithBarrier(state, {tag, box});
}

void pushClosure(lua_State* state, const Operation& operation) {
  lua_pushcclosure(state, runOperation, 1);
  state->top[-1].c_closure->builtin = &operation;
}

void pushArrayMetatable(lua_State* state) {
  pushTypeStore(state);
  if (lua_rawgeti(state, -1, kArrayMetatableKey) == LUA_TNIL) {
    lua_pop(state, 1);
    pushMetatable(state, kArrays, "limb.array");
    lua_pushvalue(state, -1);
    lua_rawseti(state, -3, kArrayMetatableKey);
  }
  lua_remove(state, -2);
}

Table* arrayMetatableOf(const Global* global) { return getInteger(global->box_metatables, kArrayMetatableKey).table; }

void giveMethod(Call& call) {
  const Value name = call.pinnedArgument(1);
  const Value methods = call.upvalue();
  call.giveConstant(methods.isTable() ? rawGet(methods.table, name) : Value::nil());
}

}  // namespace limb::vm::numeric

namespace limb::vm {

int openIntModule(lua_State* state) {
  return numeric::openModule(state, numeric::kIntegers, numeric::findType<numeric::isIntegerType>);
}

int openSimdModule(lua_State* state) {
  return numeric::openModule(state, numeric::kVectors, numeric::findType<numeric::isVectorType>);
}

int openArrayModule(lua_State* state) { return numeric::openModule(state, numeric::kArrays, nullptr); }

}  // namespace limb::vm
