// The `limb` command: Lua's standalone interpreter plus Limb's long options, as a client of the public C API.
#include <limb.h>
#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cli/chunks.h"
#include "cli/command_line.h"
#include "cli/deadline.h"
#include "cli/prompt.h"

namespace limb::cli {
namespace {

// Tools read the Lua release from the start of this line, and Lua's own tests look for its last word.
void printVersion() {
  std::puts(LUA_RELEASE " (Limb " LIMB_VERSION "), the language of Lua.org, PUC-Rio");
  std::fflush(stdout);
}

void printUsage(FILE* stream, const char* program) {
  std::fprintf(stream, "usage: %s [options] [script [args]]\n%s", program, optionSummary());
}

// Each step returns whether it succeeded, having printed the error if not.
class Command {
 public:
  Command(lua_State* state, CommandLine& line) : state_(state), line_(line) {}

  bool run() {
    if (!applyLongOptions()) return false;
    lua_warning(state_, "@off", 0);
    watchDeadline(state_, line_.program());
    if (line_.shows_version) printVersion();
    openLibraries();
    if (!line_.ignores_environment && !runInitialization()) return false;
    if (!runShortOptions()) return false;
    if (line_.script != 0 && !runScript()) return false;
    if (line_.is_interactive) {
      runPrompt(state_);
    } else if (line_.script == 0 && !line_.has_statement && !line_.shows_version) {
      runInput();
    }
    return true;
  }

 private:
  bool applyLongOptions() {
    int index = 1;
    for (Option option; line_.nextOption(index, option);) {
      if (option.letter != '-' || isOwnOption(option.value)) continue;
      if (const char* problem = limb_setoption(state_, option.value)) {
        std::fprintf(stderr, "%s: bad option '%s': %s\n", line_.program(), option.value, problem);
        return false;
      }
    }
    return true;
  }

  void openLibraries() {
    if (line_.ignores_environment) {
      lua_pushboolean(state_, 1);
      lua_setfield(state_, LUA_REGISTRYINDEX, "LUA_NOENV");
    }
    luaL_openlibs(state_);
    line_.is_like_luajit ? limb_openluajit(state_) : limb_offerforeign(state_);
    lua_createtable(state_, line_.count - line_.script, line_.script + 1);
    for (int index = 0; index < line_.count; ++index) {
      lua_pushstring(state_, line_.words[index]);
      lua_rawseti(state_, -2, index - line_.script);
    }
    lua_setglobal(state_, "arg");
    lua_gc(state_, LUA_GCGEN, 0, 0);
  }

  bool runLoaded(int status, int argument_count = 0) {
    if (status == LUA_OK) status = callChunk(state_, argument_count, 0);
    return succeeded(state_, status, line_.program());
  }

  bool runText(const char* text, const char* chunk_name) {
    return runLoaded(luaL_loadbuffer(state_, text, std::strlen(text), chunk_name));
  }

  bool runInitialization() {
    const char* const chunk_names[] = {"=LUA_INIT" LUA_VERSUFFIX, "=LUA_INIT"};
    for (const char* chunk_name : chunk_names) {
      const char* text = std::getenv(chunk_name + 1);
      if (text == nullptr) continue;
      return text[0] == '@' ? runLoaded(luaL_loadfile(state_, text + 1)) : runText(text, chunk_name);
    }
    return true;
  }

  // "name=module", or "module", whose global leaves out a suffix such as "-v2".
  bool requireModule(const char* request) {
    const char* equals = std::strchr(request, '=');
    const char* name = lua_pushlstring(state_, request, std::strcspn(request, equals != nullptr ? "=" : "-"));
    lua_getglobal(state_, "require");
    lua_pushstring(state_, equals != nullptr ? equals + 1 : request);
    if (!succeeded(state_, callChunk(state_, 1, 1), line_.program())) return false;
    lua_setglobal(state_, name);
    lua_pop(state_, 1);
    return true;
  }

  bool runShortOptions() {
    int index = 1;
    for (Option option; line_.nextOption(index, option);) {
      if (option.letter == 'e' && !runText(option.value, "=(command line)")) return false;
      if (option.letter == 'l' && !requireModule(option.value)) return false;
      if (option.letter == 'W') lua_warning(state_, "@on", 0);
    }
    return true;
  }

  // They come from `arg`, which an earlier option may have changed.
  int pushScriptArguments() {
    if (lua_getglobal(state_, "arg") != LUA_TTABLE) luaL_error(state_, "'arg' is not a table");
    const int table = lua_gettop(state_);
    const int count = static_cast<int>(luaL_len(state_, table));
    luaL_checkstack(state_, count + 3, "too many arguments to script");
    for (int index = 1; index <= count; ++index) lua_rawgeti(state_, table, index);
    lua_remove(state_, table);
    return count;
  }

  bool runScript() {
    const int status = luaL_loadfile(state_, line_.readsScriptFromInput() ? nullptr : line_.words[line_.script]);
    return runLoaded(status, status == LUA_OK ? pushScriptArguments() : 0);
  }

  // As with `lua`, an error in piped input leaves the exit code at 0.
  void runInput() {
    if (isatty(STDIN_FILENO) == 0) {
      runLoaded(luaL_loadfile(state_, nullptr));
      return;
    }
    printVersion();
    runPrompt(state_);
  }

  lua_State* state_;
  CommandLine& line_;
};

int runCommand(lua_State* state) {
  Command command(state, *static_cast<CommandLine*>(lua_touserdata(state, 1)));
  lua_pushboolean(state, static_cast<int>(command.run()));
  return 1;
}

// The collector frees in bursts, after which malloc would hand the memory back only to fault it in again. Once it has
// freed a block of this size, it keeps twice as much. mallopt could say so too, but would stop it from adapting
// further, and each larger string would then be mapped afresh.
void raiseMallocThresholds() {
  void* volatile block = std::malloc(size_t{4} << 20);
  std::free(block);
}

}  // namespace
}  // namespace limb::cli

int main(int count, char** words) {
  using namespace limb::cli;
  CommandLine line(count, words);
  if (line.bad_word != nullptr) {
    std::fprintf(stderr, line.lacks_value ? "%s: '%s' needs argument\n" : "%s: unrecognized option '%s'\n",
                 line.program(), line.bad_word);
    printUsage(stderr, line.program());
    return EXIT_FAILURE;
  }
  if (line.shows_help) {
    printUsage(stdout, line.program());
    return EXIT_SUCCESS;
  }
  raiseMallocThresholds();
  // The command has its own unwinder, which must have run once before a module's exception can pass through Limb.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
  lua_State* state = luaL_newstate();
  if (state == nullptr) {
    printError(line.program(), "cannot create state: not enough memory");
    return EXIT_FAILURE;
  }
  if (rlimit stack{}; getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur >= rlim_t{1} << 20)
    limb_setoption(state, "--c-stack=256K");
  lua_pushcfunction(state, runCommand);
  lua_pushlightuserdata(state, &line);
  const bool is_success = succeeded(state, lua_pcall(state, 1, 1, 0), line.program()) && lua_toboolean(state, -1) != 0;
  lua_close(state);
  return is_success ? EXIT_SUCCESS : EXIT_FAILURE;
}
