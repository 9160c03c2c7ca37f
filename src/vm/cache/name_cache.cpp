#include "vm/cache/name_cache.h"

#include <cstring>

#include "vm/gc/collector_state.h"

namespace limb::vm {

String* newName(lua_State* state, const char* text) {
  auto& names = state->global->heap.collector->recent_names;
  String*& name = names[static_cast<uint32_t>(reinterpret_cast<uintptr_t>(text)) % std::size(names)];
  if (name == nullptr || std::strcmp(name->data(), text) != 0) name = newString(state, text);
  return name;
}

}  // namespace limb::vm
