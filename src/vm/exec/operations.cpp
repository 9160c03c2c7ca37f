// Indexing, arithmetic, length and comparison.
#include "vm/exec/operations.h"

#include <langinfo.h>

#include <cstring>

#include "vm/debug/hook_mask.h"
#include "vm/exec/call.h"
#include "vm/exec/error.h"
#include "vm/object/userdata.h"
#include "vm/table/metamethod.h"
#include "vm/table/shape.h"

namespace limb::vm {
namespace {

constexpr int kMaxIndexChain = 2000;

Metamethod eventOf(Arithmetic operation) {
  return static_cast<Metamethod>(static_cast<int>(Metamethod::Add) + static_cast<int>(operation));
}

[[noreturn]] void raiseArithmeticError(lua_State* state, Arithmetic operation, const Value& left, const Value& right) {
  if (left.isNumber() && right.isNumber()) {
    int64_t integer = 0;
    raiseNoInteger(state, toInteger(left, &integer) ? &right : &left);
  }
  const char* action = isBitwise(operation) ? "perform bitwise operation on" : "perform arithmetic on";
  raiseTypeError(state, left.isNumber() ? &right : &left, action);
}

[[noreturn]] void raiseOrderError(lua_State* state, const Value& left, const Value& right) {
  const char* first = displayTypeName(state->global, left);
  const char* second = displayTypeName(state->global, right);
  if (std::strcmp(first, second) == 0) raiseError(state, "attempt to compare two %s values", first);
  raiseError(state, "attempt to compare %s with %s", first, second);
}

void store(lua_State* state, Table* table, const Value& key, const Value& value, KeyOrigin origin) {
  if (origin == KeyOrigin::Literal && key.tag == Tag::ShortString) {
    setField(state, table, key.string, value);
  } else {
    rawSet(state, table, key, value);
  }
}

// Whether its metamethods may be skipped by a short way, which a hook would notice.
bool isLibraryObject(const lua_State* state, const Value& value) {
  return value.tag == Tag::Userdata && value.userdata->library_kind != 0 && !hooksEvents(state);
}

// A member that neither cdata nor its metatype has is an error, which the predefined __index raises.
Outcome absentKey(lua_State* state, const Value& object, const Value& key) {
  if (!object.isCdata()) return Value::nil();
  return {*findMetamethod(state->global, object, Metamethod::Index), object, key};
}

}  // namespace

Outcome resolveIndex(lua_State* state, const Value& object, const Value& key) {
  if (object.isCdata() && !hooksEvents(state)) {
    if (const Value value = tryReadCdata(state->global, object.cdata, key); !value.isNil()) return value;
  }
  const Value* holder = &object;
  for (int step = 0; step < kMaxIndexChain; ++step) {
    if (holder->isTable()) {
      const Value value = rawGet(holder->table, key);
      if (!value.isNil()) return value;
      if (metatableOf(holder->table) == nullptr) return absentKey(state, object, key);
    }
    const Value* handler = findAccessMetamethod(state->global, *holder, key, Metamethod::Index);
    if (isLibraryObject(state, *holder)) {
      if (Value element; tryReadElement(*handler, *holder, key, &element)) return element;
      if (const Value symbol = tryReadSymbol(state->global, *handler, holder->userdata, key); !symbol.isNil())
        return symbol;
    }
    if (handler->isFunction()) return {*handler, *holder, key};
    if (handler->isNil()) {
      if (holder->isTable()) return absentKey(state, object, key);
      raiseTypeError(state, holder, "index");
    }
    holder = handler;
  }
  raiseError(state, "'__index' chain too long; possible loop");
}

Outcome resolveNewIndex(lua_State* state, const Value& object, const Value& key, const Value& value, KeyOrigin origin) {
  if (object.isCdata() && !hooksEvents(state) && tryWriteCdata(state->global, object.cdata, key, value))
    return Value::nil();
  const Value* holder = &object;
  for (int step = 0; step < kMaxIndexChain; ++step) {
    const Value* handler = findAccessMetamethod(state->global, *holder, key, Metamethod::NewIndex);
    if (holder->isTable() && (handler->isNil() || !rawGet(holder->table, key).isNil())) {
      store(state, holder->table, key, value, origin);
      return Value::nil();
    }
    if (handler->isNil()) raiseTypeError(state, holder, "index");
    if (isLibraryObject(state, *holder) && tryWriteElement(*handler, *holder, key, value)) return Value::nil();
    if (handler->isFunction()) {
      Outcome outcome(*handler, *holder, key);
      outcome.arguments[outcome.argument_count++] = value;
      return outcome;
    }
    holder = handler;
  }
  raiseError(state, "'__newindex' chain too long; possible loop");
}

Outcome resolveArithmetic(lua_State* state, Arithmetic operation, const Value& left, const Value& right) {
  if (left.isNumber() && right.isNumber()) {
    Value result;
    if (tryArithmetic(operation, left, right, &result)) return result;
    if (operation == Arithmetic::Mod) raiseError(state, "attempt to perform 'n%%0'");
    if (operation == Arithmetic::IDiv) raiseError(state, "attempt to divide by zero");
  }
  const Value* handler = findEitherMetamethod(state->global, left, right, eventOf(operation));
  if (handler->isNil()) raiseArithmeticError(state, operation, left, right);
  return {*handler, left, right};
}

Outcome resolveLength(lua_State* state, const Value& object) {
  if (object.isString()) return Value::ofInteger(static_cast<int64_t>(object.string->length));
  const Value* handler = findMetamethod(state->global, object, Metamethod::Len);
  if (!handler->isNil()) return {*handler, object, object};
  if (!object.isTable()) raiseTypeError(state, &object, "get length of");
  return Value::ofInteger(borderOf(object.table));
}

Outcome resolveEqual(lua_State* state, const Value& left, const Value& right) {
  if ((left.isBox() && (right.isBox() || right.isNumber())) || (left.isNumber() && right.isBox())) {
    return Value::ofBoolean(equalNative(left, right));
  }
  if (left.isCdata() || right.isCdata()) {
    const Value* handler = findCdataMetamethod(state->global, Metamethod::Eq, left, right);
    if (!handler->isNil()) return {*handler, left, right};
  }
  if (left.tag == right.tag && (left.isTable() || left.tag == Tag::Userdata) && left.object != right.object) {
    const Value* handler = findEitherMetamethod(state->global, left, right, Metamethod::Eq);
    if (!handler->isNil()) return {*handler, left, right};
  }
  return Value::ofBoolean(rawEqual(left, right));
}

Outcome resolveLess(lua_State* state, const Value& left, const Value& right) {
  if (left.isNumber() && right.isNumber()) return Value::ofBoolean(numberLess(left, right));
  if (left.isString() && right.isString()) return Value::ofBoolean(compareStrings(left.string, right.string) < 0);
  const Value* handler = findEitherMetamethod(state->global, left, right, Metamethod::Lt);
  if (handler->isNil()) raiseOrderError(state, left, right);
  return {*handler, left, right};
}

Outcome resolveLessEqual(lua_State* state, const Value& left, const Value& right) {
  if (left.isNumber() && right.isNumber()) return Value::ofBoolean(numberLessEqual(left, right));
  if (left.isString() && right.isString()) return Value::ofBoolean(compareStrings(left.string, right.string) <= 0);
  const Value* handler = findEitherMetamethod(state->global, left, right, Metamethod::Le);
  if (!handler->isNil()) return {*handler, left, right};
  // As in Lua 5.3, and in 5.4 as distributions build it, a <= b falls back on not (b < a).
  handler = findEitherMetamethod(state->global, right, left, Metamethod::Lt);
  if (handler->isNil() || !kLanguage.derives_less_equal) raiseOrderError(state, left, right);
  Outcome outcome(*handler, right, left);
  outcome.negates = true;
  return outcome;
}

Value callMetamethod(lua_State* state, const Outcome& outcome) {
  objectBarrier(state->global, state);
  Value* function = state->top;
  push(state, outcome.value);
  for (int index = 0; index < outcome.argument_count; ++index) push(state, outcome.arguments[index]);
  call(state, function, 1);
  const Value* result = --state->top;
  return outcome.negates ? Value::ofBoolean(result->isFalsy()) : Value(result->tag, result->bits);
}

bool rawEqual(const Value& left, const Value& right) {
  if (left.tag != right.tag) return left.isNumber() && right.isNumber() && numbersEqual(left, right);
  if (left.tag <= Tag::True) return true;
  if (left.isFloat()) return left.number == right.number;
  if (left.bits == right.bits) return true;
  if (left.tag == Tag::LongString) return equalStrings(left.string, right.string);
  return left.isBox() && equalBoxes(left.box, right.box);
}

bool collatesByBytes() {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(nl_langinfo(_NL_COLLATE_NRULES))) == 0;
}

// strcoll stops at a zero byte, so the strings are compared piece by piece.
int compareStrings(const String* left, const String* right) {
  if (collatesByBytes()) return left->view().compare(right->view());
  const char* first = left->data();
  const char* second = right->data();
  for (;;) {
    if (const int order = std::strcoll(first, second)) return order;
    first += std::strlen(first) + 1;
    second += std::strlen(second) + 1;
    const bool first_goes_on = first <= left->data() + left->length;
    const bool second_goes_on = second <= right->data() + right->length;
    if (!first_goes_on || !second_goes_on) return first_goes_on - second_goes_on;
  }
}

}  // namespace limb::vm
