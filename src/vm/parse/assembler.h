// One function's instructions, lines, jumps, registers and constants while it is being compiled.
//
// A nested function ends before its parent goes on, so all functions share one stack for each kind of list, and a
// prototype gets its blocks at their exact size when it is finished.
#pragma once

#include "vm/bytecode/opcodes.h"
#include "vm/parse/lexer.h"

namespace limb::vm {

constexpr int kNoJump = -1;
constexpr int kNoRegister = Bytecode::kMaxOperand;

// JMPs that will all get one target. Until then, each holds the place of the next in its operand.
struct JumpList {
  int first = kNoJump;
  int last = kNoJump;

  bool isEmpty() const { return first == kNoJump; }
};

struct AssemblerStacks {
  struct Emitted {
    Bytecode code;
    int line;
    bool has_absolute_line;
  };

  explicit AssemblerStacks(ScratchPool& pool) : code(pool), constants(pool), outer_indices(pool), children(pool) {}

  Scratch<Emitted> code;
  Scratch<Value> constants;
  Scratch<int> outer_indices;  // for Lua 5.5: what each constant's index was in the function around
  Scratch<Prototype*> children;
};

class Assembler {
 public:
  Assembler(lua_State* state, Lexer& lexer, Symbols& symbols, AssemblerStacks& stacks, int first_line);

  Prototype* prototype() const { return prototype_; }

  // Instructions. They take the line of the last token consumed.
  int pc() const { return static_cast<int>(stacks_.code.size() - first_instruction_); }
  Bytecode& at(int pc) const { return stacks_.code[first_instruction_ + pc].code; }
  int emit(Bytecode code);
  int emit(Opcode opcode, int a, int b = 0, int c = 0, bool k = false) {
    return emit(Bytecode::make(opcode, a, b, c, k));
  }
  void setLastLine(int line);
  void replaceLast(Bytecode code);
  // The last instruction, if it has this opcode and nothing jumps to the place after it.
  Bytecode* mergeableLast(Opcode opcode) const;
  void emitNils(int first, int count);
  void emitLoad(int target, const Value& constant);
  void emitLoadListed(int target, int index);

  // Jumps
  int label();  // the next pc, noted as a target
  JumpList jump();
  void join(JumpList* list, JumpList other);
  Bytecode& controlOf(int jump) const;  // the test before a JMP, or else the JMP
  void aim(JumpList list, int target) { aim(list, target, kNoRegister, target); }
  void aimHere(JumpList list) { aim(list, label()); }
  // A TESTSET can deliver the value that it tests: it goes to `value_target` with the value in `value_register`.
  void aim(JumpList list, int value_target, int value_register, int other_target);
  bool allDeliverValues(JumpList list) const;
  void dropValues(JumpList list);
  void setLoopDistance(int pc, int distance);

  // Registers are a stack, with the local variables at the bottom.
  int free_register = 0;
  int variable_registers = 0;
  void requireRegisters(int count);
  int reserve(int count = 1);  // gives the first
  void release(int register_index) { free_register -= static_cast<int>(register_index >= variable_registers); }

  int addConstant(const Value& constant);
  const Value& constant(int index) const { return stacks_.constants[first_constant_ + index]; }
  int addChild(Prototype* child);

  void checkLimit(size_t count, int limit, const char* what);

  bool closes_on_return = false;  // some variable is captured or to be closed

  // Fills in the prototype and pops the stacks.
  void finish();

 private:
  int nextInList(int jump) const { return at(jump).ax() - 1; }
  int lineBefore(int pc) const;
  void setTarget(int jump, int target);
  bool deliver(int jump, int value_register);
  void completeReturn(Bytecode& code) const;
  void completeVarargs(Bytecode& code) const;
  void restoreOuterIndices();
  void shortenJump(int pc);
  void storeLines();

  lua_State* state_;
  Lexer& lexer_;
  Symbols& symbols_;
  AssemblerStacks& stacks_;
  Prototype* prototype_;
  size_t first_instruction_;
  size_t first_constant_;
  size_t first_child_;
  int last_label_ = 0;
  int line_run_ = 0;  // instructions since the last absolute line, that one included
};

// Moves the top of a stack, from `first` up, into an empty block.
template <typename Element>
void popInto(lua_State* state, Scratch<Element>& stack, size_t first, Block<Element>* block) {
  allocateBlock(state, block, stack.size() - first);
  for (int index = 0; index < block->size; ++index) (*block)[index] = stack[first + index];
  stack.resize(first);
}

}  // namespace limb::vm
