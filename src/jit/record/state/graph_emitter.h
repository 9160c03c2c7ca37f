// The lowest of the recorder's layers (see recorder.h). It owns the job that is being recorded, and turns Lua values
// into nodes: constants, tags, boxes, loads, stores and their barriers. It knows nothing of frames or guards.
#pragma once

#include <algorithm>

#include "jit/code/trace_table.h"
#include "jit/record/state/instruction_count.h"
#include "jit/record/state/trace_value.h"
#include "jit/tools/options.h"

namespace limb::jit {

class GraphEmitter {
 private:
  CompileJob& job_;  // first, since the references below are into it

 public:
  // The parts of the JIT that a recording reads, or adds entries to.
  struct Surroundings {
    vm::Global* global;
    const Options& options;
    Statistics& statistics;
    CodeSpace& space;
    TraceTable& traces;
  };

  GraphEmitter(const Surroundings& around, CompileJob& memory)
      : job_(memory),
        global(around.global),
        options(around.options),
        statistics(around.statistics),
        space(around.space),
        traces(around.traces) {}

  vm::Global* const global;
  const Options& options;
  Statistics& statistics;
  CodeSpace& space;
  TraceTable& traces;
  dag::Builder& builder = job_.builder;
  const dag::Graph& graph = job_.graph;

  // ---- The job

  enum class Status : uint8_t { Idle, Recording, Complete, Dropped };
  Status status() const { return status_; }
  const Trace& trace() const { return *job_.trace; }
  void endWith(dag::Op op, std::span<const Ref> operands);  // Jump, Return or Repeat
  void drop(const char* reason);
  const char* dropReason() const { return drop_reason_; }

  Ref reference(const vm::Object* object);  // its address. The trace dies with the object
  void depend(vm::Object* object, vm::String* key);
  bool dependsOn(vm::Object* object, vm::String* key) const;

  // ---- Count hooks

  Ref countdown() { return builder.load(dag::kI32, thread(), offsetof(lua_State, hook_countdown), memory::kCounter); }
  void countOff(Ref count);
  void settleCount();  // before other code runs on this thread, or another thread runs

  // ---- Plain nodes

  Ref i64(int64_t value) { return builder.i64(value); }
  Ref add(Ref left, int64_t right) { return builder.binary(dag::Op::Add, left, i64(right)); }
  Ref compare(dag::Condition condition, Ref left, int64_t right) {
    return builder.compare(condition, left, builder.constant(graph.typeOf(left), right));
  }
  Ref loadUnsigned(dag::Type type, Ref base, int64_t offset, dag::Access access) {
    return builder.convert(dag::Op::ZeroExtend, dag::kI64, builder.load(type, base, offset, access));
  }
  Ref context() { return builder.emit(dag::Op::Context, dag::kI64); }
  Ref thread() { return builder.load(dag::kI64, context(), offsetof(vm::Global, running), memory::kConstant); }
  bool isConstant(Ref ref) const { return graph.isConstant(ref); }
  int64_t constantOf(Ref ref) const { return graph[ref].immediate; }

  // ---- Lua values

  TraceValue constant(const vm::Value& value);
  TraceValue constant(const vm::Object* object) { return constant(vm::Value::ofObject(object)); }
  bool isConstant(const TraceValue& value) const;
  Ref tagOf(const TraceValue& value);
  Ref bitsOf(const TraceValue& value);  // the payload as an i64, boxing it if need be
  Ref hasTag(const TraceValue& value, Tag tag);
  Ref truthOf(const TraceValue& value);
  Ref toFloat(const TraceValue& number);

  // ---- Memory

  TraceValue loadValue(Ref base, int64_t offset, dag::Access access, const vm::Value& seen);  // of unknown type
  void storeValue(Ref base, int64_t offset, const TraceValue& value, dag::Access access);
  void storeInObject(Ref base, int64_t offset, Ref value, dag::Access access);
  Ref holdsNumber(Ref base, int64_t offset, dag::Access access);
  void storeNumber(Ref base, int64_t offset, const TraceValue& value, dag::Access access);  // where that is guarded
  void barrier(Ref owner, Ref address, const TraceValue& value);
  void slotBarrier(Ref table, Ref slots_address, uint32_t slot, const TraceValue& value);

