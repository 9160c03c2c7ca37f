// The `limbc` command, with the options of `luac`. It has the VM, and no JIT.
#include <lauxlib.h>
#include <limb.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "limbc/listing.h"
#include "vm/object/state.h"

namespace limb::limbc {
namespace {

constexpr const char* kOptionSummary =
    "  -l        list the instructions; twice, the constants, locals and upvalues too\n"
    "  -o FILE   write to FILE, or with - to standard output (default luac.out)\n"
    "  -p        only check the files, and write nothing\n"
    "  -s        leave out the debug information\n"
    "  -v        print the version\n"
    "  --        end the options\n"
    "  -         end the options, and read standard input\n"
    "Several files become one chunk, which runs them in order.\n";

struct Request {
  const char* program;
  std::vector<const char*> inputs;  // null for standard input
  const char* output = "luac.out";  // null for standard output
  int listings = 0;
  bool writes = true;
  bool strips = false;
  bool shows_version = false;

  [[noreturn]] void fail(const std::string& problem, bool shows_usage = false) const {
    std::fprintf(stderr, "%s: %s\n", program, problem.c_str());
    if (shows_usage) printUsage(stderr);
    std::exit(EXIT_FAILURE);
  }
  void printUsage(FILE* stream) const {
    std::fprintf(stream, "usage: %s [options] [files]\n%s", program, kOptionSummary);
  }
};

const char* pathOf(const char* word) { return std::strcmp(word, "-") != 0 ? word : nullptr; }

Request parseCommandLine(char** words) {
  Request request{*words++};
  for (; *words != nullptr && **words == '-' && pathOf(*words) != nullptr;) {
    const std::string option = *words++;
    if (option == "--") break;
    if (option == "--help") request.printUsage(stdout), std::exit(EXIT_SUCCESS);
    if (option.size() != 2 || std::strchr("lopsv", option[1]) == nullptr)
      request.fail("unrecognized option '" + option + "'", true);
    if (option == "-o" && (*words == nullptr || **words == '\0' || (**words == '-' && pathOf(*words) != nullptr)))
      request.fail("'-o' needs argument", true);
    if (option == "-o") request.output = pathOf(*words++);
    request.listings += option == "-l" ? 1 : 0;
    request.writes &= option != "-p";
    request.strips |= option == "-s";
    request.shows_version |= option == "-v";
  }
  for (; *words != nullptr; ++words) request.inputs.push_back(pathOf(*words));
  // With no file, these look at what the last run wrote.
  if (request.inputs.empty() && (request.listings != 0 || !request.writes)) {
    request.inputs.push_back("luac.out");
    request.writes = false;
  }
  return request;
}

// Pushes a function that calls each of those on the stack. It is compiled with empty functions in their places, and
// then its environment becomes theirs. The state is never run, and its collector is stopped.
void pushCombination(lua_State* state, const Request& request) {
  std::string source;
  for (size_t count = request.inputs.size(); count > 0; --count) source += "(function() end)();\n";
  if (luaL_loadbuffer(state, source.data(), source.size(), "=(limbc)") != LUA_OK) request.fail(lua_tostring(state, -1));
  for (const vm::Value* loaded = state->base; vm::Prototype * &child : state->top[-1].closure->prototype->children) {
    child = (loaded++)->closure->prototype;
    if (child->upvalues.size > 1) request.fail("a function that has upvalues cannot be combined with others");
    if (child->upvalues.size == 1) child->upvalues[0] = {child->upvalues[0].name, false, 0};
  }
}

// The chunk is complete before its file is opened, which may be an input too.
void write(lua_State* state, const Request& request) {
  std::string chunk;
  const auto append = [](lua_State*, const void* bytes, size_t size, void* text) {
    if (size != 0) static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
    return 0;
  };
  lua_dump(state, append, &chunk, static_cast<int>(request.strips));
  FILE* file = request.output != nullptr ? std::fopen(request.output, "wb") : stdout;
  if (file == nullptr || std::fwrite(chunk.data(), 1, chunk.size(), file) != chunk.size() || std::fclose(file) != 0)
    request.fail(std::string("cannot write ") + (request.output != nullptr ? request.output : "the output") + ": " +
                 std::strerror(errno));
}

int compile(lua_State* state) {
  const Request& request = *static_cast<const Request*>(lua_touserdata(state, 1));
  lua_settop(state, 0);
  luaL_checkstack(state, static_cast<int>(request.inputs.size()) + LUA_MINSTACK, "too many input files");
  for (const char* path : request.inputs) {
    if (luaL_loadfile(state, path) != LUA_OK) request.fail(lua_tostring(state, -1));
  }
  if (request.inputs.size() > 1) pushCombination(state, request);
  if (request.listings != 0) printListing(*state->top[-1].closure->prototype, request.listings > 1);
  if (request.writes) write(state, request);
  return 0;
}

}  // namespace
}  // namespace limb::limbc

int main(int /*count*/, char** words) {
  using namespace limb::limbc;
  Request request = parseCommandLine(words);
  if (request.shows_version) std::puts(LUA_RELEASE " (Limb " LIMB_VERSION ")");
  if (request.inputs.empty() && request.shows_version) return EXIT_SUCCESS;
  if (request.inputs.empty()) request.fail("no input files given", true);
  lua_State* state = luaL_newstate();
  if (state == nullptr) request.fail("not enough memory");
  lua_gc(state, LUA_GCSTOP);
  lua_pushcfunction(state, compile);
  lua_pushlightuserdata(state, &request);
  if (lua_pcall(state, 1, 0, 0) != LUA_OK) request.fail(lua_tostring(state, -1));
  lua_close(state);
  return EXIT_SUCCESS;
}
