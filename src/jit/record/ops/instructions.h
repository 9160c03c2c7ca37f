// The recording *rules*, by topic. A rule emits the instruction at Recorder::pc, and gives where the interpreter will
// go next; `{}` is the instruction that follows. One named try… may decline, having emitted nothing but guards.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "jit/record/ends/links.h"
#include "jit/record/library/builtins.h"
#include "jit/record/tables/stored_values.h"
#include "vm/bytecode/loop_layout.h"
#include "vm/object/number.h"
#include "vm/table/shape.h"

namespace limb::jit {

using vm::Bytecode;
using vm::Opcode;

// instructions.cpp
Next recordInstruction(Recorder& recorder);
// Leaves the instruction to the runtime, with everything in the stack.
Next recordSlowly(Recorder& recorder);
// The same when its metamethod is known to be a C function, which the runtime then need not look for.
Next recordByCFunction(Recorder& recorder, const TraceValue& handler, std::initializer_list<TraceValue> arguments);
// Writes the frames out and tells the thread where it is, before a call that can run Lua, collect or raise.
void publishState(Recorder& recorder);
// Finishes an instruction by writing its register.
inline Next giveResult(Recorder& recorder, int register_index, const TraceValue& value) {
  recorder.write(recorder.slotOf(register_index), value);
  return {};
}
TraceValue constantOperand(Recorder& recorder, int index);
TraceValue registerOrConstant(Recorder& recorder, Bytecode code);  // RK[C]

// arithmetic.cpp
Next recordArithmetic(Recorder& recorder, Bytecode code);
Next recordLength(Recorder& recorder, Bytecode code);
Next recordConcatenation(Recorder& recorder, Bytecode code);
// Nothing when an operand is not a number, or the operation would raise.
std::optional<TraceValue> numberArithmetic(Recorder& recorder, vm::Arithmetic operation, const TraceValue& left,
                                           const TraceValue& right);
Ref exactInteger(Recorder& recorder, const TraceValue& number);  // kNoRef unless the typed operand has such a value
Ref truncateInRange(Recorder& recorder, Ref number);             // a float, guarded to fit an integer

// invariant_locals.cpp. Before an instruction reads a register, perhaps makes it a constant.
void guessInvariant(Recorder& recorder, int index, bool is_divisor);

// branches.cpp
Next recordComparison(Recorder& recorder, Bytecode code);
Next recordTest(Recorder& recorder, Bytecode code);
Next recordTestSet(Recorder& recorder, Bytecode code);
Next branchOn(Recorder& recorder, Ref condition, bool holds);  // ends the test at `pc`
Ref numberLess(Recorder& recorder, const TraceValue& left, const TraceValue& right, bool or_equal);
Ref rawEquality(Recorder& recorder, const TraceValue& left, const TraceValue& right);

// loops.cpp
// Whether the hidden registers of the function's loops, and its variables to be closed, are as its code left them.
bool trustsControls(Recorder& recorder);
Next recordForPrep(Recorder& recorder, Bytecode code);
Next recordForLoop(Recorder& recorder, Bytecode code);
Next recordIteratorPrep(Recorder& recorder, Bytecode code);
Next recordIteratorCall(Recorder& recorder, Bytecode code);
Next recordIteratorLoop(Recorder& recorder, Bytecode code);

// traversal.cpp
bool tryTraverse(Recorder& recorder, int slot, int wanted);  // a step of a generic `for` over `next`

// table_reads.cpp
Next recordIndex(Recorder& recorder, Bytecode code);
vm::Shape* guardShape(Recorder& recorder, const TraceValue& table);
bool isShapeKnown(Recorder& recorder, const TraceValue& table);
bool isPolymorphic(Recorder& recorder,
                   const TraceValue& value);  // a guard on its shape or metatable would keep failing
Ref shapeOf(Recorder& recorder, const TraceValue& table);
Ref slotsOf(Recorder& recorder, const TraceValue& table);  // or its dictionary
ValuePlace placeOfSlot(Recorder& recorder, const TraceValue& table, int slot);
Ref isDictionary(Recorder& recorder, const TraceValue& table);
// Whether this is `t[0]` in the first pass of a loop from 0, whose later keys will be in the array part.
bool isAboutToBeInside(Recorder& recorder, const TraceValue& table, const TraceValue& key);
std::optional<TraceValue> asIndexKey(Recorder& recorder, const TraceValue& key);  // an integer, or a float that is one
bool watch(Recorder& recorder, vm::Table* table, vm::String* key);                // depends on the field, if it can
TraceValue readField(Recorder& recorder, const TraceValue& table, vm::String* name);     // raw
TraceValue rawRead(Recorder& recorder, const TraceValue& table, const TraceValue& key);  // perhaps of unknown type
TraceValue loadElement(Recorder& recorder, const TraceValue& table, Ref index, const vm::Value& seen);
Ref lengthOf(Recorder& recorder, Ref table);
Ref capacityOf(Recorder& recorder, Ref table);
bool isLengthTheBorder(Recorder& recorder, const TraceValue& table);         // surely so; it guards its answer
Ref borderOf(Recorder& recorder, const TraceValue& table);                   // what `#` gives
Ref elementAddress(Recorder& recorder, const TraceValue& table, Ref index);  // guards on the kind seen

// dictionaries.cpp
// The address of a key's entry, or of entry number 0. kNoRef unless the table is a dictionary and the key suits.
Ref findEntry(Recorder& recorder, const TraceValue& table, const TraceValue& key);
bool followPresence(Recorder& recorder, const TraceValue& table, const TraceValue& key,
                    Ref entry);  // whether it has one

// metatables.cpp. Each guards what it gives, for a typed value.
TraceValue metatableOf(Recorder& recorder, const TraceValue& value);                      // a table, or nil
TraceValue metafield(Recorder& recorder, const TraceValue& metatable, vm::String* name);  // typed; nil for no metatable
TraceValue metamethodIn(Recorder& recorder, const TraceValue& metatable, vm::Metamethod event);
TraceValue metamethodOf(Recorder& recorder, const TraceValue& value, vm::Metamethod event);
TraceValue accessMetamethodOf(Recorder& recorder, const TraceValue& object, const TraceValue& key,
                              vm::Metamethod event);
bool hasNoMetamethod(Recorder& recorder, const TraceValue& object, vm::Metamethod event);  // guards only when true
Next applyMetamethod(Recorder& recorder, vm::Metamethod event, const TraceValue& left, const TraceValue& right);
bool trySetMetatable(Recorder& recorder, const TraceValue& table, const TraceValue& metatable);

// table_writes.cpp
Next recordNewIndex(Recorder& recorder, Bytecode code);
void storeShape(Recorder& recorder, Ref table, vm::Shape* shape);

// array_writes.cpp
Next recordNewTable(Recorder& recorder, Bytecode code);
Next recordSetList(Recorder& recorder, Bytecode code);
// These emit no effect when they give false.
bool storeInArray(Recorder& recorder, const TraceValue& table, const TraceValue& key, const TraceValue& value);
bool tryAppend(Recorder& recorder, const TraceValue& table, const TraceValue& value);
bool tryRemoveLast(Recorder& recorder, const TraceValue& table);

// upvalues.cpp
TraceValue readUpvalue(Recorder& recorder, int index);
Next recordSetUpvalue(Recorder& recorder, Bytecode code);
Next recordClosure(Recorder& recorder, Bytecode code);
void closeUpvalues(Recorder& recorder, int first_register);

// closing.cpp
constexpr bool mayCloseSeveral(Opcode opcode) { return opcode == Opcode::Close || opcode == Opcode::Return; }
Next recordToBeClosed(Recorder& recorder, Bytecode code);
Next recordClose(Recorder& recorder, Bytecode code);
bool hasNothingToClose(Recorder& recorder, int first_register);  // guards that no __close is due
std::optional<Next> tryCloseLast(Recorder& recorder,
                                 int first_register);  // calls one. Its instruction then starts again

// calls.cpp
Next recordCall(Recorder& recorder, Bytecode code);
Next recordCallAt(Recorder& recorder, int function_slot, int argument_count, int wanted);  // or kUnknownCount
// Calls a handler for the instruction at `pc`, and finishes the instruction with its result.
Next callMetamethod(Recorder& recorder, const TraceValue& handler, std::initializer_list<TraceValue> arguments);
Next enterMetamethod(Recorder& recorder, TraceValue callee, std::initializer_list<TraceValue> arguments,
                     const std::function<void()>& after_guards);  // the same for a Lua function
void recordPrologue(Recorder& recorder);                          // of a frame in Phase::Called
void checkStack(Recorder& recorder, int top);
void countCCalls(Recorder& recorder, int change);
// Makes the count of the open list a constant, unless it varies too much here.
bool pinOpenCount(Recorder& recorder);
Next recordTransfer(Recorder& recorder);  // leaves a call or return to the runtime, and ends the trace

// coroutines.cpp
bool trySwitchThreads(Recorder& recorder, const vm::Builtin* builtin, const TraceValue& callee, int slot,
                      int argument_count);

// builtins.cpp. Both give false when the function has to be called in full.
bool recordByRule(BuiltinCall& call);
bool recordFastCall(BuiltinCall& call, int result_slot);  // places the results too
bool callByRule(Recorder& recorder, const TraceValue& handler, std::initializer_list<TraceValue> arguments,
                TraceValue& result);
const vm::Builtin* pinBuiltin(Recorder& recorder, TraceValue& callee);  // null for any other C function

// string_rules.cpp
Ref stringLength(Recorder& recorder, const TraceValue& text);
TraceValue stringOperand(Recorder& recorder, Ref text);  // short or long

// returns.cpp
// Leaves the first result in registers and stores the rest from `base` up, as the Params of a Return.
std::array<Ref, 4> passResults(Recorder& recorder, Ref base, std::span<const TraceValue> results);
TraceValue nilUnless(Recorder& recorder, Ref exists, const TraceValue& value);
Next recordReturn(Recorder& recorder, Bytecode code);
void placeResults(Recorder& recorder, int slot, std::span<const TraceValue> results, int wanted);
Next finishMetamethod(Recorder& recorder, const TraceValue& result);
Next receiveResults(Recorder& recorder, int slot);  // starts a trace in Phase::Returned
int wantedResults(Bytecode call);

// varargs.cpp
Next recordVarargPrep(Recorder& recorder, Bytecode code);
Next recordGetVararg(Recorder& recorder, Bytecode code);
Next recordVarargOfTable(Recorder& recorder, Bytecode code);
Next recordVararg(Recorder& recorder, Bytecode code);
Ref calledBase(Recorder& recorder);  // the base that the last frame had before VARARGPREP

}  // namespace limb::jit
