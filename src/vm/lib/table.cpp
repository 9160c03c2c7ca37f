// The table library, but for sort.
#include "lualib.h"
#include "vm/lib/output.h"
#include "vm/lib/sequence.h"
#include "vm/table/construction.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

// Moves elements within the array part, or between two of one kind. Both ranges are below the lengths.
void moveElements(Global* global, Table* to, size_t to_index, const Table* from, size_t from_index, size_t count) {
  const size_t size = elementSize(to->array_kind);
  std::memmove(static_cast<char*>(to->array) + to_index * size, static_cast<char*>(from->array) + from_index * size,
               count * size);
  if (to->array_kind != ArrayKind::Any || (to->mark & kMarkNeedsBarrier) == 0) return;
  if (count > to->length / 8) return objectBarrier(global, to);
  for (size_t index = 0; index < count; ++index)
    writeBarrier(global, to, static_cast<Value*>(to->array) + to_index + index);
}

// Copies `count` elements from the sequence at 1 to the one at `target`, in an order that is right if they overlap.
void copyOneByOne(lua_State* state, int64_t from, int target, int64_t to, int64_t count, bool is_backward) {
  for (int64_t step = 0; step < count; ++step) {
    const int64_t offset = is_backward ? count - 1 - step : step;
    lua_geti(state, 1, from + offset);
    lua_seti(state, target, to + offset);
    raiseIfStopped(state);
  }
}

int fastInsert(lua_State* state, const Value* arguments, int count, Value*) {
  Table* table = count == 2 || count == 3 ? asPlainTable(arguments[0], kWrites | kMeasures) : nullptr;
  if (table == nullptr) return kDeclined;
  Global* global = state->global;
  const Value& value = arguments[count - 1];
  const uint64_t length = table->length;
  if (count == 3 && !arguments[1].isInteger()) return kDeclined;
  const uint64_t index = count == 2 ? length : arguments[1].bits - 1;
  if (index != length && (index > length || value.isNil() || asPlainTable(arguments[0], kReads) == nullptr)) {
    return kDeclined;
  }
  // Appending the value first gives the array a kind that suits it.
  if (!tryStoreElement(global, table, length, value) && !trySetInteger(global, table, length + 1, value))
    return kDeclined;
  if (index == length) return 0;
  moveElements(global, table, index + 1, table, index, length - index);
  tryPutElement(global, table, index, value);
  return 0;
}

int insert(lua_State* state) {
  const lua_Integer end = luaL_intop(+, checkedLength(state, kReads | kWrites), 1);
  const int count = lua_gettop(state);
  if (count != 2 && count != 3) return luaL_error(state, "wrong number of arguments to 'insert'");
  const lua_Integer position = count == 2 ? end : luaL_checkinteger(state, 2);
  if (count == 3) {
    luaL_argcheck(state, static_cast<uint64_t>(position) - 1 < static_cast<uint64_t>(end), 2, "position out of bounds");
    if (position < end) copyOneByOne(state, position, 1, position + 1, end - position, true);
  }
  lua_seti(state, 1, position);
  return 0;
}

int fastRemove(lua_State* state, const Value* arguments, int count, Value* results) {
  // The last element is never a hole, so taking it involves neither __index nor __newindex.
  const bool pops = count == 1 && arguments[0].isTable() && arguments[0].table->length != 0;
  Table* table = count > 0 ? asPlainTable(arguments[0], pops ? kMeasures : kReads | kWrites | kMeasures) : nullptr;
  if (table == nullptr) return kDeclined;
  const uint64_t length = table->length;
  auto position = static_cast<int64_t>(length);
  if (!asOptionalInteger(arguments, count, 1, &position)) return kDeclined;
  const uint64_t index = static_cast<uint64_t>(position) - 1;
  if (index >= length) {
    const bool is_allowed = index == length || index + 1 == length;
    return is_allowed && getInteger(table, position).isNil() ? give(results, Value::nil()) : kDeclined;
  }
  const Value removed = elementAt(table, index);
  if (index + 1 < length) {
    moveElements(state->global, table, index, table, index + 1, length - 1 - index);
  } else if (index > 0 && elementAt(table, index - 1).isNil()) {
    return kDeclined;  // the array must not end in a hole
  }
  table->length--;
  return give(results, removed);
}

int remove(lua_State* state) {
  const lua_Integer length = checkedLength(state, kReads | kWrites);
  const lua_Integer position = luaL_optinteger(state, 2, length);
  luaL_argcheck(state, position == length || static_cast<uint64_t>(position) - 1 <= static_cast<uint64_t>(length), 2,
                "position out of bounds");
  lua_geti(state, 1, position);
  if (position < length) copyOneByOne(state, position + 1, 1, position, length - position, false);
  lua_pushnil(state);
  lua_seti(state, 1, position < length ? length : position);
  return 1;
}

