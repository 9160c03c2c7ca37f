// Making userdata and boxes.
#include "vm/object/userdata.h"

#include <cstring>

#include "vm/exec/error.h"
#include "vm/gc/collector.h"
#include "vm/object/allocation.h"

namespace limb::vm {

Userdata* newUserdata(lua_State* state, size_t size, int user_value_count) {
  const size_t prefix = sizeof(Userdata) + user_value_count * sizeof(Value);
  if (size > PTRDIFF_MAX - prefix) raiseError(state, "memory allocation error: block too big");
  const size_t aligned_size = (prefix + size + 15) & ~size_t{15};
  // The lua_setmetatable that usually follows would have to borrow this room.
  auto* userdata = allocateOrRaise(state, [=] {
    return tryReserveFinalizer(state->global) ? tryNewObject<Userdata>(state->global, Tag::Userdata, aligned_size)
                                              : nullptr;
  });
  userdata->user_value_count = static_cast<uint16_t>(user_value_count);
  userdata->library_kind = 0;
  userdata->metatable = nullptr;
  userdata->size = size;
  userdata->storage = nullptr;
  for (int index = 0; index < user_value_count; index++) userdata->userValues()[index] = Value::nil();
  return userdata;
}

Box* tryNewBox(Global* global, Tag tag, uint32_t type_code, int word_count) {
  auto* box = tryNewObject<Box>(global, tag, sizeof(Box) + word_count * sizeof(uint64_t));
  if (box == nullptr) return nullptr;
  box->word_count = static_cast<uint16_t>(word_count);
  box->type_code = type_code;
  return box;
}

Box* newBox(lua_State* state, Tag tag, uint32_t type_code, int word_count) {
  return allocateOrRaise(state, [=] { return tryNewBox(state->global, tag, type_code, word_count); });
}

bool equalBoxes(const Box* left, const Box* right) {
  return left->kind == right->kind && left->type_code == right->type_code && left->word_count == right->word_count &&
         std::memcmp(left->words(), right->words(), left->word_count * sizeof(uint64_t)) == 0;
}

}  // namespace limb::vm
