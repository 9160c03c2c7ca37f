// The prompt tries a line as an expression first, then as a statement that may go on over more lines.
//
// libedit is loaded only when the prompt opens on a terminal: linking it would slow the start of every script.
#include "cli/prompt.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "cli/chunks.h"
#include "cli/deadline.h"

namespace limb::cli {
namespace {

class LineReader {
 public:
  LineReader() : is_terminal_(isatty(STDIN_FILENO) != 0) {
    void* library = is_terminal_ ? dlopen("libedit.so.2", RTLD_NOW | RTLD_LOCAL) : nullptr;
    if (library == nullptr) return;
    edit_line_ = reinterpret_cast<char* (*)(const char*)>(dlsym(library, "readline"));
    add_history_ = reinterpret_cast<int (*)(const char*)>(dlsym(library, "add_history"));
  }

  // Pushes the next line, without its newline. False at the end of the input.
  bool pushLine(lua_State* state, const char* prompt_variable, const char* default_prompt) const {
    const int top = lua_gettop(state);
    const bool has_prompt = lua_getglobal(state, prompt_variable) != LUA_TNIL;
    const char* prompt = has_prompt ? luaL_tolstring(state, -1, nullptr) : default_prompt;
    char* line = edit_line_ != nullptr ? edit_line_(prompt) : readPlainLine(prompt);
    lua_settop(state, top);
    if (line == nullptr) return false;
    lua_pushstring(state, line);
    std::free(line);
    return true;
  }

  void remember(const char* entry) const {
    if (add_history_ != nullptr && entry[0] != '\0') add_history_(entry);
  }

 private:
  // Piped input is echoed, so that the output reads as a session does.
  char* readPlainLine(const char* prompt) const {
    std::fputs(prompt, stdout);
    std::fflush(stdout);
    char* line = nullptr;
    size_t capacity = 0;
    const ssize_t length = getline(&line, &capacity, stdin);
    if (length <= 0) {
      std::free(line);
      return nullptr;
    }
    if (line[length - 1] == '\n') line[length - 1] = '\0';
    if (!is_terminal_) std::puts(line);
    std::fflush(stdout);
    return line;
  }

  bool is_terminal_;
  char* (*edit_line_)(const char*) = nullptr;
  int (*add_history_)(const char*) = nullptr;
};

int loadText(lua_State* state, int index) {
  size_t length = 0;
  const char* text = lua_tolstring(state, index, &length);
  return luaL_loadbuffer(state, text, length, "=stdin");
}

bool endsTooSoon(lua_State* state, int status) {
  return status == LUA_ERRSYNTAX && std::string_view(lua_tostring(state, -1)).ends_with("<eof>");
}

bool declaresLocal(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_first_of(" \t")) == "local";
}

// Compiles the text at index 1, adding lines to it as needed. Leaves a function or a message on top.
int compileEntry(lua_State* state, const LineReader& reader) {
  if (const char* line = lua_tostring(state, 1); line[0] == '=' && LUA_VERSION_NUM == 504) {
    lua_pushfstring(state, "return %s", line + 1);
    lua_replace(state, 1);
  }
  lua_pushfstring(state, "return %s;", lua_tostring(state, 1));
  if (loadText(state, 2) == LUA_OK) return LUA_OK;
  if (LUA_VERSION_NUM > 504 && declaresLocal(lua_tostring(state, 1)))
    printError(nullptr, "warning: locals do not survive across lines in interactive mode");
  while (true) {
    lua_settop(state, 1);
    const int status = loadText(state, 1);
    if (!endsTooSoon(state, status) || !reader.pushLine(state, "_PROMPT2", ">> ")) return status;
    lua_pushliteral(state, "\n");
    lua_replace(state, 2);
    lua_concat(state, 3);
  }
}

void printResults(lua_State* state) {
  const int count = lua_gettop(state);
  if (count == 0) return;
  luaL_checkstack(state, LUA_MINSTACK, "too many results to print");
  lua_getglobal(state, "print");
  lua_insert(state, 1);
  if (lua_pcall(state, count, 0, 0) == LUA_OK) return;
  printError(nullptr, lua_pushfstring(state, "error calling 'print' (%s)", lua_tostring(state, -1)));
}

}  // namespace

void runPrompt(lua_State* state) {
  const LineReader reader;
  pauseDeadline(state);
  for (lua_settop(state, 0); reader.pushLine(state, "_PROMPT", "> "); lua_settop(state, 0)) {
    int status = compileEntry(state, reader);
    reader.remember(lua_tostring(state, 1));
    lua_replace(state, 1);
    lua_settop(state, 1);
    restartDeadline(state);
    if (status == LUA_OK) status = callChunk(state, 0, LUA_MULTRET);
    if (succeeded(state, status, nullptr)) printResults(state);
    pauseDeadline(state);
  }
  restartDeadline(state);
  std::putchar('\n');
  std::fflush(stdout);
}

}  // namespace limb::cli
