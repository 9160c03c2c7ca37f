// A heap's life, running out of memory, and the controls of lua_gc.
#pragma once

#include <array>

#include "vm/object/allocation.h"

namespace limb::vm {

// Sets up Global::heap and Global::empty_string in a zeroed Global. After false, only closeHeap may follow.
// The collector is idle until startCollector, which is called once the roots in Global are valid.
bool tryOpenHeap(Global* global, Allocator allocate, void* allocator_data, uint64_t seed);
void startCollector(Global* global);
// For lua_close: runs every pending finalizer, and accepts no more.
void finalizeAll(lua_State* state);
// Frees every object, threads included, and the heap itself.
void closeHeap(Global* global);

// A thread object of `size` bytes with LUA_EXTRASPACE before it. Only its Object part is set.
lua_State* tryAllocateThread(Global* global, size_t size);

// For a safepoint in a state that is stopped for lack of memory: frees all it can, which may lift the stop.
void collectWhileStopped(lua_State* state);

// All of lua_gc. `what` is a LUA_GC* option, and the rest its arguments (0 for those it does not take).
int controlCollector(lua_State* state, int what, const std::array<int64_t, 3>& values = {});
// Bytes in objects and blocks.
size_t heapSize(const Global* global);
bool isCollecting(const Global* global);

// Whether an object that is given this metatable has to be registered, for its __gc field.
bool needsFinalizer(const Global* global, const Object* object, const Table* metatable);
// Makes room to register one object, which lasts until the next is registered.
bool tryReserveFinalizer(Global* global);
void registerFinalizer(Global* global, Object* object);
// All three, before giving a userdata a metatable. May raise LUA_ERRMEM.
void checkFinalizer(lua_State* state, Object* object, const Table* metatable);

// For an API function that raises no memory error in Lua. While loans are allowed, what the state's allocator refuses
// comes from malloc. If that refuses too, they end, and the error is raised after all.
void allowLoans(Global* global, bool are_allowed);

// Takes back addDebt for memory outside the heap, unless it took the collector to free that.
void cancelDebt(Global* global, size_t bytes);

enum class Stress : uint8_t { Off, Collect, CollectAndCheck };
// Makes every safepoint after an allocation do collector work, and perhaps check the heap too.
void setStress(Global* global, Stress stress);
// Null when every reference is to a live object, every barrier was kept and every table is well formed; else the fault.
const char* checkHeap(Global* global);

}  // namespace limb::vm
