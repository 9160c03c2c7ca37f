// The interpreter: one function of computed gotos, whose handlers are in the included files.
//
// A handler has only fast paths. It runs with `base` and `pc` in machine registers, stores them in the thread before
// anything that can raise, and leaves every other case to `general`, where the runtime does the whole instruction and
// answers with a Transfer. Hooks and recording swap the dispatch table for one whose every entry leads to them first.
#include <cmath>

#include "lua.h"
#include "vm/cache/field_cache.h"
#include "vm/debug/hook.h"
#include "vm/exec/activation.h"
#include "vm/exec/call.h"
#include "vm/exec/closing.h"
#include "vm/exec/compiler.h"
#include "vm/exec/iteration.h"
#include "vm/exec/numeric_for.h"
#include "vm/exec/operations.h"
#include "vm/exec/step.h"
#include "vm/interp/handler.h"
#include "vm/interp/slow_paths.h"
#include "vm/table/construction.h"
#include "vm/table/metamethod.h"
#include "vm/table/table_parts.h"

#define LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

#define RA offsetBy(base, pc->a)
#define RB offsetBy(base, pc->b)
#define RC offsetBy(base, pc->c)
#define UPVALUE(index) base[-1].closure->upvalues()[index]

// clang heeds the register that a variable names only where the variable is an operand of assembly.
#if defined(__clang__) && defined(__x86_64__)
#define KEEP_IN_REGISTERS() asm("" : "+r"(handlers), "+r"(base), "+r"(pc))
#else
#define KEEP_IN_REGISTERS()
#endif

#define DISPATCH()               \
  do {                           \
    KEEP_IN_REGISTERS();         \
    goto* handlers[pc->handler]; \
  } while (false)
#define NEXT(count) \
  do {              \
    pc += (count);  \
    DISPATCH();     \
  } while (false)
#define JUMP()                   \
  do {                           \
    pc = offsetBy(pc, pc->jump); \
    DISPATCH();                  \
  } while (false)

#define SAVE_POSITION() (state->base = base, state->pc = pc)
#define INTERRUPTED() UNLIKELY(global->interrupts.load(std::memory_order_relaxed) != 0)

// Calls the metamethod if `left` is a table and it is a Lua function, and else leaves the instruction to `general`.
#define CALL_METAMETHOD(event, left, right)                                \
  do {                                                                     \
    first = tryPushMetamethod(global, base, pc, (event), (left), (right)); \
    goto metamethod_pushed;                                                \
  } while (false)

// Ends an instruction that has allocated its result, which is the highest live register.
#define NEXT_AFTER_ALLOCATING(count) \
  do {                               \
    if (INTERRUPTED()) {             \
      state->top = RA + 1;           \
      pc += (count);                 \
      goto interrupt;                \
    }                                \
    NEXT(count);                     \
  } while (false)

namespace limb::vm {

// NOLINTNEXTLINE(readability-function-size)
[[gnu::flatten]] void interpret(Global* global, Transfer transfer) {
  static const void* const kFast[] = {
#define HANDLER(name, kind) &&name,
#include "vm/interp/handlers.def"
#undef HANDLER
  };
  static const void* const kHooked[] = {
#define HANDLER(name, kind) &&hooked,
#include "vm/interp/handlers.def"
#undef HANDLER
  };
  // For a hook that sees only calls and returns. Pairs are of the kind Other, and may hide one.
  static const void* const kCallsHooked[] = {
#define HANDLER(name, kind) \
  HandlerKind::kind == HandlerKind::Transfer || HandlerKind::kind == HandlerKind::Other ? &&calls_hooked : &&name,
#include "vm/interp/handlers.def"
#undef HANDLER
  };
  static const void* const kRecording[] = {
#define HANDLER(name, kind) &&recording,
#include "vm/interp/handlers.def"
#undef HANDLER
  };

  // The compiler cannot tell which of so many paths are hot, so it is told what to keep in registers across calls.
#ifdef __x86_64__
  register const void* const* handlers asm("r14") = kFast;
  register Value* base asm("r12") = nullptr;
  register Instruction* pc asm("r15") = nullptr;
#else
  const void* const* handlers = kFast;
  Value* base = nullptr;
  Instruction* pc = nullptr;
#endif
  lua_State* state = nullptr;
  // What the parts of a call or a return pass to each other: the slot called or the first result, and the list's end.
  Value* first = nullptr;
  Value* end = nullptr;

#include "vm/interp/transfers.inc"
// The order of these does not matter.
#include "vm/interp/arithmetic.inc"
#include "vm/interp/branches.inc"
#include "vm/interp/calls.inc"
#include "vm/interp/metamethods.inc"
#include "vm/interp/tables.inc"
#include "vm/interp/variables.inc"
// These use the macros of the others.
#include "vm/interp/pairs.inc"
}

}  // namespace limb::vm
