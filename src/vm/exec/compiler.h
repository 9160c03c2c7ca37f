// All that the VM knows of a JIT compiler. With Global::compiler null, everything is interpreted.
#pragma once

#include <string_view>

#include "support/assembly.h"
#include "vm/object/frame.h"

namespace limb::vm {

class Compiler {
 public:
  // A hot spot's counter ran out; the compiler sets it again. `state->base` and `state->pc` are at the target of a
  // backward jump that was just taken, or at the first instruction of a function whose frame is ready (past
  // VARARGPREP, for a vararg function). May run compiled code, and so raise. Never called while the thread has a hook,
  // unless that only counts.
  virtual Transfer enter(lua_State* state, int32_t* counter) = 0;

  // Takes over a Transfer::Call from C code, of a function with compiler_data. Gives Call to have it interpreted.
  virtual Transfer call(lua_State* state) = 0;

  // The same for the Transfer::Return with which lua_resume ends a yield, to a function with compiler_data.
  virtual Transfer resume(lua_State* state) = 0;

  // The instruction at `state->pc` is about to run, after Transfer::Record. Gives Record to run that one instruction
  // as Lua 5.4 defines it (a test takes its jump along, and arithmetic its MMBIN) and call again; else as `enter`.
  // It does not give Record where a count hook is due. Hot spots do not count meanwhile. The mode belongs to one
  // activation of the interpreter, which may drop it at will.
  virtual Transfer record(lua_State* state) = 0;

  // A watched field is about to change (see watchField). With a null key, anything about the object is.
  virtual void invalidate(Object* object, String* key) = 0;

  // Marking is complete and nothing is swept yet. The compiler forgets what refers to dead objects, and marks the
  // shapes and strings that the rest needs.
  virtual void finishMarking(bool is_young_collection) = 0;

  // A prototype with compiler_data is being freed.
  virtual void forget(struct Prototype* prototype) = 0;

  // Drops all compiled code.
  virtual void flush() = 0;

  virtual bool isOn() const = 0;

  // Checks inline assembly, for the present CPU level. Gives null, and says why, if it is wrong.
  virtual support::Assembly* defineAssembly(const support::AssemblySource& source,
                                            support::AssemblyProblem& problem) = 0;

  // Applies an option such as "--jit=off". Gives null, or what is wrong with it. A script can only tighten a limit.
  enum class Asker : uint8_t { Host, Script };
  virtual const char* setOption(std::string_view option, Asker asker) = 0;

  // Prints the reports that options asked for, once.
  virtual void report() = 0;

  // Gives the name of a statistic and sets its value, or gives null past the last one.
  virtual const char* statistic(int index, uint64_t* value) = 0;

  // Frees the compiler, after every object is gone.
  virtual void destroy() = 0;

 protected:
  ~Compiler() = default;
};

struct Global;

// Called for each new state. The library defines it in src/jit; a build without a JIT defines it to return null.
Compiler* createCompiler(Global* global);

}  // namespace limb::vm
