// Compiles Lua source in one pass, by recursive descent. The result is what `luac` 5.4.8 or 5.5.0 makes of the same
// text: the same instructions, constants, debug information, limits and error messages.
#pragma once

#include "vm/parse/scopes.h"

namespace limb::vm {

class Parser {
 public:
  Parser(lua_State* state, Input& input, Symbols& symbols, ScratchPool& pool)
      : state_(state),
        symbols_(symbols),
        lexer_(state, input, symbols, pool),
        code_stacks_(pool),
        scope_stacks_(pool) {}

  Prototype* parseChunk(const char* name);

 private:
  struct Function {
    Function(Parser& parser, int first_line);

    Function* parent;
    Assembler code;
    Scopes scopes;
  };
  struct Constructor;
  struct Target;

  Assembler& code() const { return function_->code; }
  Scopes& scopes() const { return function_->scopes; }

  // Tokens, and functions: parser.cpp
  Token token() const { return lexer_.token(); }
  bool accept(Token wanted);
  void expect(Token wanted);
  void expectClosing(Token closing, Token opening, int opening_line);
  String* expectName();
  [[noreturn]] void failExpecting(Token wanted);
  Expression functionBody(int line, bool is_method);
  void parameters(bool is_method);
  void startVarargs();
  void declareVarargParameter();
  void finishFunction();

  // parser_expressions.cpp
  Expression expression(int min_priority = 0);
  int expressionList(Expression* last);
  Expression simpleExpression();
  Expression primaryExpression();
  Expression suffixedExpression();
  Expression variable(String* name);
  void selectField(Expression& table);
  Expression bracketedKey();
  void callArguments(Expression& callee);
  Expression constructor();
  void keyedField(Constructor& table);
  void placeItem(Constructor& table, bool is_last);

  // parser_globals.cpp
  Expression fieldOfEnvironment(String* name);
  Expression globalVariable(String* name);
  bool isAtGlobalStatement();
  VariableKind globalAttribute(VariableKind otherwise);
  void initializeGlobal(String* name, const Expression& variable, int line);
  void initializeGlobals(int next, int count, int line);
  void globalFunction(int line);
  void globalStatement(int line);

  // parser_statements.cpp
  bool isAtBlockEnd() const;
  void statements();
  void block();
  void statement();
  void doStatement(int line);
  void ifStatement(int line);
  void conditionalBlock(JumpList* exits);
  JumpList condition();
  void whileStatement(int line);
  void repeatStatement(int line);
  void forStatement(int line);
  void declareLoopState(int count);
  void numericFor(String* name, int line);
  void genericFor(String* first_name);
  int loopBody(Opcode preparation, int base, int variable_count);
  void closeLoop(Opcode opcode, int preparation, int line);
  void functionStatement(int line);
  void localFunction();
  void localStatement();
  VariableKind attribute(VariableKind otherwise);
  void breakStatement(int line);
  void labelStatement(int line);
  void gotoStatement();
  void returnStatement();
  void expressionStatement();
  void assignment(Target& target, int target_count);
  void protectEarlierTargets(Target* earlier, const Expression& variable);
  void checkWritable(Expression& variable);
  void adjustValues(int wanted, int given, Expression& last);
  void emitReturn(int first, int count);

  lua_State* state_;
  Symbols& symbols_;
  Lexer lexer_;
  AssemblerStacks code_stacks_;
  ScopeStacks scope_stacks_;
  Function* function_ = nullptr;
  String* environment_name_ = nullptr;
};

}  // namespace limb::vm
