// lua.h: reading values, pushing them, and the operators.
#include "vm/api/index.h"
#include "vm/cache/name_cache.h"
#include "vm/exec/activation.h"
#include "vm/exec/error.h"
#include "vm/exec/operations.h"
#include "vm/object/string.h"
#include "vm/object/userdata.h"
#include "vm/table/metamethod.h"
#include "vm/table/table.h"

using namespace limb::vm;

// The rare cases of the conversions are out of line, so that the common ones need no frame.
namespace {

[[gnu::noinline]] int isNumeral(const Value* value) {
  Value number;
  return toNumber(*value, &number);
}

[[gnu::noinline]] lua_Integer convertToInteger(const Value* value, int* is_converted) {
  int64_t integer = 0;
  const bool converted = toInteger(*value, &integer);
  if (is_converted != nullptr) *is_converted = converted;
  return converted ? integer : 0;
}

[[gnu::noinline]] lua_Number convertToFloat(const Value* value, int* is_converted) {
  double number = 0;
  const bool converted = toFloat(*value, &number);
  if (is_converted != nullptr) *is_converted = converted;
  return converted ? number : 0;
}

[[gnu::noinline]] const char* convertToString(lua_State* state, int index, size_t* length) {
  const Value* value = slotAt(state, index);
  const String* string = value->isNumber() ? numberToString(state, *value) : nullptr;
  if (length != nullptr) *length = string != nullptr ? string->length : 0;
  if (string == nullptr) return nullptr;
  storeAt(state, index, Value::ofObject(string));
  safepoint(state);
  return string->data();
}

[[gnu::noinline]] int compareSlowly(lua_State* state, const Value* first, const Value* second, int operation) {
  if (first == &kNoValue || second == &kNoValue) return 0;
  const auto resolve = operation == LUA_OPEQ ? resolveEqual : operation == LUA_OPLT ? resolveLess : resolveLessEqual;
  return !complete(state, resolve(state, *first, *second)).isFalsy();
}

template <typename Number>
int compareNumbers(Number left, Number right, int operation) {
  return operation == LUA_OPEQ ? left == right : operation == LUA_OPLT ? left < right : left <= right;
}

}  // namespace

int lua_type(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  return value == &kNoValue ? LUA_TNONE : typeOf(value->tag);
}

const char* lua_typename(lua_State*, int type) { return typeName(type); }

int lua_iscfunction(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  return value->isFunction() && value->tag != Tag::LuaClosure;
}

int lua_isinteger(lua_State* L, int index) { return slotAt(L, index)->isInteger(); }

int lua_isnumber(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  return value->isNumber() ? 1 : value->isString() || value->isBox() ? isNumeral(value) : 0;
}

int lua_isstring(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  return value->isString() || value->isNumber();
}

int lua_isuserdata(lua_State* L, int index) {
  const int type = typeOf(slotAt(L, index)->tag);
  return type == LUA_TUSERDATA || type == LUA_TLIGHTUSERDATA;
}

int lua_toboolean(lua_State* L, int index) { return !slotAt(L, index)->isFalsy(); }

lua_CFunction lua_tocfunction(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  switch (value->tag) {
    case Tag::LightFunction: return value->function;
    case Tag::Builtin: return value->builtin->function;
    case Tag::CClosure: return value->c_closure->function;
    default: return nullptr;
  }
}

lua_Integer lua_tointegerx(lua_State* L, int index, int* is_converted) {
  const Value* value = slotAt(L, index);
  if (!value->isInteger()) [[unlikely]]
    return convertToInteger(value, is_converted);
  if (is_converted != nullptr) *is_converted = 1;
  return value->integer;
}

lua_Number lua_tonumberx(lua_State* L, int index, int* is_converted) {
  const Value* value = slotAt(L, index);
  if (!value->isNumber()) [[unlikely]]
    return convertToFloat(value, is_converted);
  if (is_converted != nullptr) *is_converted = 1;
  return floatOf(*value);
}

const char* lua_tolstring(lua_State* L, int index, size_t* length) {
  const Value* value = slotAt(L, index);
  if (!value->isString()) [[unlikely]]
    return convertToString(L, index, length);
  if (length != nullptr) *length = value->string->length;
  return value->string->data();
}

void* lua_touserdata(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  if (value->tag == Tag::Userdata) return value->userdata->memory();
  return value->tag == Tag::LightUserdata ? value->pointer : nullptr;
}

const void* lua_topointer(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  if (value->tag == Tag::Userdata) return value->userdata->memory();
  if (value->isCdata()) return value->cdata->data();
  return value->tag >= Tag::LightUserdata && !value->isBox() ? value->pointer : nullptr;
}

lua_State* lua_tothread(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  return value->tag == Tag::Thread ? value->thread : nullptr;
}

lua_Unsigned lua_rawlen(lua_State* L, int index) {
  const Value* value = slotAt(L, index);
  if (value->isString()) return value->string->length;
  if (value->isTable()) return borderOf(value->table);
  return value->tag == Tag::Userdata ? value->userdata->size : 0;
}

