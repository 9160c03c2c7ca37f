// A heap's life, the controls of lua_gc, and what the collector needs from threads and the interpreter.
#pragma once

#include "vm/gc/heap.h"

namespace limb::vm {

struct Prototype;

// Sets up Global::heap and Global::empty_string in a zeroed Global. After false, only closeHeap may follow.
// The collector is idle until startCollector, which is called once the roots in Global are valid.
bool tryOpenHeap(Global* global, Allocator allocate, void* allocator_data, uint64_t seed);
void startCollector(Global* global);
// For lua_close: runs every pending finalizer, and accepts no more.
void finalizeAll(lua_State* state);
// Frees every object, threads included (through releaseThread), and the heap itself.
void closeHeap(Global* global);

// A thread object of `size` bytes with LUA_EXTRASPACE before it. Only its Object part is set.
lua_State* tryAllocateThread(Global* global, size_t size);

// What an allocating function does when its try… form fails: collects all it can without running finalizers or moving
// a stack. False when it could not run.
bool collectInEmergency(lua_State* state);

// Calls `attempt` until it gives something true, collecting once in between, or raises LUA_ERRMEM.
[[noreturn]] void failAllocation(lua_State* state);
template <typename Attempt>
auto allocateOrRaise(lua_State* state, Attempt attempt) {
  auto result = attempt();
  if (result) [[likely]]
    return result;
  if (collectInEmergency(state)) result = attempt();
  if (!result) failAllocation(state);
  return result;
}

// All of lua_gc. `what` is a LUA_GC* option, and the rest its arguments (0 for those it does not take).
int controlCollector(lua_State* state, int what, int first = 0, int second = 0, int third = 0);
// Bytes in objects and blocks.
size_t heapSize(const Global* global);

// Call after giving a userdata a metatable. Registers the object if that has a __gc field. Never raises.
void checkFinalizer(Global* global, Object* object, const Table* metatable);

enum class Stress : uint8_t { Off, Collect, CollectAndCheck };
// Makes every safepoint after an allocation do collector work, and perhaps check the heap too.
void setStress(Global* global, Stress stress);
// Null when every reference is to a live object, every barrier was kept and every table is well formed; else the fault.
const char* checkHeap(Global* global);

// ---- Defined with threads and the interpreter.

// The values from `stack` to `live_end` are marked. The tags from there to `end` are set to nil, unless this is an
// emergency, when all are marked. Nothing else in a thread may refer to an object but its open upvalues.
struct StackExtent {
  Value* live_end;
  Value* end;
};
StackExtent stackExtent(lua_State* thread);
// Gives back the unused part of an oversized stack, if memory allows. Called in major cycles, never in an emergency.
void trimThread(lua_State* thread);
// Frees the blocks of a dead thread. It must not look at any object, and its upvalues are closed already.
void releaseThread(Global* global, lua_State* thread);
// Frees Prototype::instructions, which is not null. Called before the prototype's other blocks are freed.
void releaseInstructions(Global* global, Prototype* prototype);
// Makes the inline caches of a quickened prototype forget every shape id.
void clearCaches(Prototype* prototype);
// At a safepoint: calls `finalizer(object)` with hooks off and no yielding, and turns an error into a warning.
void callFinalizer(lua_State* state, const Value& finalizer, const Value& object);

}  // namespace limb::vm
