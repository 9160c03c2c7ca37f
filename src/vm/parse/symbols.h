// The objects and constants of the chunk being loaded. Whatever is made here stays alive until the load ends.
#pragma once

#include <cstring>
#include <string_view>

#include "vm/object/function.h"
#include "vm/parse/scratch.h"

namespace limb::vm {

class Symbols {
 public:
  Symbols(lua_State* state, ScratchPool& pool) : state_(state), entries_(pool), buckets_(pool) {}

  // Pushes the table that holds the objects. It must stay on the stack.
  void start();

  // Equal texts give the same object, long ones too.
  String* intern(std::string_view text);
  Prototype* newPrototype();
  void hold(const Object* object);

  // Where the constant was last put in some function's list, or -1. Good until the next call.
  int& lastIndexOf(const Value& constant);

 private:
  struct Entry {
    uint64_t bits;
    Tag tag;
    int index;
    uint32_t next;  // in the bucket, counting from 1
  };

  uint32_t& bucketOf(uint64_t bits) const;
  void addBuckets();

  lua_State* state_;
  Table* roots_ = nullptr;
  Scratch<Entry> entries_;
  Scratch<uint32_t> buckets_;
};

// Gives an empty block `count` elements, all zero bytes, which the collector takes for nils and nulls.
template <typename Element>
void allocateBlock(lua_State* state, Block<Element>* block, uint32_t count) {
  if (count == 0) return;
  void* memory = resizeBlock(state, nullptr, 0, count * sizeof(Element));
  block->data = static_cast<Element*>(std::memset(memory, 0, count * sizeof(Element)));
  block->size = static_cast<int>(count);
}

}  // namespace limb::vm