void lua_pushnil(lua_State* L) { push(L, Value::nil()); }
void lua_pushboolean(lua_State* L, int truth) { push(L, Value::ofBoolean(truth != 0)); }
void lua_pushinteger(lua_State* L, lua_Integer integer) { push(L, Value::ofInteger(integer)); }
void lua_pushnumber(lua_State* L, lua_Number number) { push(L, Value::ofFloat(number)); }
void lua_pushlightuserdata(lua_State* L, void* pointer) { push(L, Value(Tag::LightUserdata, pointer)); }

int lua_pushthread(lua_State* L) {
  push(L, Value::ofObject(L));
  return L == L->global->main_thread;
}

const char* lua_pushlstring(lua_State* L, const char* bytes, size_t length) {
  const String* string = length == 0 ? L->global->empty_string : newString(L, {bytes, length});
  pushAllocated(L, string);
  return string->data();
}

const char* lua_pushstring(lua_State* L, const char* text) {
  if (text == nullptr) return lua_pushnil(L), nullptr;
  const String* string = newName(L, text);
  pushAllocated(L, string);
  return string->data();
}

// In Lua 5.5 it pushes its error, and does not raise it.
const char* lua_pushvfstring(lua_State* L, const char* format, va_list arguments) {
  struct Request {
    const char* format;
    va_list arguments;
  } request{format};
  const auto push_text = [](lua_State* state, void* data) {
    pushFormattedList(state, static_cast<Request*>(data)->format, static_cast<Request*>(data)->arguments);
  };
  va_copy(request.arguments, arguments);
  const int status =
      kIsLua55 ? runProtected(L, push_text, &request, slotNumber(L, L->top)) : (push_text(L, &request), LUA_OK);
  va_end(request.arguments);
  if (status != LUA_OK) return nullptr;
  safepoint(L);
  return L->top[-1].string->data();
}

const char* lua_pushfstring(lua_State* L, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char* text = pushFormattedList(L, format, arguments);
  va_end(arguments);
  safepoint(L);
  return text;
}

void lua_pushcclosure(lua_State* L, lua_CFunction function, int upvalue_count) {
  if (upvalue_count == 0) {
    push(L, Value(Tag::LightFunction, reinterpret_cast<uint64_t>(function)));
    return;
  }
  CClosure* closure = newCClosure(L, function, upvalue_count);
  L->top -= upvalue_count;
  moveValues(closure->upvalues(), L->top, upvalue_count);
  pushAllocated(L, closure);
}

size_t lua_stringtonumber(lua_State* L, const char* text) {
  const std::string_view numeral = text;
  if (!parseNumber(numeral, L->top)) return 0;
  ++L->top;
  return numeral.size() + 1;
}

void lua_arith(lua_State* L, int operation) {
  const int count = operation == LUA_OPUNM || operation == LUA_OPBNOT ? 1 : 2;
  const auto arithmetic = static_cast<Arithmetic>(operation);
  const Value& left = L->top[-count];
  const Value& right = L->top[-1];
  Value result;
  if (!left.isNumber() || !right.isNumber() || !tryArithmetic(arithmetic, left, right, &result))
    result = complete(L, resolveArithmetic(L, arithmetic, left, right));
  L->top -= count;
  pushWithBarrier(L, result);
}

int lua_compare(lua_State* L, int left, int right, int operation) {
  const Value* first = slotAt(L, left);
  const Value* second = slotAt(L, right);
  if (first->isInteger() && second->isInteger()) return compareNumbers(first->integer, second->integer, operation);
  if (first->isFloat() && second->isFloat()) return compareNumbers(first->number, second->number, operation);
  if (first->isNumber() && second->isNumber() && operation == LUA_OPLT) return numberLess(*first, *second);
  if (first->isString() && operation == LUA_OPEQ) return rawEqual(*first, *second);
  return compareSlowly(L, first, second, operation);
}

int lua_rawequal(lua_State* L, int left, int right) {
  const Value* first = slotAt(L, left);
  const Value* second = slotAt(L, right);
  return first != &kNoValue && second != &kNoValue && rawEqual(*first, *second);
}

void lua_concat(lua_State* L, int count) {
  if (count == 0) push(L, Value::ofObject(L->global->empty_string));
  if (const String* joined = count > 1 ? tryConcatenate(L->global, L->top - count, count) : nullptr) {
    L->top -= count;
    return pushAllocated(L, joined);
  }
  while (count > 1) {
    Value* first = L->top - count;
    const Outcome outcome = resolveConcatenation(L, first, &count);
    L->top = first + count - 1;
    pushWithBarrier(L, complete(L, outcome));
  }
  safepoint(L);
}

void lua_len(lua_State* L, int index) {
  const Value* object = slotAt(L, index);
  if (object->isTable() && metatableOf(object->table) == nullptr)
    return push(L, Value::ofInteger(borderOf(object->table)));
  pushWithBarrier(L, complete(L, resolveLength(L, *object)));
}