  Ref newBox(const TraceValue& value, dag::Access contents);
  Ref loadBoxed(Ref box, dag::Type type, dag::Access contents);
  void storeBoxed(Ref box, Ref value, dag::Access contents);

  Ref allocate(size_t size);
  Ref allocateObject(size_t size);  // a table or a closure, which counts towards collections even if it is sunk
  Allocation allocation() const { return allocation_; }

  // ---- Calls of C++ functions that neither raise, collect nor run Lua, so that slots may stay in registers

  template <typename Function>
  Ref call(dag::Type result, Function* function, std::initializer_list<Ref> arguments, dag::CallEffects effects = {},
           dag::Flags flags = 0) {
    return builder.call(result, builder.i64(reinterpret_cast<int64_t>(function)), arguments, effects, flags);
  }
  template <typename Function>
  Ref callPure(dag::Type result, Function* function, std::initializer_list<Ref> arguments, dag::AliasSet reads = 0) {
    return call(result, function, arguments, {reads, 0}, dag::kRemovable);
  }
  // For a condition that is rarely true.
  template <typename Function>
  void callIf(Ref condition, Function* function, std::initializer_list<Ref> arguments, dag::CallEffects effects) {
    Ref operands[8] = {condition, builder.i64(reinterpret_cast<int64_t>(function))};
    std::ranges::copy(arguments, operands + 2);
    builder.emitList(dag::Op::CallIf, dag::kVoid, {operands, 2 + arguments.size()},
                     __builtin_bit_cast(int64_t, effects));
  }
  // For a function that can do anything, and so may run the host's code.
  template <typename Function>
  Ref callOut(dag::Type result, Function* function, Ref first, Ref second = kNoRef, Ref third = kNoRef) {
    settleCount();
    const auto given = [first](Ref argument) { return argument != kNoRef ? argument : first; };
    const Ref frame = builder.load(dag::kI64, context(), offsetof(vm::Global, compiled_stack_pointer), memory::kThread);
    return call(result, &isel::callOut,
                {first, given(second), given(third), i64(reinterpret_cast<int64_t>(function)), frame},
                {dag::kAllMemory, dag::kAllMemory});
  }
  // A value as two arguments of such a function.
  Ref bitsArgument(const TraceValue& value);
  Ref tagArgument(const TraceValue& value) { return builder.convert(dag::Op::ZeroExtend, dag::kI64, tagOf(value)); }
  // The address of a Value for passing to and from one.
  Ref scratch(int index);
  Ref toScratch(int index, const TraceValue& value);

 protected:
  CompileJob& job() { return job_; }
  const CompileJob& job() const { return job_; }
  void startJob(Allocation inherited);
  void setStatus(Status status) { status_ = status; }
  InstructionCount& instructionCount() { return instruction_count_; }

  // Counts the changes to whatever a snapshot describes: slots, frames, and the fields of objects that may be sunk.
  // Guards share a snapshot for as long as it stands still.
  uint32_t version() const { return version_; }
  void noteChange() { ++version_; }

  void forgetBoxes() { boxes_.clear(); }  // after a call that may have collected them

 private:
  struct Boxed {
    Ref unboxed;
    uint32_t type_code;
    Ref box;
  };

  Ref box(const TraceValue& value);
  void storeParts(Ref base, int64_t offset, const TraceValue& value, dag::Access access);

  Status status_ = Status::Idle;
  const char* drop_reason_ = nullptr;
  uint32_t version_ = 0;
  Allocation allocation_ = Allocation::Nothing;
  InstructionCount instruction_count_;
  std::vector<Boxed> boxes_;
};

}  // namespace limb::jit
