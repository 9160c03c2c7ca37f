// Follows the interpreter, and turns what it does into a graph that does the same for values of the types seen.
//
// The interpreter calls in before each instruction, so the real stack shows what every slot holds. The recorder hands
// the instruction to its rule (ops/instructions.h), which says where the interpreter will be next.
//
// Rules see one object, which is built in layers. Each has its own state, and knows only those below it:
//
//   Recorder       starting, stepping and ending
//   Speculation    guards and snapshots
//   FrameState     frames and slots
//   GraphEmitter   the job and its graph; Lua values as nodes
#pragma once

#include "jit/record/ends/boundaries.h"
#include "jit/record/ends/own_loop.h"
#include "jit/record/numeric/invariant_loads.h"
#include "jit/record/state/speculation.h"

namespace limb::jit {

class Recorder final : public Speculation {
 public:
  using Speculation::Speculation;

  // The thread is at the position to start from, or for Phase::Returned just past it. With `is_usual_way`, a side
  // trace leads to another copy of its loop.
  void startAtEntry(lua_State* thread, Entry& start);
  void startAtExit(lua_State* thread, Trace& parent, uint32_t exit_index, bool is_usual_way);
  void step(lua_State* thread);
  void cut();  // ends the trace where it is, without looking at the thread

  // Both leave the recorder idle. The job is null if the recording was dropped, and is valid until the next start.
  CompileJob* finish();
  void cancel() { setStatus(Status::Idle); }

  const OwnLoop& ownLoop() const { return own_loop_; }
  InvariantLoads& invariantLoads() { return invariant_loads_; }
  // For `index <u length`. In a counted loop it guesses that the last pass is inside too, so that one test serves all.
  void guardBounds(Ref inside);

 private:
  void reset(lua_State* thread, const Start& start);
  void expect(Next next);
  void takeFeedback();
  void stopForHook(const lua_State* thread);
  void dropIfOrphaned();

  Next next_;
  uint32_t deoptimizations_ = 0;  // Global's, at the start
  OwnLoop own_loop_;
  Boundaries boundaries_;
  InvariantLoads invariant_loads_;
};

}  // namespace limb::jit
