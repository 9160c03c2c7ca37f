// The auxiliary library's error messages and tracebacks.
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "lauxlib.h"
#include "vm/exec/operations.h"
#include "vm/object/language.h"
#include "vm/object/string.h"
#include "vm/table/table.h"

namespace {

using namespace limb::vm;

// A long traceback shows this many levels at its start and at its end.
constexpr int kLeadingLevels = 10;
constexpr int kTrailingLevels = 11;

const char* keyOf(const Table* table, const Value& wanted) {
  Value pair[2];
  for (uint64_t position = 0; (position = nextEntry(table, position, pair)) != 0;) {
    if (pair[0].isString() && rawEqual(pair[1], wanted)) return pair[0].string->data();
  }
  return nullptr;
}

// Pushes the name that a frame's function has in a loaded module, such as "string.rep", if it has one.
bool pushExportedName(lua_State* state, lua_State* thread, lua_Debug* frame) {
  luaL_checkstack(state, 3, "not enough stack");
  lua_getfield(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  const Value loaded = *--state->top;
  if (!loaded.isTable() || lua_checkstack(thread, 1) == 0) return false;
  lua_getinfo(thread, "f", frame);
  const Value function = *--thread->top;
  Value module[2];
  for (uint64_t position = 0; (position = nextEntry(loaded.table, position, module)) != 0;) {
    if (!module[0].isString()) continue;
    const char* name = module[0].string->data();
    if (rawEqual(module[1], function)) return lua_pushstring(state, name) != nullptr;
    const char* field = module[1].isTable() ? keyOf(module[1].table, function) : nullptr;
    if (field == nullptr) continue;
    std::strcmp(name, LUA_GNAME) == 0 ? lua_pushstring(state, field) : lua_pushfstring(state, "%s.%s", name, field);
    return true;
  }
  return false;
}

#ifdef LIMB_LUA_5_5
int extraArgumentsOf(const lua_Debug& frame) { return frame.extraargs; }
#else
int extraArgumentsOf(const lua_Debug&) { return 0; }
#endif

void addFormatted(luaL_Buffer* buffer, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(buffer->L, format, arguments);
  va_end(arguments);
  luaL_addvalue(buffer);
}

void addFunctionName(luaL_Buffer* buffer, lua_State* thread, lua_Debug* frame) {
  lua_State* state = buffer->L;
  const bool has_better_name = kIsLua55 && (*frame->namewhat != '\0' || std::strcmp(frame->what, "main") == 0);
  if (!has_better_name && pushExportedName(state, thread, frame)) {
    lua_pushfstring(state, "function '%s'", lua_tostring(state, -1));
    lua_replace(state, -2);
    luaL_addvalue(buffer);
  } else if (*frame->namewhat != '\0') {
    addFormatted(buffer, "%s '%s'", frame->namewhat, frame->name);
  } else if (std::strcmp(frame->what, "Lua") == 0) {
    addFormatted(buffer, "function <%s:%d>", frame->short_src, frame->linedefined);
  } else {
    luaL_addstring(buffer, std::strcmp(frame->what, "main") == 0 ? "main chunk" : "?");
  }
}

void addLevel(luaL_Buffer* buffer, lua_State* thread, lua_Debug* frame) {
  lua_getinfo(thread, "Slnt", frame);
  addFormatted(buffer, frame->currentline > 0 ? "\n\t%s:%d: in " : "\n\t%s: in ", frame->short_src, frame->currentline);
  addFunctionName(buffer, thread, frame);
  if (frame->istailcall != 0) luaL_addstring(buffer, "\n\t(...tail calls...)");
}

// Finding a level takes a walk, so this builds the count from its high bit down.
int countLevels(lua_State* thread) {
  lua_Debug frame;
  int bit = 1;
  while (lua_getstack(thread, 2 * bit - 1, &frame) != 0) bit *= 2;
  int count = 0;
  for (; bit != 0; bit /= 2) count += lua_getstack(thread, count + bit - 1, &frame) != 0 ? bit : 0;
  return count;
}

}  // namespace

void luaL_traceback(lua_State* state, lua_State* thread, const char* message, int level) {
  const int count = countLevels(thread);
  const int gap = level >= 0 && count - level > kLeadingLevels + kTrailingLevels + 1 ? level + kLeadingLevels : count;
  luaL_Buffer buffer;
  luaL_buffinit(state, &buffer);
  if (message != nullptr) addFormatted(&buffer, "%s\n", message);
  luaL_addstring(&buffer, "stack traceback:");
  for (lua_Debug frame; lua_getstack(thread, level, &frame) != 0;) {
    if (level != gap) {
      addLevel(&buffer, thread, &frame);
      ++level;
      continue;
    }
    level = count - kTrailingLevels;
    addFormatted(&buffer, "\n\t...\t(skipping %d levels)", level - gap - 1);  // one short, as Lua 5.4 counts them
  }
  luaL_pushresult(&buffer);
}

void luaL_where(lua_State* state, int level) {
  lua_Debug frame;
  if (lua_getstack(state, level, &frame) != 0 && lua_getinfo(state, "Sl", &frame) != 0 && frame.currentline > 0) {
    lua_pushfstring(state, "%s:%d: ", frame.short_src, frame.currentline);
  } else {
    lua_pushliteral(state, "");
  }
}

int luaL_error(lua_State* state, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(state, format, arguments);
  va_end(arguments);
  luaL_where(state, 1);
  lua_insert(state, -2);
  lua_concat(state, 2);
  return lua_error(state);
}

int luaL_argerror(lua_State* state, int argument, const char* reason) {
  lua_Debug frame;
  if (lua_getstack(state, 0, &frame) == 0) return luaL_error(state, "bad argument #%d (%s)", argument, reason);
  lua_getinfo(state, "nt", &frame);
  const char* name = frame.name;
  const bool is_extra = kIsLua55 && argument <= extraArgumentsOf(frame);
  if (!is_extra) argument -= extraArgumentsOf(frame);
  if (!is_extra && std::strcmp(frame.namewhat, "method") == 0 && --argument == 0) {
    return luaL_error(state, "calling '%s' on bad self (%s)", name, reason);
  }
  if (name == nullptr) name = pushExportedName(state, state, &frame) ? lua_tostring(state, -1) : "?";
  return luaL_error(state, "bad %sargument #%d to '%s' (%s)", is_extra ? "extra " : "", argument, name, reason);
}

int luaL_typeerror(lua_State* state, int argument, const char* expected) {
  const char* actual = lua_islightuserdata(state, argument) ? "light userdata" : luaL_typename(state, argument);
  if (luaL_getmetafield(state, argument, "__name") == LUA_TSTRING) actual = lua_tostring(state, -1);
  return luaL_argerror(state, argument, lua_pushfstring(state, "%s expected, got %s", expected, actual));
}

int luaL_fileresult(lua_State* state, int succeeded, const char* path) {
  const int code = errno;
  if (succeeded != 0) {
    lua_pushboolean(state, 1);
    return 1;
  }
  const char* reason = code != 0 ? std::strerror(code) : "(no extra info)";
  luaL_pushfail(state);
  path != nullptr ? lua_pushfstring(state, "%s: %s", path, reason) : lua_pushstring(state, reason);
  lua_pushinteger(state, code);
  return 3;
}

int luaL_execresult(lua_State* state, int status) {
  if (status != 0 && errno != 0) return luaL_fileresult(state, 0, nullptr);
  const bool is_signal = WIFSIGNALED(status);
  const int code = is_signal ? WTERMSIG(status) : WIFEXITED(status) ? WEXITSTATUS(status) : status;
  code == 0 ? lua_pushboolean(state, 1) : luaL_pushfail(state);
  lua_pushstring(state, is_signal ? "signal" : "exit");
  lua_pushinteger(state, code);
  return 3;
}
