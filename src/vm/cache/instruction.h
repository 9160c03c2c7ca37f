// The form of a function that the interpreter runs.
//
// Lua's bytecode is compact, but its operands have to be unpacked each time, and it has no room for a cache. So on its
// first call a function is *quickened*: each word of Prototype::code becomes one 16-byte Instruction, with its operands
// decoded and with room for an inline cache or a counter. A copy of the constants follows the instructions in the same
// block, so an instruction reaches its constant by a distance from itself.
#pragma once

#include "vm/object/function.h"
#include "vm/table/table.h"

namespace limb::vm {

struct Instruction {
  uint8_t handler;  // may run the next instruction too
  uint8_t plain;    // the handler that runs this instruction alone
  // Registers are byte offsets from the frame's base. In CALL, TAILCALL and TFORCALL, `a` is the slot called and `c` is
  // the number of results wanted plus one, or 0 for all.
  uint16_t a;
  uint16_t b;
  uint16_t c;
  union {
    const void* return_code;  // CALL, TAILCALL and TFORCALL: the compiler's, initially null
    int64_t integer;
    double number;
    TableSite site;  // NEWTABLE
    struct {
      int32_t jump;  // in bytes from this instruction
      union {
        int32_t counter;  // of a backward JMP, FORLOOP or TFORLOOP
        int32_t immediate;
      };
    };
    struct {
      uint32_t shape_id;
      int32_t constant;  // in bytes from this instruction
    };
  };
};
static_assert(sizeof(Instruction) == 16);

// Makes Prototype::instructions, which must be null, and starts the counters. False when memory is short.
bool tryQuicken(Global* global, Prototype* prototype);
// Frees Prototype::instructions, if any. Call it before freeing the code and the constants.
void freeInstructions(Global* global, Prototype* prototype);
// Makes the inline caches of a quickened prototype forget every shape id.
void clearCaches(Prototype* prototype);

inline int indexOf(const Prototype* prototype, const Instruction* pc) {
  return static_cast<int>(pc - prototype->instructions);
}

}  // namespace limb::vm
