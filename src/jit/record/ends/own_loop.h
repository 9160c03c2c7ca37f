// A trace that starts at the head of a loop, and may close it.
//
// The numbers that the loop assigns are *carried*: they go from one pass to the next in registers, not on the stack.
#pragma once

#include <vector>

#include "jit/record/state/frame_state.h"

namespace limb::jit {

class Recorder;

struct OwnLoop {
  struct CarriedSlot {
    int slot;
    Slot at_header;
    bool is_copy;  // the visible variable of a numeric loop, which equals its index
  };

  const Loop* loop = nullptr;  // null if the trace starts elsewhere
  int base = 0;                // of the loop's frame
  bool is_counted = false;     // an innermost numeric loop, whose range of indices is known on entry
  std::vector<CarriedSlot> carried;
};

OwnLoop openLoop(Recorder& recorder);
// False unless the trace is back at its own start, and can repeat.
bool tryCloseLoop(Recorder& recorder);

}  // namespace limb::jit
