// Long walks down a stack, and their landmarks.
#include "vm/debug/stack_walk.h"

#include <algorithm>

namespace limb::vm {
namespace {

// How many new frames above the landmarks are walked each time, before it pays to start a new list.
constexpr uint32_t kMostNewFrames = 16;
constexpr uint32_t kNoLandmark = UINT32_MAX;

uint32_t slotOf(const lua_State* state, const Value* base) { return static_cast<uint32_t>(base - state->stack); }

// The index of the last landmark whose base is at or above the slot, or kNoLandmark.
[[gnu::always_inline]] inline uint32_t lastLandmarkFrom(const Landmarks& landmarks, uint32_t slot) {
  const uint32_t* bases = landmarks.bases;
  const auto is_above = [slot](uint32_t base) { return base >= slot; };
  return static_cast<uint32_t>(std::partition_point(bases, bases + landmarks.count, is_above) - bases) - 1;
}

// A frame may have its flag from an earlier list. If it is in this one too, it has been there since.
[[gnu::always_inline]] inline uint32_t indexAsLandmark(const lua_State* state, Value* base) {
  if (!Frame{base, nullptr}.callWord().has(CallWord::kLandmark)) return kNoLandmark;
  const Landmarks& landmarks = *state->landmarks;
  const uint32_t slot = slotOf(state, base);
  if (landmarks.bases[0] == slot) return 0;
  if (landmarks.count > 1 && landmarks.bases[1] == slot) return 1;
  const uint32_t index = lastLandmarkFrom(landmarks, slot);
  return index != kNoLandmark && landmarks.bases[index] == slot ? index : kNoLandmark;
}

// A full list drops every other landmark, which leaves the new one in step.
void addLandmark(lua_State* state, Value* base) {
  Landmarks& landmarks = *state->landmarks;
  if (landmarks.count == std::size(landmarks.bases)) {
    landmarks.count /= 2;
    ++landmarks.spacing_bits;
    for (size_t index = 0; index < landmarks.count; ++index) landmarks.bases[index] = landmarks.bases[2 * index];
  }
  landmarks.bases[landmarks.count++] = slotOf(state, base);
  const Frame frame{base, nullptr};
  frame.callWord().with(CallWord::kLandmark).storeIn(frame.calledSlot());
}

// Adds landmarks until the last is the nearest one above the level. False if the stack ends first.
[[gnu::noinline]] bool extendTo(lua_State* state, uint32_t level) {
  const Landmarks& landmarks = *state->landmarks;
  while (level >> landmarks.spacing_bits >= landmarks.count) {
    Value* next = walkDown(state, state->stack + landmarks.bases[landmarks.count - 1], 1U << landmarks.spacing_bits);
    if (next == nullptr) return false;
    addLandmark(state, next);
  }
  return true;
}

// The level counts from the first landmark, and is under one that is still there.
[[gnu::always_inline]] inline Value* jumpTo(lua_State* state, uint32_t level) {
  Landmarks& landmarks = *state->landmarks;
  if (level >> landmarks.spacing_bits >= landmarks.count && !extendTo(state, level)) return nullptr;
  landmarks.recent = level >> landmarks.spacing_bits;
  const uint32_t rest = level - (landmarks.recent << landmarks.spacing_bits);
  return walkDown(state, state->stack + landmarks.bases[landmarks.recent], rest);
}

[[gnu::noinline]] Value* walkAnew(lua_State* state, uint32_t level) {
  Value* top = firstVisible(state, state->base);
  // A shallow stack, such as that of most coroutines with a traceback, needs no list.
  if (walkDown(state, top, kShortWalk) == nullptr) return nullptr;
  if (state->landmarks == nullptr)
    state->landmarks = static_cast<Landmarks*>(tryResizeBlock(state->global, nullptr, 0, sizeof(Landmarks)));
  if (state->landmarks == nullptr) return walkDown(state, top, level);
  state->landmarks->count = state->landmarks->spacing_bits = state->landmarks->recent = 0;
  addLandmark(state, top);
  return jumpTo(state, level);
}

// The last landmark above the slot, given that there is one. It is usually by the one that lua_getstack jumped to.
[[gnu::always_inline]] inline uint32_t landmarkAbove(const Landmarks& landmarks, uint32_t slot) {
  const uint32_t recent = landmarks.recent;
  if (recent < landmarks.count && landmarks.bases[recent] == slot) return recent - 1;
  return lastLandmarkFrom(landmarks, slot + 1);
}

}  // namespace

Value* baseAtFarLevel(lua_State* state, uint32_t level) {
  if (const Landmarks* landmarks = state->landmarks) {
    const uint32_t reach = std::min(level, (1U << landmarks->spacing_bits) + kMostNewFrames);
    Value* base = firstVisible(state, state->base);
    for (uint32_t passed = 0; base != nullptr && passed < reach; ++passed, base = walkDown(state, base, 1)) {
      const uint32_t index = indexAsLandmark(state, base);
      if (index != kNoLandmark) return jumpTo(state, (index << landmarks->spacing_bits) + level - passed);
    }
  }
  return walkAnew(state, level);
}

Value* calleeOf(lua_State* state, const Value* base) {
  Value* callee = state->base;
  bool may_jump = state->landmarks != nullptr;
  for (Value* frame = nullptr; (frame = callerOf(callee).base) > base; callee = frame) {
    if (!may_jump || indexAsLandmark(state, callee) == kNoLandmark) continue;
    frame = state->stack + state->landmarks->bases[landmarkAbove(*state->landmarks, slotOf(state, base))];
    may_jump = false;
  }
  return callee;
}

}  // namespace limb::vm
