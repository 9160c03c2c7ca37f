// One function's blocks, variables, upvalues, labels and gotos while it is being compiled.
#pragma once

#include <optional>

#include "vm/parse/expression.h"

namespace limb::vm {

// Numbered as in a binary chunk.
enum class VariableKind : uint8_t {
  Plain,
  Const,
  Varargs = kIsLua55 ? 2 : 3,
  Close = kIsLua55 ? 3 : 2,
  // These have no register. A global with no name stands for all names.
  NamedLiteral = 4,
  Global,
  ConstGlobal,
};
constexpr bool isGlobal(VariableKind kind) { return kind >= VariableKind::Global; }

// Shared by nested functions, as AssemblerStacks is.
struct ScopeStacks {
  struct Variable {
    String* name;
    VariableKind kind;
    int register_index;
    size_t record;  // in `records`
    Value literal;
  };
  struct Label {
    String* name;
    int line;
    int pc;
    int variable_count;
    int register_count;
  };
  struct Goto {
    String* name;  // null for a break
    int line;
    JumpList jumps;
    int variable_count;  // in scope, within the blocks that have not ended
    int register_count;
    bool must_close;  // it leaves the scope of a captured or to-be-closed variable
  };

  explicit ScopeStacks(ScratchPool& pool) : variables(pool), records(pool), labels(pool), gotos(pool) {}

  Scratch<Variable> variables;
  Scratch<LocalVariable> records;
  Scratch<Label> labels;          // the visible ones
  Scratch<Goto> gotos;            // those that have not been aimed
  bool declares_globals = false;  // the chunk has, so far
};

struct BlockScope {
  BlockScope* outer;
  size_t first_label;
  size_t first_goto;
  int variable_count;  // outside the block
  int register_count;
  bool is_loop;
  bool must_close;
  bool is_in_closing_scope;  // of a to-be-closed variable
};

class Scopes {
 public:
  Scopes(lua_State* state, Lexer& lexer, Assembler& code, ScopeStacks& stacks, Scopes* parent);

  void enter(BlockScope* block, bool is_loop = false);
  void leave();
  bool allowsTailCall() const { return !block_->is_in_closing_scope; }

  // A declared variable is not visible until it is activated, which gives it the next register.
  void declare(String* name, VariableKind kind = VariableKind::Plain);
  void setLastKind(VariableKind kind) { stacks_.variables.last().kind = kind; }
  String* declaredName(int index) const { return stacks_.variables[first_variable_ + active_count_ + index].name; }
  void activate(int count);
  void activateGlobals(int count);
  void activateAsLiteral(const Value& literal);
  void startLastRecordHere() { stacks_.records.last().start_pc = code_.pc(); }
  void noteToBeClosed();

  // Form::Absent for a global.
  Expression resolve(String* name);
  std::optional<VariableKind> kindOfGlobal(const String* name) const;  // nothing if it has to be declared, and is not
  int addUpvalue(const UpvalueDescription& description);

  bool isInLoop() const;
  void jumpTo(String* name, int line);
  void addBreak(int line, JumpList jumps) { addGoto(nullptr, line, jumps); }
  // A label that only void statements follow is outside the scope of its block's variables.
  void defineLabel(String* name, int line, bool ends_block);

  // Ends the outermost block, and gives the prototype its variables' records.
  void finish();

 private:
  ScopeStacks::Variable* findVariable(const String* name) const;
  int captureUpvalue(String* name, Expression* named_literal);
  void noteCaptured(const ScopeStacks::Variable* variable);
  void endRecords();

  // gotos.cpp
  const ScopeStacks::Label* findLabel(const String* name, size_t first) const;
  void addGoto(String* name, int line, JumpList jumps);
  void checkEntersNoScope(const ScopeStacks::Goto& pending, int variable_count);
  bool landGotos(const String* name, int variable_count);
  void aimAtLabel(const ScopeStacks::Goto& pending, const ScopeStacks::Label& label);
  void aimAtOwnLabels();
  void leaveWithGotos();
  void checkNoGotoIsLeft();

  void checkListSize(size_t size, const char* what);

  lua_State* state_;
  Lexer& lexer_;
  Assembler& code_;
  ScopeStacks& stacks_;
  Scopes* parent_;
  BlockScope* block_ = nullptr;
  BlockScope outermost_{};
  size_t first_variable_;
  size_t first_record_;
  int active_count_ = 0;
};

}  // namespace limb::vm
