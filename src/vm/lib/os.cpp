// The os library.
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <ctime>

#include "lualib.h"
#include "vm/api/descriptors.h"
#include "vm/exec/compiler.h"
#include "vm/lib/library.h"
#include "vm/lib/output.h"

namespace limb::vm {
namespace {

constexpr int kRequired = -1;
constexpr int kOnlyWritten = -2;
constexpr size_t kMaxDateItem = 250;

struct DateField {
  const char* name;
  int std::tm::*member;
  int origin;  // what Lua adds to C's value
  int fallback;
};

constexpr DateField kDateFields[] = {
    {"year", &std::tm::tm_year, 1900, kRequired},
    {"month", &std::tm::tm_mon, 1, kRequired},
    {"day", &std::tm::tm_mday, 0, kRequired},
    {"hour", &std::tm::tm_hour, 0, 12},
    {"min", &std::tm::tm_min, 0, 0},
    {"sec", &std::tm::tm_sec, 0, 0},
    {"yday", &std::tm::tm_yday, 1, kOnlyWritten},
    {"wday", &std::tm::tm_wday, 1, kOnlyWritten},
};

// Into the table at the top.
void writeDate(lua_State* state, const std::tm& date) {
  for (const DateField& field : kDateFields) {
    lua_pushinteger(state, lua_Integer{date.*field.member} + field.origin);
    lua_setfield(state, -2, field.name);
  }
  if (date.tm_isdst < 0) return;
  lua_pushboolean(state, date.tm_isdst);
  lua_setfield(state, -2, "isdst");
}

int readDateField(lua_State* state, const DateField& field) {
  const bool is_absent = lua_getfield(state, 1, field.name) == LUA_TNIL;
  if (is_absent && field.fallback == kRequired) luaL_error(state, "field '%s' missing in date table", field.name);
  int64_t given = field.fallback;
  if (!is_absent && !toInteger(state->top[-1], &given)) luaL_error(state, "field '%s' is not an integer", field.name);
  int value = 0;
  if (__builtin_sub_overflow(given, field.origin, &value)) luaL_error(state, "field '%s' is out-of-bound", field.name);
  lua_pop(state, 1);
  return value;
}

// Also brings the table's fields into their ranges.
std::time_t timeOfTable(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  std::tm date{};
  for (const DateField& field : kDateFields) {
    if (field.fallback != kOnlyWritten) date.*field.member = readDateField(state, field);
  }
  date.tm_isdst = lua_getfield(state, 1, "isdst") == LUA_TNIL ? -1 : lua_toboolean(state, -1);
  const std::time_t moment = std::mktime(&date);
  lua_settop(state, 1);
  writeDate(state, date);
  return moment;
}

int time(lua_State* state) {
  const std::time_t moment = lua_isnoneornil(state, 1) ? std::time(nullptr) : timeOfTable(state);
  if (moment == -1) return luaL_error(state, "time result cannot be represented in this installation");
  lua_pushinteger(state, moment);
  return 1;
}

// How many bytes after a '%' make one of C99's conversions; or 0.
size_t conversionLength(const char* text) {
  const auto is_among = [](char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (text[0] == 'E') return is_among(text[1], "cCxXyY") ? 2 : 0;
  if (text[0] == 'O') return is_among(text[1], "deHImMSuUVwWy") ? 2 : 0;
  return is_among(text[0], "%ABCDFGHIMRSTUVWXYZabcdeghjmnprtuwxyz") ? 1 : 0;
}

void pushFormattedDate(lua_State* state, std::string_view format, const std::tm& date) {
  Output output(state);
  for (size_t index = 0; index < format.size(); ++index) {
    if (format[index] != '%') {
      output.add(format[index]);
      continue;
    }
    const size_t length = conversionLength(&format[index] + 1);
    if (length == 0)
      luaL_argerror(state, 1, lua_pushfstring(state, "invalid conversion specifier '%s'", &format[index]));
    char conversion[4] = {};
    format.copy(conversion, length + 1, index);
    output.commit(std::strftime(output.room(kMaxDateItem), kMaxDateItem, conversion, &date));
    index += length;
  }
  output.push();
}

int date(lua_State* state) {
  std::string_view format = lua_isnoneornil(state, 1) ? "%c" : checkString(state, 1)->view();
  const std::time_t moment = luaL_optinteger(state, 2, std::time(nullptr));
  const bool is_universal = format.starts_with('!');
  format.remove_prefix(is_universal ? 1 : 0);
  std::tm fields{};
  if ((is_universal ? gmtime_r(&moment, &fields) : localtime_r(&moment, &fields)) == nullptr) {
    return luaL_error(state, "date result cannot be represented in this installation");
  }
  if (format == "*t") {
    lua_createtable(state, 0, std::size(kDateFields) + 1);
    writeDate(state, fields);
  } else {
    pushFormattedDate(state, format, fields);
  }
  return 1;
}

int timeDifference(lua_State* state) {
  const std::time_t later = luaL_checkinteger(state, 1);
  lua_pushnumber(state, std::difftime(later, luaL_checkinteger(state, 2)));
  return 1;
}

int clock(lua_State* state) {
  lua_pushnumber(state, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return 1;
}

int execute(lua_State* state) {
  const char* command = luaL_optstring(state, 1, nullptr);
  errno = 0;
  const int status = std::system(command);
  if (command != nullptr) return luaL_execresult(state, status);
  lua_pushboolean(state, status);
  return 1;
}

int exit(lua_State* state) {
  const int boolean_status = lua_toboolean(state, 1) != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
  const lua_Integer status = lua_isboolean(state, 1) ? boolean_status : luaL_optinteger(state, 1, EXIT_SUCCESS);
  if (lua_toboolean(state, 2) != 0) {
    lua_close(state);
  } else if (state->global->compiler != nullptr) {
    state->global->compiler->report();
  }
  std::exit(static_cast<int>(status));
}

int getEnvironment(lua_State* state) {
  lua_pushstring(state, std::getenv(luaL_checkstring(state, 1)));
  return 1;
}

int remove(lua_State* state) {
  const char* path = luaL_checkstring(state, 1);
  return luaL_fileresult(state, static_cast<int>(std::remove(path) == 0), path);
}

int rename(lua_State* state) {
  const char* from = luaL_checkstring(state, 1);
  return luaL_fileresult(state, static_cast<int>(std::rename(from, luaL_checkstring(state, 2)) == 0), nullptr);
}

int temporaryName(lua_State* state) {
  static constexpr char kTemplate[] = "/tmp/lua_XXXXXX";
  char path[sizeof kTemplate];
  const auto create = [&] {
    const int descriptor = mkstemp(std::strcpy(path, kTemplate));
    return descriptor >= 0 && (close(descriptor), true);
  };
  if (!openOrCollect(state, create)) return luaL_error(state, "unable to generate a unique filename");
  lua_pushstring(state, path);
  return 1;
}

int setLocale(lua_State* state) {
  static constexpr const char* kNames[] = {"all", "collate", "ctype", "monetary", "numeric", "time", nullptr};
  static constexpr int kCategories[] = {LC_ALL, LC_COLLATE, LC_CTYPE, LC_MONETARY, LC_NUMERIC, LC_TIME};
  const char* locale = luaL_optstring(state, 1, nullptr);
  lua_pushstring(state, std::setlocale(kCategories[luaL_checkoption(state, 2, kNames[0], kNames)], locale));
  return 1;
}

constexpr Builtin kFunctions[] = {
    {"os.clock", clock},
    {"os.date", date},
    {"os.difftime", timeDifference},
    {"os.execute", execute},
    {"os.exit", exit},
    {"os.getenv", getEnvironment},
    {"os.remove", remove},
    {"os.rename", rename},
    {"os.setlocale", setLocale},
    {"os.time", time},
    {"os.tmpname", temporaryName},
};

}  // namespace
}  // namespace limb::vm

int luaopen_os(lua_State* state) {
  limb::vm::pushLibrary(state, limb::vm::kFunctions);
  return 1;
}
