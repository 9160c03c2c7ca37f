// Making and ending states and threads, and what the collector needs to know of a thread.
#pragma once

#include <optional>

#include "vm/exec/stack.h"

namespace limb::vm {

lua_State* newState(Allocator allocate, void* allocator_data,
                    std::optional<uint64_t> seed);  // null when memory is short
void closeState(lua_State* state);
// All of them, as the state closes. The strings are copies, and stay whole.
void giveBackExternalStrings(Global* global);

// A thread with its creator's hook. Null when memory is short.
lua_State* tryNewCoroutine(const lua_State* creator);
// Pushes a new thread on `state` and returns it.
lua_State* pushNewThread(lua_State* state);
// Drops all frames and closes pending variables. Gives the final status, leaving the error, if any, on the stack.
int resetThread(lua_State* state, int status);
// Frees what a dead thread owns (its stack and lists), but neither the thread nor its open upvalues.
void freeThreadParts(Global* global, lua_State* thread);

// A thread refers to `resumer` and to the values in stack..liveTop (`stack` may be null). The slots from there to
// stackEnd are dead, but may be counted live later without being written, so the collector sets their tags to nil.
inline Value* liveTop(const lua_State* thread) {
  if (!currentFrame(thread).isLua()) return thread->top;
  // A frame that is not ready yet may reach past the stack.
  Value* end = frameEnd(thread->base) < thread->stack_limit ? frameEnd(thread->base) : thread->stack_limit;
  return end > thread->top ? end : thread->top;
}
inline Value* stackEnd(const lua_State* thread) { return thread->stack_limit + kExtraStack; }

// Calls the __gc metamethod of `object`, if it has one, above `top` with hooks off. An error becomes a warning.
void callFinalizer(lua_State* state, const Value& object);

void warn(lua_State* state, const char* message, bool continues);

}  // namespace limb::vm