// Overwrites elements in one step, or appends them with no lookups. Gives how many it moved.
int64_t moveRaw(lua_State* state, const Table* source, int64_t from, Table* target, int64_t to, int64_t count) {
  const auto from_index = static_cast<uint64_t>(from) - 1;
  const auto to_index = static_cast<uint64_t>(to) - 1;
  if (from_index >= source->length || to_index > target->length || from_index + count > source->length) return 0;
  if (to_index + count <= target->length) {
    const bool ends_in_hole = to_index + count == target->length && elementAt(source, from_index + count - 1).isNil();
    if (source->array_kind != target->array_kind || ends_in_hole) return 0;
    for (int64_t offset = 0; source->array_kind == ArrayKind::Any && offset < count; ++offset)
      share(static_cast<Value*>(source->array) + from_index + offset);
    moveElements(state->global, target, to_index, source, from_index, count);
    return count;
  }
  if (source == target) return 0;
  for (int64_t offset = 0; offset < count; ++offset) {
    const Value element = elementAt(source, from_index + offset);
    if (!tryStoreElement(state->global, target, to_index + offset, element))
      setInteger(state, target, to + offset, element);
  }
  return count;
}

int move(lua_State* state) {
  const lua_Integer first = luaL_checkinteger(state, 2);
  const lua_Integer last = luaL_checkinteger(state, 3);
  const lua_Integer to = luaL_checkinteger(state, 4);
  const int target = lua_isnoneornil(state, 5) ? 1 : 5;
  checkSequence(state, 1, kReads);
  checkSequence(state, target, kWrites);
  if (first <= last) {
    luaL_argcheck(state, static_cast<uint64_t>(last) - first < INT64_MAX, 3, "too many elements to move");
    const int64_t count = last - first + 1;
    luaL_argcheck(state, to <= INT64_MAX - (count - 1), 4, "destination wrap around");
    const Table* plain_source = asPlainTable(state->base[0], kReads);
    Table* plain_target = asPlainTable(state->base[target - 1], kWrites);
    if (plain_source == nullptr || plain_target == nullptr ||
        moveRaw(state, plain_source, first, plain_target, to, count) == 0) {
      const bool overlaps = to > first && to <= last && (target == 1 || lua_compare(state, 1, target, LUA_OPEQ) != 0);
      copyOneByOne(state, first, target, to, count, overlaps);
    }
  }
  lua_pushvalue(state, target);
  return 1;
}

// Strings alone are measured first and copied once.
String* tryJoinStrings(Global* global, const Value* first, const Value* end, std::string_view separator) {
  size_t length = separator.size() * (end - first - 1);
  for (const Value* element = first; element != end; ++element) {
    if (!element->isString()) return nullptr;
    length += element->string->length;
  }
  String* joined = tryFillString(global, length, [&](char* bytes) {
    for (const Value* element = first;; bytes += separator.size()) {
      Output::copyBytes(bytes, element->string->data(), element->string->length);
      bytes += element->string->length;
      if (++element == end || isStopped(global)) return;
      Output::copyBytes(bytes, separator.data(), separator.size());
    }
  });
  return isStopped(global) ? nullptr : joined;
}

int fastConcat(lua_State* state, const Value* arguments, int count, Value* results) {
  const Table* table = count > 0 ? asPlainTable(arguments[0], kMeasures) : nullptr;  // it declines at a hole
  const bool has_separator = count > 1 && !arguments[1].isNil();
  if (table == nullptr || (has_separator && !arguments[1].isString())) return kDeclined;
  const std::string_view separator = has_separator ? arguments[1].string->view() : "";
  int64_t first = 1;
  int64_t last = table->length;
  if (!asOptionalInteger(arguments, count, 2, &first) || !asOptionalInteger(arguments, count, 3, &last))
    return kDeclined;
  if (first > last) return giveObject(results, state->global->empty_string);
  if (first < 1 || last > table->length) return kDeclined;
  if (table->array_kind == ArrayKind::Any) {
    const auto* elements = static_cast<const Value*>(table->array);
    if (String* joined = tryJoinStrings(state->global, elements + first - 1, elements + last, separator)) {
      return giveObject(results, joined);
    }
  }
  Output output(state->global);
  for (int64_t key = first; key <= last; ++key) {
    const Value element = elementAt(table, key - 1);
    if ((!element.isString() && !element.isNumber()) || isStopped(state->global)) return output.abandon();
    output.addStringOrNumber(element);
    if (key != last) output.add(separator);
  }
  return giveObject(results, output.tryFinish());
}

int concat(lua_State* state) {
  const lua_Integer length = checkedLength(state, kReads);
  const std::string_view separator = lua_isnoneornil(state, 2) ? "" : checkString(state, 2)->view();
  const lua_Integer first = luaL_optinteger(state, 3, 1);
  const lua_Integer last = luaL_optinteger(state, 4, length);
  Output output(state);
  for (lua_Integer key = first; key <= last; ++key) {
    lua_geti(state, 1, key);
    if (lua_isstring(state, -1) == 0) {
      return luaL_error(state, "invalid value (%s) at index %I in table for 'concat'", luaL_typename(state, -1), key);
    }
    luaL_addvalue(output.buffer());
    if (key == last) break;
    output.add(separator);
    raiseIfStopped(state);
  }
  output.push();
  return 1;
}

