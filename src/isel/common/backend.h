// The back end, as the JIT sees it: from a legal graph to machine code, and what can be done with that code afterwards.
//
// Traces do not call each other as C functions do. A trace owns every register but the one for Context, and saves none.
// It receives up to four Params in the target's kParamRegisters, and a Jump or a Return pops its whole frame and passes
// four on. So going from one trace to another costs one jump.
//
// A side trace starts where a guard of its parent fails. It takes its Params from whichever registers and spill slots
// the parent had them in, and extends the parent's frame on the machine stack. So that costs one jump too.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dag/ir/builder.h"
#include "isel/common/runtime_layouts.h"
#include "isel/common/target.h"
#include "support/assembly.h"

namespace limb::legalize {
class Target;
}

namespace limb::isel {

const legalize::Target& targetFor(CpuLevel level);

// What an Assembly node's first operand points to. Gives null, and says why, if the source is wrong. It never throws.
support::Assembly* defineAssembly(const support::AssemblySource& source, CpuLevel level,
                                  support::AssemblyProblem& problem);

// What generated code calls.
struct Runtime {
  // Gives Allocate a cell when its run (see CellSource) is empty.
  void* (*refill)(void* context, void* run);
  // Runs on the trace's stack when an exit is taken. Then all compiled frames are dropped, and `enter` returns.
  uint64_t (*exit)(void* context, uint32_t exit_number, const MachineState* state);
  // Where in the context `enter` keeps its stack pointer. After a longjmp past an `enter`, put back what it held
  // before.
  int32_t stack_pointer_offset;
  // Where the context has a lower bound for the stack pointer. Below that, a call first drops the earlier ones from the
  // machine stack, as Stubs::unwind does.
  int32_t stack_floor_offset;
};

// The code that all traces share.
struct Stubs {
  // `enter` is the way in from C. It runs `code` with four Params, gives the result of Runtime::exit or of `leave`, and
  // may be nested. A trace may Return from a call that was made before it was entered, and so find no PushReturn. Its
  // values then become the Params of the code in *return_slot. Or if `results` is given they are put there, and `enter`
  // gives kReturned.
  static constexpr int64_t kReturned = 16;
  uint64_t (*enter)(void* context, const void* code, const uint64_t arguments[4], uint64_t* results);
  const void* exit;    // where the exits of traces go
  const void* leave;   // a Jump target: drops all compiled frames and makes `enter` return Param 0
  const void* unwind;  // a Jump target: drops all compiled frames, then acts as a Return of its Params
  // For a function that a trace has called: drops all compiled frames and makes `enter` return `result`.
  void (*abandon)(void* context, uint64_t result);
  SharedCode shared;  // for the back end alone
};

// Calls `function` with the three arguments, so that an exception, a backtrace or a debugger can get from there to
// whatever called `enter`. For traces to call. `enter_frame` is what the context has at Runtime::stack_pointer_offset.
[[gnu::visibility("hidden")]] uint64_t callOut(uint64_t first, uint64_t second, uint64_t third, const void* function,
                                               const void* enter_frame) asm("limb_callOut");
// Where in a trace it was called, from its stack pointer during the call.
const uint8_t* callerOfCallOut(const void* stack_pointer);

// Where one exit's values are. It owns what it needs, and is small: there is one for each guard.
struct ExitSite {
  uint32_t snapshot_number;  // the immediates of the Snapshot and of the Guard or Exit
  uint32_t client_number;
  uint32_t recipe;        // where its steps start in Code::recipes
  uint32_t locations;     // where its leaves start in Code::locations
  uint32_t first_branch;  // in Code::branches; they run to the next exit's
};

// A register, or from kFirstSlot up a spill slot, in words below the top of the frame.
using Location = uint32_t;
constexpr Location kFirstSlot = 64;

// A link: a jump or a call to another trace, through a slot that holds its address.
struct LinkSite {
  const void* const* slot;
  uint32_t offset;
  bool is_call;
};

struct Code {
  std::vector<ExitSite> exits;  // exit i has the number first_exit_number + i
  std::vector<LinkSite> links;
  std::vector<uint32_t> recipes;
  std::vector<Location> locations;
  std::vector<uint32_t> branches;  // the offset of the end of each jump to an exit
  uint32_t exit_stubs = 0;         // their offset
  uint32_t frame_size = 0;
  bool wide = false;  // it may use vector registers beyond the basic ones, so its exits must save them all
};

// Where a side trace finds its Params.
struct Inheritance {
  std::vector<Location> params;
  uint32_t frame_size = 0;
  bool wide = false;
};

// What tests and benchmarks ask of a compilation.
struct Probe {
  bool few_registers = false;
  bool validate = false;                     // the encoder checks each instruction against its database
  uint32_t* pattern_counts = nullptr;        // one for each of scalarPatternNames()
  void (*stage_done)(void* data) = nullptr;  // after selection and after allocation
  void* data = nullptr;
};

std::vector<const char*> scalarPatternNames();

struct Request {
  uint8_t* address;  // where the code will run: a multiple of 16, or better of 64
  uint32_t first_exit_number;
  const Inheritance* inheritance;  // null unless it is a side trace
  std::string* listing;            // gets the assembly text, unless null
  Probe probe = {};
};

// Keeps its working memory from one trace to the next.
class Backend {
 public:
  Backend(CpuLevel level, const Runtime& runtime);
  ~Backend();

  // These give bytes to copy to the address, valid until the next call.
  std::span<const uint8_t> emitStubs(uint8_t* address, const void* const* return_slot, Stubs& stubs);
  std::span<const uint8_t> compile(const dag::Graph& legal, const Request& request, Code& code);
  void useStubs(const Stubs& stubs);  // for what is compiled next, in place of those emitted last

 private:
  struct State;
  State* state_;
};

// An entry stub stands in for a trace that does not exist yet. A Jump or a Return to it takes exit `exit_number` at
// once, with the Params in place. It has kEntryStubSize bytes.
void writeEntryStub(uint8_t* bytes, const uint8_t* address, uint32_t exit_number, const Stubs& stubs);

// The snapshot's values at an exit that was just taken: wordCount() words of each, one after another. Sunk objects are
// made, with cells from `allocate`, which is given the run.
void readExit(const Code& code, uint32_t exit, const MachineState& state, void* context,
              void* (*allocate)(void* context, void* run), std::vector<uint64_t>& words);

// Starts a side trace: emits Params, and the nodes that put the snapshot's values together from them. Constants stay
// constants, and sunk objects become Allocate and Store nodes again.
void inheritExit(const Code& code, uint32_t exit, dag::Builder& builder, std::vector<dag::Ref>& values,
                 Inheritance& inheritance);

// Points an exit's branches at `target`, or with null back at its stub. The caller makes the code writable.
void patchExit(const Code& code, uint32_t exit, uint8_t* address, const void* target);

// Makes a link go straight to `target`, or with null through its slot again. `address` is that of the trace, which the
// caller makes writable.
void patchLink(const LinkSite& link, uint8_t* address, const void* target);

}  // namespace limb::isel
