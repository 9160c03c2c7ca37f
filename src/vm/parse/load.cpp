// Loads a chunk of either kind under protection, and makes its closure.
#include "vm/parse/load.h"

#include "vm/bytecode/chunk_format.h"
#include "vm/exec/error.h"
#include "vm/exec/stack.h"
#include "vm/parse/mutability.h"
#include "vm/parse/parser.h"
#include "vm/table/table.h"

namespace limb::vm {
namespace {

constexpr int kWorkingSlots = 10;  // the roots, and the pieces of an error message

// All that holds scratch memory lives here, outside the frames that an error drops.
struct Load {
  Input input;
  const char* name;
  const char* mode;
  ScratchPool pool;
  Symbols symbols;
  Parser parser;
  Scratch<char> buffer{pool};
  Scratch<String*> strings{pool};
  MutabilityAnalysis mutability{pool};

  Load(lua_State* state, const Input& chunk, const char* chunk_name, const char* allowed)
      : input(chunk),
        name(chunk_name),
        mode(allowed),
        pool(state),
        symbols(state, pool),
        parser(state, input, symbols, pool) {}
};

void checkMode(lua_State* state, const char* mode, const char* kind) {
  if (mode == nullptr || std::strchr(mode, kind[0]) != nullptr) return;
  // Lua 5.5's 'B' promises that the bytes stay where they are. They are copied all the same.
  if (kIsLua55 && kind[0] == 'b' && std::strchr(mode, 'B') != nullptr) return;
  pushFormatted(state, "attempt to load a %s chunk (mode is '%s')", kind, mode);
  throwStatus(state, LUA_ERRSYNTAX);
}

void pushClosure(lua_State* state, Prototype* prototype) {
  LuaClosure* closure = newLuaClosure(state, prototype, prototype->upvalues.size);
  push(state, Value::ofObject(closure));
  for (int index = 0; index < prototype->upvalues.size; ++index) {
    Upvalue* upvalue = newClosedUpvalue(state, prototype->upvalues[index].is_mutable);
    if (index == 0) upvalue->closed = getInteger(state->global->registry.table, LUA_RIDX_GLOBALS);
    closure->upvalues()[index] = upvalue;
    objectBarrier(state->global, closure);
  }
}

void runLoad(lua_State* state, void* data) {
  Load& load = *static_cast<Load*>(data);
  // The reader's first call finds the stack as the host left it.
  const bool is_binary = load.input.peek() == LUA_SIGNATURE[0];
  ensureStack(state, kWorkingSlots);
  checkMode(state, load.mode, is_binary ? "binary" : "text");
  if (is_binary && state->global->limits.refuses_binary_chunks) checkMode(state, "t", "binary");
  const uint32_t result = slotNumber(state, state->top);
  load.symbols.start();
  Prototype* prototype = is_binary
                             ? readBinaryChunk(state, load.input, load.symbols, load.buffer, load.strings, load.name)
                             : load.parser.parseChunk(load.name);
  load.mutability.run(prototype);
  pushClosure(state, prototype);
  state->stack[result] = state->top[-1];
  state->top = state->stack + result + 1;
}

}  // namespace

int loadChunk(lua_State* state, lua_Reader reader, void* reader_data, const char* name, const char* mode) {
  Load load(state, Input(state, reader, reader_data), name != nullptr ? name : "?", mode);
  const int status = runProtected(state, runLoad, &load, slotNumber(state, state->top), kInheritHandler);
  load.pool.release();
  return status;
}

}  // namespace limb::vm
