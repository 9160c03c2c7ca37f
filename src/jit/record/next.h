// What the recording of one instruction tells the recorder: where the interpreter will call in next.
#pragma once

#include <cstdint>

namespace limb::jit {

// How the next instruction is reached, where that bears on whether the trace ends there.
enum class Arrival : uint8_t {
  Plain,
  Call,       // it starts a function, which may or may not stay inlined
  FirstPass,  // it is the head of a numeric loop that has just been prepared
  Join,       // an inlined function with several paths has returned to it
};

struct Next {
  static constexpr int kFollowing = -1;

  int pc = kFollowing;  // in the frame that is then the last
  // A rule may record several instructions at once, as for a select. The interpreter still runs those from the rule's
  // own up to this one, on its way to `pc`, and the recorder lets it pass.
  int recorded_end = 0;
  Arrival arrival = Arrival::Plain;
};

}  // namespace limb::jit
