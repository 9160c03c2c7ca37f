// The recording of each instruction, by topic. Each function emits the instruction at Recorder::pc.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "jit/record/library/builtins.h"
#include "vm/object/number.h"
#include "vm/table/shape.h"

namespace limb::jit {

using vm::Bytecode;
using vm::Opcode;

// An open list is held in registers up to this length.
constexpr int kMostOpenValues = 40;

// instructions.cpp
void recordInstruction(Recorder& recorder);
// Leaves the instruction to the runtime, with everything in the stack.
void recordSlowly(Recorder& recorder);
// Writes the frames out and tells the thread where it is, before a call that can run Lua, collect or raise.
void publishState(Recorder& recorder);
Operand constantOperand(Recorder& recorder, int index);
Operand registerOrConstant(Recorder& recorder, Bytecode code);  // RK[C]

// arithmetic.cpp
void recordArithmetic(Recorder& recorder, Bytecode code);
void recordLength(Recorder& recorder, Bytecode code);
void recordConcatenation(Recorder& recorder, Bytecode code);
// Nothing when an operand is not a number, or the operation would raise.
std::optional<Operand> numberArithmetic(Recorder& recorder, vm::Arithmetic operation, const Operand& left,
                                        const Operand& right);
Ref exactInteger(Recorder& recorder, const Operand& number);  // kNoRef unless the typed operand has such a value

// steady.cpp. Before an instruction reads a register, perhaps makes it a constant.
void guessSteadyValue(Recorder& recorder, int index, bool is_divisor);

// branches.cpp
void recordComparison(Recorder& recorder, Bytecode code);
void recordTest(Recorder& recorder, Bytecode code);
void recordTestSet(Recorder& recorder, Bytecode code);
void branchOn(Recorder& recorder, Ref condition, bool holds);  // ends the test at `pc`
Ref numberLess(Recorder& recorder, const Operand& left, const Operand& right, bool or_equal);
Ref rawEquality(Recorder& recorder, const Operand& left, const Operand& right);

// loops.cpp
void recordForPrep(Recorder& recorder, Bytecode code);
void recordForLoop(Recorder& recorder, Bytecode code);
void recordIteratorPrep(Recorder& recorder, Bytecode code);
void recordIteratorCall(Recorder& recorder, Bytecode code);
void recordIteratorLoop(Recorder& recorder, Bytecode code);

// traversal.cpp
bool tryTraverse(Recorder& recorder, int slot, int wanted);  // a step of a generic `for` over `next`

// table_reads.cpp
void recordIndex(Recorder& recorder, Bytecode code);
vm::Shape* guardShape(Recorder& recorder, const Operand& table);
bool isShapeKnown(Recorder& recorder, const Operand& table);
bool isPolymorphic(Recorder& recorder, const Operand& value);  // a guard on its shape or metatable would keep failing
Ref shapeOf(Recorder& recorder, const Operand& table);
Ref slotsOf(Recorder& recorder, const Operand& table);  // or its dictionary
Ref isDictionary(Recorder& recorder, const Operand& table);
// Whether the key is 0 only because a loop over an array that starts there has just begun.
bool isAboutToBeInside(Recorder& recorder, const Operand& table, const Operand& key);
std::optional<Operand> asIndexKey(Recorder& recorder, const Operand& key);      // an integer, or a float that is one
bool watch(Recorder& recorder, vm::Table* table, vm::String* key);              // depends on the field, if it can
Operand readField(Recorder& recorder, const Operand& table, vm::String* name);  // raw
Operand rawRead(Recorder& recorder, const Operand& table, const Operand& key);  // perhaps of unknown type
Operand loadElement(Recorder& recorder, const Operand& table, Ref index, const vm::Value& seen);
Ref lengthOf(Recorder& recorder, Ref table);
Ref capacityOf(Recorder& recorder, Ref table);
bool isLengthTheBorder(Recorder& recorder, const Operand& table);         // surely so; it guards its answer
Ref borderOf(Recorder& recorder, const Operand& table);                   // what `#` gives
Ref elementAddress(Recorder& recorder, const Operand& table, Ref index);  // guards on the kind seen

// dictionaries.cpp
// The address of a key's entry, or of entry number 0. kNoRef unless the table is a dictionary and the key suits.
Ref findEntry(Recorder& recorder, const Operand& table, const Operand& key);
bool followPresence(Recorder& recorder, const Operand& table, const Operand& key, Ref entry);  // whether it has one

// metatables.cpp. Each guards what it gives, for a typed value.
Operand metatableOf(Recorder& recorder, const Operand& value);                      // a table, or nil
Operand metafield(Recorder& recorder, const Operand& metatable, vm::String* name);  // typed; nil for no metatable
Operand metamethodIn(Recorder& recorder, const Operand& metatable, vm::Metamethod event);
Operand metamethodOf(Recorder& recorder, const Operand& value, vm::Metamethod event);
bool hasNoMetamethod(Recorder& recorder, const Operand& object, vm::Metamethod event);  // guards only when true
void applyMetamethod(Recorder& recorder, vm::Metamethod event, const Operand& left, const Operand& right);
bool trySetMetatable(Recorder& recorder, const Operand& table, const Operand& metatable);

// table_writes.cpp
void recordNewIndex(Recorder& recorder, Bytecode code);
void storeShape(Recorder& recorder, Ref table, vm::Shape* shape);

// array_writes.cpp
void recordNewTable(Recorder& recorder, Bytecode code);
void recordSetList(Recorder& recorder, Bytecode code);
// These emit no effect when they give false.
bool storeInArray(Recorder& recorder, const Operand& table, const Operand& key, const Operand& value);
bool tryAppend(Recorder& recorder, const Operand& table, const Operand& value);
bool tryRemoveLast(Recorder& recorder, const Operand& table);

// upvalues.cpp
Operand readUpvalue(Recorder& recorder, int index);
void recordSetUpvalue(Recorder& recorder, Bytecode code);
void recordClosure(Recorder& recorder, Bytecode code);
void closeUpvalues(Recorder& recorder, int first_register);

// closing.cpp
constexpr bool mayCloseSeveral(Opcode opcode) { return opcode == Opcode::Close || opcode == Opcode::Return; }
void recordToBeClosed(Recorder& recorder, Bytecode code);
void recordClose(Recorder& recorder, Bytecode code);
bool hasNothingToClose(Recorder& recorder, int first_register);  // guards that no __close is due
bool tryCloseLast(Recorder& recorder, int first_register);       // calls one. Its instruction then starts again

// calls.cpp
void recordCall(Recorder& recorder, Bytecode code);
void recordCallAt(Recorder& recorder, int function_slot, int argument_count, int wanted);  // or kUnknownCount
// Calls a handler for the instruction at `pc`, and finishes the instruction with its result.
void callMetamethod(Recorder& recorder, const Operand& handler, std::initializer_list<Operand> arguments);
void enterMetamethod(Recorder& recorder, Operand callee, std::initializer_list<Operand> arguments,
                     const std::function<void()>& after_guards);  // the same for a Lua function
void recordPrologue(Recorder& recorder);                          // of a frame in Phase::Called
void checkStack(Recorder& recorder, int top);
void countCCalls(Recorder& recorder, int change);
// Makes the count of the open list a constant, unless it varies too much here.
bool pinOpenCount(Recorder& recorder);
void recordTransfer(Recorder& recorder);  // leaves a call or return to the runtime, and ends the trace

// coroutines.cpp
bool trySwitchThreads(Recorder& recorder, const vm::Builtin* builtin, const Operand& callee, int slot,
                      int argument_count);

// builtins.cpp. Both give false when the function has to be called in full.
bool recordByRule(BuiltinCall& call);
bool recordFastCall(BuiltinCall& call, int result_slot);  // places the results too
bool callByRule(Recorder& recorder, const Operand& handler, std::initializer_list<Operand> arguments, Operand& result);
const vm::Builtin* pinBuiltin(Recorder& recorder, Operand& callee);  // null for any other C function

// string_rules.cpp
Ref stringLength(Recorder& recorder, const Operand& text);
Operand stringOperand(Recorder& recorder, Ref text);  // short or long

// returns.cpp
// Leaves the first result in registers and stores the rest from `base` up, as the Params of a Return.
std::array<Ref, 4> passResults(Recorder& recorder, Ref base, std::span<const Operand> results);
Operand nilUnless(Recorder& recorder, Ref exists, const Operand& value);
void recordReturn(Recorder& recorder, Bytecode code);
void placeResults(Recorder& recorder, int slot, std::span<const Operand> results, int wanted);
void finishMetamethod(Recorder& recorder, const Operand& result);
void receiveResults(Recorder& recorder, int slot);  // starts a trace in Phase::Returned
int wantedResults(Bytecode call);

// varargs.cpp
void recordVarargPrep(Recorder& recorder, Bytecode code);
void recordVararg(Recorder& recorder, Bytecode code);
Ref calledBase(Recorder& recorder);  // the base that the last frame had before VARARGPREP

// boundaries.cpp
bool endsHere(Recorder& recorder);  // links to another trace, if this is the place for it

// links.cpp
void openLoop(Recorder& recorder);  // at the start of an entry's trace
void poll(Recorder& recorder);
void countWork(Recorder& recorder);  // for --max-work
// Ends the trace by calling `target` for the last frame, which is in Phase::Called.
void callThroughEntry(Recorder& recorder, Ref target, Ref argument_count);
void endWithJump(Recorder& recorder, Ref target, std::initializer_list<Ref> arguments);

}  // namespace limb::jit