int fastPack(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count > static_cast<int>(kMaxInlineElements) || (count > 0 && arguments[count - 1].isNil())) return kDeclined;
  Global* global = state->global;
  TableSite room{1, static_cast<uint8_t>(count), ArrayKind::Any, 0, true};
  if (!canTakeCell(global, room.cellSize())) return kDeclined;
  Table* table = newTableAt(global, &room);
  moveValues(static_cast<Value*>(table->array), arguments, count);
  table->length = count;
  giveSize(table, count);
  String* key = global->library.name(LibraryName::Count);
  const Value size = Value::ofInteger(count);
  return tryAddField(global, table, key, size) || trySetField(global, table, key, size) ? giveObject(results, table)
                                                                                        : kDeclined;
}

int pack(lua_State* state) {
  const int count = lua_gettop(state);
  lua_createtable(state, count, 1);
  Table* table = state->top[-1].table;
  setList(state, table, 0, state->base, count);
  setField(state, table, state->global->library.name(LibraryName::Count), Value::ofInteger(count));
  return 1;
}

int fastUnpack(lua_State*, const Value* arguments, int count, Value* results) {
  const Table* table = count > 0 ? asPlainTable(arguments[0], kReads | kMeasures) : nullptr;
  if (table == nullptr) return kDeclined;
  int64_t first = 1;
  int64_t last = table->length;
  if (!asOptionalInteger(arguments, count, 1, &first) || !asOptionalInteger(arguments, count, 2, &last))
    return kDeclined;
  if (first > last) return 0;
  if (static_cast<uint64_t>(last) - first >= kMaxFastResults) return kDeclined;
  const int total = static_cast<int>(last - first) + 1;
  for (int offset = 0; offset < total; ++offset) results[offset] = rawElement(table, first + offset);
  return total;
}

int unpack(lua_State* state) {
  const lua_Integer first = luaL_optinteger(state, 2, 1);
  const lua_Integer last = lua_isnoneornil(state, 3) ? luaL_len(state, 1) : luaL_checkinteger(state, 3);
  if (first > last) return 0;
  const uint64_t span = static_cast<uint64_t>(last) - first;
  if (span >= INT32_MAX || lua_checkstack(state, static_cast<int>(span) + 1) == 0) {
    return luaL_error(state, "too many results to unpack");
  }
  const int total = static_cast<int>(span) + 1;
  const Table* plain = asPlainTable(*slotAt(state, 1), kReads);
  for (int offset = 0; offset < total; ++offset) {
    if (plain != nullptr) {
      push(state, rawElement(plain, first + offset));
    } else {
      lua_geti(state, 1, first + offset);
      raiseIfStopped(state);
    }
  }
  return total;
}

int create(lua_State* state) {
  constexpr lua_Unsigned kMostEntries = 1 << 30;
  const lua_Unsigned items = luaL_checkinteger(state, 1);
  const lua_Unsigned entries = luaL_optinteger(state, 2, 0);
  luaL_argcheck(state, items <= INT32_MAX, 1, "out of range");
  luaL_argcheck(state, entries <= INT32_MAX, 2, "out of range");
  if (entries > kMostEntries) return luaL_error(state, "table overflow");
  lua_createtable(state, static_cast<int>(items), static_cast<int>(entries));
  return 1;
}

constexpr Builtin kCreate{"table.create", create};
constexpr Builtin kFunctions[] = {
    {"table.concat", concat, fastConcat, FastEffects::ReadsTables},
    {"table.insert", insert, fastInsert, FastEffects::WritesTables, Intrinsic::TableInsert},
    {"table.move", move},
    {"table.pack", pack, fastPack, FastEffects::OwnState},  // not None: each result is a new table
    {"table.remove", remove, fastRemove, FastEffects::WritesTables, Intrinsic::TableRemove},
    {"table.sort", sortSequence},
    {"table.unpack", unpack, fastUnpack, FastEffects::ReadsTables, Intrinsic::TableUnpack},
};

}  // namespace

void checkSequence(lua_State* state, int argument, int uses) {
  const Value& value = *slotAt(state, argument);
  const auto lacks = [&](SequenceUse use, Metamethod event) {
    return (uses & use) != 0 && findMetamethod(state->global, value, event)->isNil();
  };
  if (value.isTable()) return;
  if (lacks(kReads, Metamethod::Index) || lacks(kWrites, Metamethod::NewIndex) || lacks(kMeasures, Metamethod::Len)) {
    luaL_checktype(state, argument, LUA_TTABLE);
  }
}

int64_t checkedLength(lua_State* state, int uses) {
  checkSequence(state, 1, uses | kMeasures);
  return luaL_len(state, 1);
}

}  // namespace limb::vm

int luaopen_table(lua_State* state) {
  limb::vm::pushLibrary(state, limb::vm::kFunctions);
  if (limb::vm::kIsLua55) limb::vm::addBuiltin(state, limb::vm::kCreate);
  return 1;
}
