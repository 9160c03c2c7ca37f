// Growing and freeing a thread's lists.
#pragma once

#include "vm/object/state.h"

namespace limb::vm {

template <typename Element>
void append(lua_State* state, List<Element>* list, const Element& element) {
  if (list->size == list->capacity) {
    const uint32_t capacity = list->capacity * 2 + 4;
    void* block = resizeBlock(state, list->data, list->capacity * sizeof(Element), capacity * sizeof(Element));
    list->data = static_cast<Element*>(block);
    list->capacity = capacity;
  }
  list->data[list->size++] = element;
}

template <typename Element>
void release(Global* global, const List<Element>& list) {
  if (list.data != nullptr) freeBlock(global, list.data, list.capacity * sizeof(Element));
}

}  // namespace limb::vm
