// The io library: file handles, their methods, and the default input and output.
//
// A handle is made closed before its file is opened, so that a lack of memory cannot lose an open file.
#include <cerrno>
#include <cstring>

#include "lualib.h"
#include "vm/api/descriptors.h"
#include "vm/gc/collector.h"
#include "vm/lib/io/transfer.h"

namespace limb::vm {
namespace {

struct DefaultFile {
  const char* registry_key;
  const char* role;
  const char* mode;
};

constexpr DefaultFile kInput{"_IO_input", "input", "r"};
constexpr DefaultFile kOutput{"_IO_output", "output", "w"};

// The upvalues of a `lines` iterator. The formats follow.
enum LinesUpvalue : uint8_t { kLinesFile = 1, kLinesCloses, kLinesFirstFormat };
constexpr int kMaxLinesFormats = 250;

// What the C library holds for an open file, most of it a buffer. It hurries the collector as the heap's own memory
// does.
constexpr size_t kBytesPerFile = 4096 + sizeof(FILE);

luaL_Stream* checkStream(lua_State* state) {
  return static_cast<luaL_Stream*>(luaL_checkudata(state, 1, LUA_FILEHANDLE));
}

FILE* checkOpenFile(lua_State* state) {
  const luaL_Stream* stream = checkStream(state);
  if (stream->closef == nullptr) luaL_error(state, "attempt to use a closed file");
  return stream->f;
}

luaL_Stream* pushClosedStream(lua_State* state) {
  auto* stream = static_cast<luaL_Stream*>(lua_newuserdatauv(state, sizeof(luaL_Stream), 0));
  *stream = {nullptr, nullptr};
  luaL_setmetatable(state, LUA_FILEHANDLE);
  return stream;
}

int resultOf(lua_State* state, int status) { return luaL_fileresult(state, static_cast<int>(status == 0), nullptr); }

int closeRegular(lua_State* state) {
  cancelDebt(state->global, kBytesPerFile);
  return resultOf(state, std::fclose(checkStream(state)->f));
}

int closePipe(lua_State* state) {
  FILE* pipe = checkStream(state)->f;
  cancelDebt(state->global, kBytesPerFile);
  errno = 0;
  return luaL_execresult(state, pclose(pipe));
}

int refuseToClose(lua_State* state) {
  checkStream(state)->closef = refuseToClose;
  luaL_pushfail(state);
  lua_pushliteral(state, "cannot close standard file");
  return 2;
}

// Pushes a handle for the file that `open` gives. False, with errno set, when it gives none.
template <typename Open>
bool pushOpened(lua_State* state, Open open, lua_CFunction close = closeRegular) {
  luaL_Stream* stream = pushClosedStream(state);
  FILE* file = openOrCollect(state, open);
  if (file == nullptr) return false;
  *stream = {file, close};
  addDebt(state->global, kBytesPerFile);
  return true;
}

bool pushFile(lua_State* state, const char* path, const char* mode) {
  return pushOpened(state, [=] { return std::fopen(path, mode); });
}

void pushFileOrRaise(lua_State* state, const char* path, const char* mode) {
  if (!pushFile(state, path, mode)) luaL_error(state, "cannot open file '%s' (%s)", path, std::strerror(errno));
}

FILE* pushDefaultFile(lua_State* state, const DefaultFile& which) {
  lua_getfield(state, LUA_REGISTRYINDEX, which.registry_key);
  const auto* stream = static_cast<luaL_Stream*>(lua_touserdata(state, -1));
  if (stream != nullptr && stream->closef != nullptr) return stream->f;
  luaL_error(state, "default %s file is closed", which.role);
  return nullptr;
}

int closeMethod(lua_State* state) {
  checkOpenFile(state);
  luaL_Stream* stream = checkStream(state);
  const lua_CFunction close = stream->closef;
  stream->closef = nullptr;
  return close(state);
}

int close(lua_State* state) {
  if (lua_isnone(state, 1)) lua_getfield(state, LUA_REGISTRYINDEX, kOutput.registry_key);
  return closeMethod(state);
}

int closeIfOpen(lua_State* state) {
  const luaL_Stream* stream = checkStream(state);
  if (stream->closef != nullptr && stream->f != nullptr) closeMethod(state);
  return 0;
}

int describe(lua_State* state) {
  const luaL_Stream* stream = checkStream(state);
  lua_pushfstring(state, stream->closef == nullptr ? "file (closed)" : "file (%p)", stream->f);
  return 1;
}

int type(lua_State* state) {
  luaL_checkany(state, 1);
  const auto* stream = static_cast<luaL_Stream*>(luaL_testudata(state, 1, LUA_FILEHANDLE));
  lua_pushstring(state, stream == nullptr ? nullptr : stream->closef == nullptr ? "closed file" : "file");
  return 1;
}

bool isOpenMode(std::string_view mode) {
  if (!mode.starts_with('r') && !mode.starts_with('w') && !mode.starts_with('a')) return false;
  return mode.find_first_not_of('b', mode.substr(1).starts_with('+') ? 2 : 1) == std::string_view::npos;
}

int open(lua_State* state) {
  const char* path = luaL_checkstring(state, 1);
  const char* mode = luaL_optstring(state, 2, "r");
  luaL_argcheck(state, isOpenMode(mode), 2, "invalid mode");
  return pushFile(state, path, mode) ? 1 : luaL_fileresult(state, 0, path);
}

int openPipe(lua_State* state) {
  const char* command = luaL_checkstring(state, 1);
  const char* mode = luaL_optstring(state, 2, "r");
  luaL_argcheck(state, std::strcmp(mode, "r") == 0 || std::strcmp(mode, "w") == 0, 2, "invalid mode");
  const auto start = [=] {
    std::fflush(nullptr);  // what was written before comes before the command's output
    return popen(command, mode);
  };
  return pushOpened(state, start, closePipe) ? 1 : luaL_fileresult(state, 0, command);
}

int openTemporary(lua_State* state) {
  return pushOpened(state, [] { return std::tmpfile(); }) ? 1 : luaL_fileresult(state, 0, nullptr);
}

template <const DefaultFile& kWhich>
int selectDefault(lua_State* state) {
  if (!lua_isnoneornil(state, 1)) {
    lua_settop(state, 1);
    lua_isstring(state, 1) != 0 ? pushFileOrRaise(state, lua_tostring(state, 1), kWhich.mode)
                                : static_cast<void>(checkOpenFile(state));
    lua_setfield(state, LUA_REGISTRYINDEX, kWhich.registry_key);
  }
  lua_getfield(state, LUA_REGISTRYINDEX, kWhich.registry_key);
  return 1;
}

int read(lua_State* state) {
  const int count = lua_gettop(state);
  return readValues(state, pushDefaultFile(state, kInput), 1, count);
}

int readMethod(lua_State* state) { return readValues(state, checkOpenFile(state), 2, lua_gettop(state)); }

int write(lua_State* state) {
  const int count = lua_gettop(state);
  const int of_failure = writeValues(state, pushDefaultFile(state, kOutput), 1, count);
  return of_failure != 0 ? of_failure : 1;
}

int writeMethod(lua_State* state) {
  if (const int of_failure = writeValues(state, checkOpenFile(state), 2, lua_gettop(state))) return of_failure;
  lua_settop(state, 1);
  return 1;
}

int flush(lua_State* state) { return resultOf(state, std::fflush(pushDefaultFile(state, kOutput))); }
int flushMethod(lua_State* state) { return resultOf(state, std::fflush(checkOpenFile(state))); }

int seek(lua_State* state) {
  static constexpr const char* kNames[] = {"set", "cur", "end", nullptr};
  static constexpr int kOrigins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
  FILE* file = checkOpenFile(state);
  const int origin = kOrigins[luaL_checkoption(state, 2, "cur", kNames)];
  if (const int status = fseeko(file, luaL_optinteger(state, 3, 0), origin); status != 0)
    return resultOf(state, status);
  lua_pushinteger(state, ftello(file));
  return 1;
}

int setBuffering(lua_State* state) {
  static constexpr const char* kNames[] = {"no", "full", "line", nullptr};
  static constexpr int kModes[] = {_IONBF, _IOFBF, _IOLBF};
  FILE* file = checkOpenFile(state);
  const int mode = kModes[luaL_checkoption(state, 2, nullptr, kNames)];
  return resultOf(state, std::setvbuf(file, nullptr, mode, luaL_optinteger(state, 3, LUAL_BUFFERSIZE)));
}

int nextLine(lua_State* state) {
  const int format_count = state->base[-1].c_closure->upvalue_count - (kLinesFirstFormat - 1);
  lua_settop(state, 0);
  lua_pushvalue(state, lua_upvalueindex(kLinesFile));
  const auto* stream = static_cast<luaL_Stream*>(lua_touserdata(state, 1));
  if (stream->closef == nullptr) return luaL_error(state, "file is already closed");
  luaL_checkstack(state, format_count, "too many arguments");
  for (int index = 0; index < format_count; ++index) lua_pushvalue(state, lua_upvalueindex(kLinesFirstFormat + index));
  const int count = readValues(state, stream->f, 2, format_count + 1);
  if (!lua_isnil(state, -count)) return count;
  if (count > 1) return luaL_error(state, "%s", lua_tostring(state, 1 - count));
  lua_settop(state, 1);
  if (lua_toboolean(state, lua_upvalueindex(kLinesCloses)) != 0) closeMethod(state);
  return 0;
}

// Replaces the formats after the file with an iterator.
void makeLineIterator(lua_State* state, bool closes) {
  checkOpenFile(state);
  const int format_count = lua_gettop(state) - 1;
  luaL_argcheck(state, format_count <= kMaxLinesFormats, kMaxLinesFormats + 2, "too many arguments");
  lua_pushvalue(state, 1);
  lua_pushboolean(state, static_cast<int>(closes));
  lua_rotate(state, 2, kLinesFirstFormat - 1);
  lua_pushcclosure(state, nextLine, format_count + kLinesFirstFormat - 1);
}

int linesMethod(lua_State* state) {
  makeLineIterator(state, false);
  return 1;
}

int lines(lua_State* state) {
  if (lua_isnone(state, 1)) lua_pushnil(state);
  if (lua_isnil(state, 1)) {
    lua_getfield(state, LUA_REGISTRYINDEX, kInput.registry_key);
    lua_replace(state, 1);
    return linesMethod(state);
  }
  pushFileOrRaise(state, luaL_checkstring(state, 1), kInput.mode);
  lua_replace(state, 1);
  makeLineIterator(state, true);
  lua_settop(state, 4);
  lua_pushvalue(state, 1);  // the loop's closing value
  return 4;
}

constexpr Builtin kFunctions[] = {
    {"io.close", close},    {"io.flush", flush}, {"io.input", selectDefault<kInput>},
    {"io.lines", lines},    {"io.open", open},   {"io.output", selectDefault<kOutput>},
    {"io.popen", openPipe}, {"io.read", read},   {"io.tmpfile", openTemporary},
    {"io.type", type},      {"io.write", write},
};

constexpr Builtin kMethods[] = {
    {"file.close", closeMethod}, {"file.flush", flushMethod},    {"file.lines", linesMethod}, {"file.read", readMethod},
    {"file.seek", seek},         {"file.setvbuf", setBuffering}, {"file.write", writeMethod},
};

constexpr Builtin kMetamethods[] = {
    {"file.__close", closeIfOpen}, {"file.__gc", closeIfOpen}, {"file.__tostring", describe}};

void addStandardFile(lua_State* state, const char* name, FILE* file, const DefaultFile* role) {
  *pushClosedStream(state) = {file, refuseToClose};
  if (role != nullptr) {
    lua_pushvalue(state, -1);
    lua_setfield(state, LUA_REGISTRYINDEX, role->registry_key);
  }
  lua_setfield(state, -2, name);
}

}  // namespace
}  // namespace limb::vm

int luaopen_io(lua_State* state) {
  using namespace limb::vm;
  luaL_newmetatable(state, LUA_FILEHANDLE);
  addBuiltins(state, kMetamethods);
  pushLibrary(state, kMethods);
  lua_setfield(state, -2, "__index");
  lua_pop(state, 1);

  pushLibrary(state, kFunctions);
  addStandardFile(state, "stdin", stdin, &kInput);
  addStandardFile(state, "stdout", stdout, &kOutput);
  addStandardFile(state, "stderr", stderr, nullptr);
  return 1;
}
