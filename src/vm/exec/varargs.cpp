// See varargs.h.
#include "vm/exec/varargs.h"

#include "vm/exec/error.h"
#include "vm/object/function.h"
#include "vm/object/number.h"
#include "vm/object/string.h"
#include "vm/table/construction.h"

namespace limb::vm {

Value varargAt(const Value* base, const Value& key) {
  const ptrdiff_t count = varargCount(base, base[-1].closure->prototype->parameter_count);
  if (key.isString()) return key.string->view() == "n" ? Value::ofInteger(count) : Value::nil();
  int64_t index = 0;
  return key.isNumber() && toInteger(key, &index) && index >= 1 && index <= count ? base[index - count - 2]
                                                                                  : Value::nil();
}

void makeVarargTable(lua_State* state) {
  const int parameter_count = state->base[-1].closure->prototype->parameter_count;
  const ptrdiff_t count = varargCount(state->base, parameter_count);
  Table* table = newTable(state, count, 1);
  state->base[parameter_count] = Value::ofObject(table);
  setList(state, table, 0, state->base - 1 - count, count);
  setField(state, table, state->global->library.name(LibraryName::Count), Value::ofInteger(count));
}

// The debug library can put anything in the table's place.
ptrdiff_t lengthOfVarargTable(lua_State* state, const Value& table) {
  const Value key = Value::ofObject(state->global->library.name(LibraryName::Count));
  const Value count = table.isTable() ? rawGet(table.table, key) : Value::nil();
  if (!count.isInteger() || count.bits > INT32_MAX / 2) raiseError(state, "vararg table has no proper 'n'");
  return count.integer;
}

}  // namespace limb::vm
