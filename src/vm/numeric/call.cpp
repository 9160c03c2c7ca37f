// Moves values between the Lua stack, or the tracer, and the machine.
#include "vm/numeric/call.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <lua.hpp>

#include "vm/numeric/array/array.h"
#include "vm/numeric/types.h"
#include "vm/object/function.h"
#include "vm/object/state.h"
#include "vm/object/userdata.h"
#include "vm/table/table.h"

namespace limb::vm::numeric {
namespace {

// The machine's scratch takes 64 KB, and calls can nest through error handlers and metamethods. Deeper ones have it on
// the heap.
constexpr uint32_t kDeepestOnStack = 8;

int run(lua_State* state, const Operation& operation, int count, std::span<Word> scratch) {
  Call call(state, operation, {&state->base, count}, scratch);
  operation.recipe(call);
  return call.resultCount();
}

template <size_t kWords>
[[gnu::noinline]] int runOnStack(lua_State* state, const Operation& operation, int count) {
  Word scratch[kWords];
  return run(state, operation, count, scratch);
}

}  // namespace

Subject subjectOf(Format format) {
  if (!format.isVector()) return kIntegers;
  if (format.isMask()) return kMasks;
  return format.isFloat() ? kFloatLanes : kIntegerLanes;
}

const char* Operation::key() const { return std::strrchr(name, '.') + 1; }

int runOperation(lua_State* state) {
  const Value& function = state->base[-1];
  const Operation* operation = nullptr;
  if (function.tag == Tag::Builtin) operation = operationOf(function.builtin);
  if (function.tag == Tag::CClosure) operation = operationOf(function.c_closure->builtin);
  if (operation == nullptr) return luaL_error(state, "a native operation cannot be called through lua_tocfunction");
  const int count = static_cast<int>(state->top - state->base);
  if (operation->subjects == kForeign) return runOnStack<kSmallScratchWords>(state, *operation, count);
  if (state->c_calls <= kDeepestOnStack) return runOnStack<Machine::kScratchWords>(state, *operation, count);
  void* room = lua_newuserdatauv(state, Machine::kScratchWords * sizeof(Word), 0);
  return run(state, *operation, count, {static_cast<Word*>(room), Machine::kScratchWords});
}

Format Argument::boxFormat() const { return value.isBox() ? Format::ofCode(value.box->type_code) : kNothing; }

Argument Call::argument(int index) {
  if (index >= count_) return {Value::nil(), 0};
  return {(*arguments_)[index], tracer_ != nullptr ? tracer_->argument(index) : 0};
}

Argument Call::field(const Argument& table, const Value& key) {
  return tracer_ != nullptr ? tracer_->field(table, key) : Argument{rawGet(table.value.table, key), 0};
}

Value Call::watchedField(Table* table, String* key) {
  if (tracer_ != nullptr) tracer_->watch(table, key);
  return *findShortString(table, key);
}

Value Call::pinned(const Argument& object) {
  if (tracer_ != nullptr) tracer_->pin(object);
  return object.value;
}

Term Call::payload(const Argument& argument) {
  if (argument.value.isBox()) return {this, argument.value.box->words(), argument.boxFormat(), argument.node};
  return input(argument.value.isFloat() ? kFloat64 : kInt64, argument.value.bits, argument.node);
}

Term Call::likelyConstant(const Term& divisor) {
  if (isConstant(divisor) || divisor.format.isVector() || divisor.format.bits < 64) return divisor;
  const Term seen = constantWords(divisor.format, divisor.words);
  return tracer_->guess(equals(divisor, seen).node) ? seen : divisor;
}

Value Call::pinnedArgument(int index) {
  if (tracer_ != nullptr) tracer_->pin(index);
  return (*arguments_)[index];
}

Value Call::upvalue() { return pinnedArgument(-1).c_closure->upvalues()[0]; }

// The debug library can change an upvalue, so it is checked like an argument.
Format Call::ownType() {
  const Value code = upvalue();
  const Format format = code.isInteger() ? Format::ofCode(static_cast<uint32_t>(code.integer)) : kNothing;
  if (!(isIntegerType(format) || isVectorType(format)) || (subjectOf(format) & operation_.subjects) == 0) {
    fail("the function has lost its type");
  }
  return format;
}

Global* Call::global() const { return state_->global; }

lua_State* Call::interpreter() {
  if (tracer_ != nullptr) tracer_->decline();
  return state_;
}

lua_State* Call::interpreterOnce() {
  if (tracer_ != nullptr) tracer_->postpone();
  return state_;
}

void Call::push(const Value& value) {
  if (result_count_ >= LUA_MINSTACK / 2) luaL_checkstack(state_, LUA_MINSTACK / 2, "too many results");
  *state_->top++ = value;
  ++result_count_;
}

void Call::give(Tag tag, const Term& term) {
  if (tracer_ != nullptr) return tracer_->give(tag, term);
  if (tag == Tag::True) return push(Value::ofBoolean(term.words[0] != 0));
  if (tag != Tag::WideInteger && tag != Tag::Vector) return push({tag, term.words[0]});
  const bool is_like_argument = count_ > 0 && Argument{state_->base[0]}.boxFormat() == term.format;
  if (!is_like_argument) registerType(state_, term.format);
  pushBox(state_, term.format, term.words);
  gavePushed();
}

void Call::giveBox(const Term& term) { give(term.format.isVector() ? Tag::Vector : Tag::WideInteger, term); }

void Call::giveNumber(const Term& term) {
  if (term.format.isFloat()) return give(Tag::Float, convert(kFloat64, term));
  give(Tag::Integer, convert(kInt64, term));
}

void Call::giveBoolean(const Term& condition) { give(Tag::True, condition); }

void Call::giveString(const Term& data, const Term& length) {
  if (tracer_ != nullptr) return tracer_->giveString(data, length);
  lua_pushlstring(state_, reinterpret_cast<const char*>(data.words[0]), length.words[0]);
  gavePushed();
}

void Call::giveConstant(const Value& value) {
  if (tracer_ != nullptr) return tracer_->giveConstant(value);
  push(value);
}

void Call::giveArgument(int index) {
  if (tracer_ != nullptr) return tracer_->giveArgument(index);
  push(Value(state_->base[index]));
}

void Call::fail(const char* format, ...) {
  lua_State* state = interpreter();
  char cause[256];
  va_list values;
  va_start(values, format);
  std::vsnprintf(cause, sizeof cause, format, values);
  va_end(values);
  if (complaint_ != nullptr) complaint_(state, blamed_, cause);
  if (operation_.isMetamethod()) luaL_error(state, "%s", cause);
  luaL_error(state, "bad argument to '%s' (%s)", operation_.key(), cause);
  std::abort();
}

void Call::failType(const Argument& argument, const char* expected) {
  lua_State* state = interpreter();
  if (argument.value.isBox()) fail("%s expected, got %s", expected, nameOf(argument.boxFormat()).text);
  if (const Array* array = arrayOf(argument.value))
    fail("%s expected, got %s array", expected, nameOf(array->element).text);
  if (argument.value.isCdata()) fail("%s expected, got cdata", expected);
  push(argument.value);
  fail("%s expected, got %s", expected, luaL_typename(state, -1));
}

}  // namespace limb::vm::numeric
