// One function's blocks, variables, upvalues, labels and gotos while it is being compiled.
#pragma once

#include "vm/parse/expression.h"

namespace limb::vm {

// Numbered as in a binary chunk.
enum class VariableKind : uint8_t { Plain, Const, Close, NamedLiteral };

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
  Scratch<Label> labels;  // the visible ones
  Scratch<Goto> gotos;    // the forward ones that have not met their label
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
  void declare(String* name);
  void setLastKind(VariableKind kind) { stacks_.variables.last().kind = kind; }
  void activate(int count);
  void activateAsLiteral(const Value& literal);
  void startLastRecordHere() { stacks_.records.last().start_pc = code_.pc(); }
  void noteToBeClosed();

  // Form::Absent for a global.
  Expression resolve(String* name);
  int addUpvalue(const UpvalueDescription& description);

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
  const ScopeStacks::Label* findLabel(const String* name) const;
  void addGoto(String* name, int line, JumpList jumps);
  bool landGotos(const String* name, int variable_count);
  void checkLimit(size_t count, int limit, const char* what);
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
