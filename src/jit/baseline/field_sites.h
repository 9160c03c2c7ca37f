// The function tier's inline caches. They are data beside the code, so filling one changes no protection of a page.
//
// A site that reads a field has one *way* that its code tests inline. When a second shape keeps coming, the site gets a
// table of ways, indexed by the low bits of the shape's id, and a larger one while shapes keep displacing each other.
#pragma once

#include "jit/runtime/helpers.h"
#include "vm/cache/instruction.h"

namespace limb::jit::baseline {

// What a key gives on one shape: the value at (slots & slots_mask) + offset. That is a slot of the table's, or with a
// mask of 0 the way's own copy of what the table inherits.
struct FieldWay {
  uint32_t shape_id;
  uint32_t epoch;  // Heap::lookup_epoch, which only an inherited value needs
  uint64_t slots_mask;
  uint64_t offset;
  uint64_t bits;
  vm::Tag tag;
  vm::Tag least_tag;  // above Nil where a nil means asking the metatable

  const vm::Value* valueIn(const vm::Table* table) const {
    return reinterpret_cast<const vm::Value*>((reinterpret_cast<uint64_t>(table->slots) & slots_mask) + offset);
  }
};

struct FieldSite {
  void start(vm::String* name, bool is_own) {
    key = name;
    ways = &first;
    wants_own_slot = is_own;
  }
  bool hasMetSeveralShapes() const;

  FieldWay first;
  vm::String* key;
  FieldWay* ways;
  uint8_t mask;         // of an index into `ways`
  uint8_t hits;         // in `ways`
  uint16_t conflicts;   // since `ways` grew
  bool wants_own_slot;  // the code takes `first` to be a slot of the table's
};

struct StoreSite {
  uint32_t shape_id;  // that has the key, at this offset
  uint64_t offset;
  vm::Instruction* instruction;
  // The shape that it last added its key for. A collection may free that.
  vm::Shape* next_shape;
  uint64_t collections;
};

// These decline what needs a metamethod, an invalidation or an error.
ValueInRegisters getField(const vm::Table* table, FieldSite* site, vm::Global* global);
ValueInRegisters getFieldOfOther(const vm::Value* object, const FieldSite* site, vm::Global* global);
bool setField(vm::Table* table, const vm::Value* value, StoreSite* site, vm::Global* global);

}  // namespace limb::jit::baseline
