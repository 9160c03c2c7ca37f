// Prototypes, closures and upvalues.
#pragma once

#include "vm/object/value.h"

namespace limb::vm {

struct Global;
struct Instruction;

// An owned block from the state's allocator. `size` elements are allocated, and all are valid for the collector.
template <typename Element>
struct Block {
  Element* data;
  int size;

  Element& operator[](size_t index) const { return data[index]; }
  Element* begin() const { return data; }
  Element* end() const { return data + size; }
};

struct UpvalueDescription {
  String* name;
  bool in_stack;
  uint8_t index;
  uint8_t variable_kind;  // as stored in a binary chunk
  bool is_mutable;        // some instruction of the chunk may assign the variable once it is captured
};

struct LocalVariable {
  String* name;
  int start_pc;
  int end_pc;
};

struct AbsoluteLine {
  int pc;
  int line;
};

struct Prototype : Object {
  uint8_t parameter_count;
  bool is_vararg;
  uint8_t frame_size;
  uint8_t closure_count;     // how many closures were made of it, saturating
  int32_t heat;              // counts calls down to Compiler::enter; 0 until quickened
  bool has_edited_controls;  // debug.setlocal has written a numeric loop's state, or a variable that is to be closed
  bool has_joined_closure;   // debug.upvaluejoin has changed which upvalue one of its closures has
  bool has_vararg_table;
  uint8_t listed_frame_size;  // as in a binary chunk
  Instruction* instructions;  // quickened on the first call: one for each of `code`, at the same index
  const void* entry_code;     // the compiler's: where compiled callers go, or null
  void* compiler_data;        // the compiler's, or null
  Block<uint32_t> code;       // as in bytecode/opcodes.def, never changed
  Block<Value> constants;
  Block<Prototype*> children;
  Block<UpvalueDescription> upvalues;
  Block<int8_t> line_deltas;
  Block<AbsoluteLine> absolute_lines;
  Block<LocalVariable> locals;
  String* source;
  int first_line;
  int last_line;
};

// A captured variable. While it is open, `location` is its stack slot; closing moves the value into `closed`.
struct Upvalue : Object {
  bool is_mutable;  // from the description; the debug library sets it too, after invalidating
  bool is_watched;  // compiled code holds the value as a constant
  Value* location;
  union {
    Value closed;
    struct {
      Upvalue* next;  // the thread's open upvalues, highest slot first
      lua_State* thread;
    } open;
  };

  bool isOpen() const { return location != &closed; }
};
static_assert(sizeof(Upvalue) == 32);

struct LuaClosure : Object {
  uint8_t upvalue_count;
  Prototype* prototype;

  Upvalue** upvalues() { return reinterpret_cast<Upvalue**>(this + 1); }
};

struct CClosure : Object {
  uint8_t upvalue_count;
  const Builtin* builtin;  // set for library closures such as those of gmatch and coroutine.wrap, else null
  CFunction function;

  Value* upvalues() { return reinterpret_cast<Value*>(this + 1); }
};

Prototype* newPrototype(lua_State* state);
LuaClosure* newLuaClosure(lua_State* state, Prototype* prototype, int upvalue_count);  // upvalues start null
CClosure* newCClosure(lua_State* state, CFunction function, int upvalue_count);        // upvalues start nil
Upvalue* newClosedUpvalue(lua_State* state, bool is_mutable);                          // holds nil

// What CLOSURE does in the frame at `base`.
LuaClosure* instantiate(lua_State* state, Value* base, Prototype* child);
LuaClosure* tryInstantiate(lua_State* state, Value* base, Prototype* child);

// The open upvalue for a stack slot, made if there is none.
Upvalue* tryCaptureSlot(lua_State* state, Value* slot, bool is_mutable);
// Puts a closed upvalue that nothing else has captured the slot with on the open list, moving its value to the slot.
void reopenUpvalue(lua_State* state, Upvalue* upvalue, Value* slot);
// Closes the open upvalues at `level` and above.
void closeUpvalues(lua_State* state, Value* level);

}  // namespace limb::vm
