// The C++ functions that templates call for their less common cases. None raises, collects or runs Lua. Where that
// would be needed they give false, null or kDeclinedTag, having changed nothing, and the runtime does the instruction.
#pragma once

#include "jit/runtime/helpers.h"
#include "vm/cache/instruction.h"
#include "vm/object/number.h"

namespace limb::jit::baseline {

// Without a state it takes only numbers, whose order may have been changed.
using Calculation = ValueInRegisters(const vm::Value* left, const vm::Value* right, vm::Global* global);
Calculation* arithmeticFor(vm::Arithmetic operation);
ValueInRegisters lengthOf(const vm::Value* object);
ValueInRegisters concatenate(const vm::Value* values, int count, vm::Global* global);

// These and startLoop give 1 for true and 0 for false, and decline with -1.
using Comparison = int(const vm::Value* left, const vm::Value* right);
Comparison isEqual, isLess, isLessOrEqual;

int startLoop(vm::Value* loop);  // whether it runs
bool startIterating(vm::Value* loop);
bool iterate(vm::Value* loop, const vm::Global* global);

ValueInRegisters makeTable(vm::TableSite* site, vm::Global* global);  // never declines
ValueInRegisters getIndexed(const vm::Table* table, const vm::Value* key, const vm::Global* global);
bool setIndexed(vm::Table* table, const vm::Value* key, const vm::Value* value, vm::Global* global);
ValueInRegisters readShared(const vm::Value* place);
void noteStore(vm::Object* owner, const vm::Value* place, vm::Global* global);

ValueInRegisters makeClosure(vm::Value* base, vm::Prototype* child, vm::Global* global);
bool closeFrom(vm::Value* level, vm::Global* global);
vm::Value* moveFrameAboveVarargs(vm::Value* base, vm::Global* global);  // gives the new base
bool copyVarargs(vm::Value* base, const vm::Instruction* instruction, vm::Global* global);
ValueInRegisters readVararg(const vm::Value* base, const vm::Value* key);

// Puts the results in place, and gives the first too. A count of -1 stands for an open list.
ValueInRegisters callFastForm(vm::Value* function, int argument_count, int wanted, vm::Global* global);

}  // namespace limb::jit::baseline
