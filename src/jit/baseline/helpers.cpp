// See helpers.h.
#include "jit/baseline/helpers.h"

#include <array>
#include <utility>

#include "vm/exec/call.h"
#include "vm/exec/closing.h"
#include "vm/exec/iteration.h"
#include "vm/exec/numeric_for.h"
#include "vm/exec/operations.h"
#include "vm/interp/slow_paths.h"
#include "vm/object/arithmetic.h"
#include "vm/table/construction.h"
#include "vm/table/metamethod.h"
#include "vm/table/table_parts.h"

namespace limb::jit::baseline {
namespace {

using vm::Arithmetic;
using vm::Value;

template <Arithmetic kOperation>
ValueInRegisters calculate(const Value* left, const Value* right, vm::Global* global) {
  if (Value result; vm::tryCalculate(kOperation, *left, *right, &result)) return inRegisters(result);
  const vm::Box* box =
      global != nullptr && left->isBox() ? vm::tryCalculateNative(global, kOperation, *left, *right) : nullptr;
  return box != nullptr ? inRegisters(Value::ofObject(box)) : kDeclinedValue;
}

constexpr auto kCalculations = []<size_t... kIndices>(std::index_sequence<kIndices...>) {
  return std::array{calculate<static_cast<Arithmetic>(kIndices)>...};
}
(std::make_index_sequence<static_cast<size_t>(Arithmetic::BNot) + 1>());

}  // namespace

Calculation* arithmeticFor(Arithmetic operation) { return kCalculations[static_cast<size_t>(operation)]; }

ValueInRegisters lengthOf(const Value* object) {
  if (object->isString()) return inRegisters({Tag::Integer, object->string->length});
  if (!object->isTable() || !vm::lacksMetamethod(object->table, vm::Metamethod::Len)) return kDeclinedValue;
  return inRegisters(Value::ofInteger(vm::borderOf(object->table)));
}

ValueInRegisters concatenate(const Value* values, int count, vm::Global* global) {
  const vm::String* result = vm::tryConcatenate(global, values, count);
  return result != nullptr ? inRegisters(Value::ofObject(result)) : kDeclinedValue;
}

int isEqual(const Value* left, const Value* right) {
  if (left->isBox() || right->isBox() || left->isCdata() || right->isCdata()) return -1;
  if (left->tag != right->tag) return left->isNumber() && right->isNumber() && vm::numbersEqual(*left, *right);
  if (left->tag <= Tag::True) return 1;
  if (!left->isTable() && left->tag != Tag::Userdata) return vm::rawEqual(*left, *right);
  if (left->bits == right->bits) return 1;
  const auto is_plain = [](const Value* value) {
    return value->isTable() ? vm::lacksMetamethod(value->table, vm::Metamethod::Eq)
                            : value->userdata->metatable == nullptr;
  };
  return is_plain(left) && is_plain(right) ? 0 : -1;
}

int isLess(const Value* left, const Value* right) {
  if (left->isFloat() && right->isFloat()) return left->number < right->number;
  if (left->isNumber() && right->isNumber()) return vm::numberLess(*left, *right);
  return left->isString() && right->isString() ? vm::compareStrings(left->string, right->string) < 0 : -1;
}

int isLessOrEqual(const Value* left, const Value* right) {
  if (left->isFloat() && right->isFloat()) return left->number <= right->number;
  if (left->isNumber() && right->isNumber()) return vm::numberLessEqual(*left, *right);
  return left->isString() && right->isString() ? vm::compareStrings(left->string, right->string) <= 0 : -1;
}

int startLoop(Value* loop) {
  return vm::isPlainIntegerLoop(loop) ? vm::startIntegerLoop(loop, loop[vm::kForGivenLimit].integer) : -1;
}

bool startIterating(Value* loop) {
  if (!loop[vm::kForGivenClosing].isFalsy()) return false;
  vm::startTraversal(loop);
  return true;
}

bool iterate(Value* loop, const vm::Global* global) { return vm::tryIterate(global, loop); }

ValueInRegisters makeTable(vm::TableSite* site, vm::Global* global) {
  return inRegisters({Tag::Table, vm::newTableAt(global, site)});
}

ValueInRegisters getIndexed(const vm::Table* table, const Value* key, const vm::Global* global) {
  if (key->tag == Tag::ShortString) {
    const Value* place = vm::placeOf(table, key->string);
    if (place == nullptr) place = &vm::kAbsent;
    if (vm::isFinal(table, place)) return inRegisters(*place);
  } else if (key->isInteger() && key->bits - 1 < table->length) {
    if (const Value element = vm::elementAt(table, key->bits - 1); !element.isNil()) return inRegisters(element);
  }
  Value result;
  return vm::tryGet(global, table, *key, &result) ? inRegisters(result) : kDeclinedValue;
}

bool setIndexed(vm::Table* table, const Value* key, const Value* value, vm::Global* global) {
  const bool is_element = key->isInteger() && vm::lacksMetamethod(table, vm::Metamethod::NewIndex);
  return (is_element && vm::tryStoreElement(global, table, key->bits - 1, *value)) ||
         vm::tryStore(global, table, *key, *value);
}

ValueInRegisters readShared(const Value* place) { return inRegisters(*vm::share(place)); }

void noteStore(vm::Object* owner, const Value* place, vm::Global* global) { vm::writeBarrier(global, owner, place); }

ValueInRegisters makeClosure(Value* base, vm::Prototype* child, vm::Global* global) {
  const vm::LuaClosure* closure = vm::tryInstantiate(global->running, base, child);
  return closure != nullptr ? inRegisters({Tag::LuaClosure, closure}) : kDeclinedValue;
}

bool closeFrom(Value* level, vm::Global* global) {
  lua_State* state = global->running;
  if (vm::hasPendingClose(state, level)) return false;
  if (vm::hasOpenUpvalue(state, level)) vm::closeUpvalues(state, level);
  return true;
}

Value* moveFrameAboveVarargs(Value* base, vm::Global* global) {
  lua_State* state = global->running;
  const vm::Prototype* prototype = base[-1].closure->prototype;
  if (state->stack_limit - state->top <= prototype->frame_size || prototype->has_vararg_table) return nullptr;
  state->base = base;
  vm::prepareVarargs(state);
  return state->base;
}

bool copyVarargs(Value* base, const vm::Instruction* instruction, vm::Global* global) {
  return vm::tryCopyVarargs(global->running, base, instruction);
}

ValueInRegisters readVararg(const Value* base, const Value* key) { return inRegisters(vm::varargAt(base, *key)); }

ValueInRegisters callFastForm(Value* function, int argument_count, int wanted, vm::Global* global) {
  const vm::Builtin* builtin = function->tag == Tag::Builtin    ? function->builtin
                               : function->tag == Tag::CClosure ? function->c_closure->builtin
                                                                : nullptr;
  if (builtin == nullptr || builtin->fast == nullptr) return kDeclinedValue;
  lua_State* state = global->running;
  const int given = argument_count >= 0 ? argument_count : static_cast<int>(state->top - function - 1);
  if (builtin == global->type_function && given != 0 && wanted == 1)
    return inRegisters({Tag::ShortString, vm::nameOfType(global, function[1].tag)});
  const int count = builtin->fast(state, function + 1, given, function);
  if (count == vm::kDeclined) return kDeclinedValue;
  state->top = function + count;
  for (int missing = count; missing < wanted; ++missing) function[missing].tag = Tag::Nil;
  return inRegisters(*function);
}

}  // namespace limb::jit::baseline
