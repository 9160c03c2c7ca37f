// Lets a long string stay young through a few collections.
//
// In `text = text .. line` a single string can fill the nursery. Each is then in use at one collection, and would turn
// into old garbage that takes a major cycle to free, however large the rest of the heap is.
//
// So before a young collection marks, it hides the references to such strings in the objects that the barrier has
// remembered. Afterwards it puts them back as if they had just been stored. A string that anything else refers to is
// marked as usual.
#pragma once

#include "vm/gc/collector_state.h"

namespace limb::vm {

// Lasts for one young collection.
class AgingStrings {
 public:
  explicit AgingStrings(Global* global);  // before marking
  AgingStrings(const AgingStrings&) = delete;

  void reveal();           // once all that was remembered has been scanned. It takes the strings out of the sweep's way
  void returnToNursery();  // after the sweep

 private:
  struct Reference {
    Object* owner;
    Value* place;
  };

  void hide(Object* owner, Value* place);
  void hideIn(const Span& span);
  void hideIn(Object* object);

  Global* global_;
  Reference hidden_[32];
  size_t count_ = 0;
  LargeHeader kept_;
};

}  // namespace limb::vm
