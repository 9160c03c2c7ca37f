// The half of the profiler that runs in a signal handler: it notes where the processor is, as bare addresses.
//
// A Lua stack cannot be read at an arbitrary moment, and a safepoint alone would blame loop heads and function entries
// for all that happens between them. So each tick waits for the next safepoint, where it is joined with the stack.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <ctime>
#include <vector>

#include "jit/tools/profiler/report.h"
#include "vm/object/state.h"

namespace limb::jit {

// No pointer here may be followed before it is found among the live traces or functions.
struct Tick {
  uint32_t milliseconds;
  bool is_collecting;
  bool is_compiling;
  bool is_in_interpreter;  // it is the innermost thing on the C stack that runs Lua
  bool is_in_callee;       // of the interpreter, or of the code at `address`
  bool is_in_full_call;    // compiled code has called a C function with a frame
  bool is_in_lua_gc;
  const uint8_t* address;     // where unwinding ended: in compiled code, if that is innermost
  const vm::Instruction* pc;  // the interpreter's, or else the last one that was stored in the thread
};

class Ticker {
 public:
  Ticker(vm::Global* global, const volatile bool* is_compiling);
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker();

  // Ticks follow the CPU time of the last thread to call this, and each sets kInterruptSample.
  void followThisThread();
  void stop();  // once it returns, no tick reads the state
  std::vector<Tick> takeTicks();
  bool isInOwnProcess() const;  // a child of fork has no ticks

  struct Inbox;

 private:
  Inbox* inbox_;
  pid_t process_;
  pid_t thread_ = 0;  // 0 while there is no timer
  timer_t timer_{};
};

}  // namespace limb::jit
