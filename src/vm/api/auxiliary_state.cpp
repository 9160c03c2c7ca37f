// The auxiliary library's default state, and its loading of files and buffers.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>

#include "lauxlib.h"
#include "vm/api/descriptors.h"
#include "vm/exec/thread.h"
#include "vm/object/heap.h"

namespace {

int panic(lua_State* state) {
  const char* message = lua_type(state, -1) == LUA_TSTRING ? lua_tostring(state, -1) : "error object is not a string";
  std::fprintf(stderr, "PANIC: unprotected error in call to Lua API (%s)\n", message);
  return 0;
}

// The mode is kept in which instance is installed.
enum class Warnings : uint8_t { Off, On, Continuing };

template <Warnings kMode>
void warn(void* data, const char* message, int is_continued) {
  auto* state = static_cast<lua_State*>(data);
  if (kMode != Warnings::Continuing && is_continued == 0 && message[0] == '@') {
    if (std::strcmp(message, "@on") == 0) lua_setwarnf(state, warn<Warnings::On>, state);
    if (std::strcmp(message, "@off") == 0) lua_setwarnf(state, warn<Warnings::Off>, state);
  } else if (kMode != Warnings::Off) {
    std::fprintf(stderr, "%s%s%s", kMode == Warnings::On ? "Lua warning: " : "", message,
                 is_continued != 0 ? "" : "\n");
    std::fflush(stderr);
    lua_setwarnf(state, is_continued != 0 ? warn<Warnings::Continuing> : warn<Warnings::On>, state);
  }
}

// Reads a file without its byte order mark and without a first line that starts with '#'.
struct FileReader {
  FILE* file;
  std::string_view head;  // read already, and due before the rest
  int error = 0;
  char bytes[BUFSIZ];

  bool accept(char wanted) const {
    const int byte = std::getc(file);
    return byte == static_cast<unsigned char>(wanted) || (std::ungetc(byte, file), false);
  }

  void skipPreamble() {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    size_t matched = 0;
    while (matched < kByteOrderMark.size() && accept(kByteOrderMark[matched])) ++matched;
    head = kByteOrderMark.substr(0, matched % kByteOrderMark.size());
    if (!head.empty() || !accept('#')) return;
    for (int byte = 0; byte != '\n' && byte != EOF;) byte = std::getc(file);
    // Source text keeps its line numbers.
    head = accept(LUA_SIGNATURE[0]) ? std::string_view(LUA_SIGNATURE, 1) : "\n";
  }

  static const char* read(lua_State*, void* data, size_t* size) {
    auto& reader = *static_cast<FileReader*>(data);
    if (const std::string_view head = reader.head; !head.empty()) {
      reader.head = {};
      *size = head.size();
      return head.data();
    }
    *size = std::feof(reader.file) != 0 ? 0 : std::fread(reader.bytes, 1, sizeof reader.bytes, reader.file);
    if (std::ferror(reader.file) != 0) reader.error = errno;
    return reader.bytes;
  }
};

const char* readOnce(lua_State*, void* data, size_t* size) {
  auto& rest = *static_cast<std::string_view*>(data);
  const char* bytes = rest.data();
  *size = rest.size();
  rest = {};
  return bytes;
}

}  // namespace

#ifdef LIMB_LUA_5_5
void* luaL_alloc(void* user_data, void* block, size_t old_size, size_t new_size) {
  return limb::vm::allocateByDefault(user_data, block, old_size, new_size);
}

unsigned luaL_makeseed(lua_State* state) { return std::time(nullptr) ^ reinterpret_cast<uintptr_t>(&state) >> 4; }
#endif

lua_State* luaL_newstate() {
  lua_State* state = limb::vm::newState(limb::vm::allocateByDefault, nullptr, std::nullopt);
  if (state == nullptr) return nullptr;
  lua_atpanic(state, panic);
  lua_setwarnf(state, warn < limb::vm::kIsLua55 ? Warnings::On : Warnings::Off >, state);
  return state;
}

int luaL_loadfilex(lua_State* state, const char* path, const char* mode) {
  const char* chunk_name = path != nullptr ? lua_pushfstring(state, "@%s", path) : lua_pushliteral(state, "=stdin");
  FileReader reader;
  reader.file = path != nullptr ? limb::vm::openOrCollect(state, [=] { return std::fopen(path, "re"); }) : stdin;
  int status = LUA_ERRFILE;
  if (reader.file == nullptr) {
    lua_pushfstring(state, "cannot open %s: %s", path, std::strerror(errno));
  } else {
    reader.skipPreamble();
    status = lua_load(state, FileReader::read, &reader, chunk_name, mode);
    if (path != nullptr) std::fclose(reader.file);
  }
  if (reader.error != 0) {
    lua_pop(state, 1);
    lua_pushfstring(state, "cannot read %s: %s", chunk_name + 1, std::strerror(reader.error));
    status = LUA_ERRFILE;
  }
  lua_replace(state, -2);
  return status;
}

int luaL_loadbufferx(lua_State* state, const char* bytes, size_t size, const char* chunk_name, const char* mode) {
  std::string_view rest(bytes, size);
  return lua_load(state, readOnce, &rest, chunk_name, mode);
}

int luaL_loadstring(lua_State* state, const char* source) {
  return luaL_loadbuffer(state, source, std::strlen(source), source);
}
