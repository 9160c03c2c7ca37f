// The state of a trace while it is recorded: its frames and slots as DAG values, and the guards that keep them true.
//
// The interpreter calls in before each instruction, so the real stack shows what every slot holds. An instruction emits
// its guards first and changes slots and memory after, since a guard's exit runs that instruction again.
//
// Slots are written to the stack only when something else could look: at a link, or at a call that can run Lua, collect
// or raise. Until then snapshots say where the values are.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>

#include "dag/ir/builder.h"
#include "jit/code/trace.h"
#include "jit/record/numeric/invariant_loads.h"
#include "jit/record/state/trace_value.h"
#include "vm/cache/instruction.h"
#include "vm/object/state.h"

namespace limb::jit {

class Engine;

struct Slot {
  Operand value;
  Ref cell = kNoRef;         // an upvalue made in this trace, which holds the variable until it is closed or reopened
  bool is_typed = false;     // `value.type` holds, even if nothing is loaded
  bool is_loaded = false;    // `value` is complete
  bool is_dirty = false;     // the stack does not hold the value
  bool is_shadowed = false;  // the slot's shadow holds it
  bool is_pristine = false;  // it is as it was when the trace was entered
  bool has_stored_tag = false;
  Tag stored_tag = Tag::Nil;
};

// Values whose number only the next instruction cares about: all of a call's results, or of `...`.
struct OpenList {
  int first = -1;
  Ref count = kNoRef;  // unless it is constant, slots above the first are in the stack

  bool exists() const { return first >= 0; }
};

class Recorder {
 public:
  explicit Recorder(Engine& owner);

  // Starting and stepping (recorder.cpp). The thread is at the position to start from.
  void startAtEntry(lua_State* thread, Entry& start);  // for Phase::Returned, just past it
  void startAtExit(lua_State* thread, Trace& parent, uint32_t exit_index);
  enum class Status : uint8_t { Idle, Recording, Complete, Dropped };
  Status step(lua_State* thread);
  void cut();  // ends the trace where it is, without looking at the thread
  void drop(const char* reason);
  const Entry* recordedEntry() const { return status == Status::Idle ? nullptr : trace->entry; }

  // Slots (slots.cpp).
  InlineFrame& frame() { return frames.back(); }
  int slotOf(int register_index) { return frame().base + register_index; }
  const vm::Value& observed(int slot) const { return state->stack[origin + slot]; }
  Operand read(int slot);  // with no guard, so perhaps of unknown type
  Operand readTyped(int slot);
  void write(int slot, const Operand& value);
  void assign(int slot, const Operand& value);  // to a slot that no upvalue points to
  void forgetFrom(int slot);                    // these slots are dead
  void forgetStack(int slot);                   // something else has written the stack from here up
  bool isShared(int slot);
  Slot& touch(int slot);
  void forgetRegisters();  // after a call that may have run anything
  int64_t offsetOf(int slot) const { return (slot - anchor_slot) * int64_t{sizeof(vm::Value)}; }
  Ref addressOf(int slot) { return add(anchor, offsetOf(slot)); }
  void flushSlot(int slot);
  void flushFrames();
  void flush();  // leaves everything live in the stack
  void storeShadow(int slot, const Operand& value);

  // Guards (guards.cpp).
  void guard(Ref condition, ExitKind kind);               // its exit runs this instruction again
  void guardBranch(Ref condition, int other_pc);          // its exit goes on at `other_pc`
  bool follow(Ref condition, bool holds, ExitKind kind);  // guards that the condition is as seen, and gives `holds`
  // For a condition that holds now and is not needed. If it keeps failing, the trace is recorded again without it.
  void guess(Ref condition);
  void guardBounds(Ref inside);  // `index <u length`. In a counted loop it guesses that the last pass is inside too
  Ref snapshot();
  void forgetSnapshot() { snapshot_ = kNoRef; }
  Operand typed(const Operand& value);  // guards that it has the type seen
  // Guards that it is the very value seen, and gives that constant.
  Operand identify(const Operand& value, ExitKind kind = ExitKind::Identity);
  Operand settle(const Operand& loaded);  // types a value from memory, unless that has proved unstable here
  // Whether guards of this kind have failed here so often that the general way is better.
  bool isWidened(ExitKind kind) const;

  // Values (values.cpp).
  Operand constant(const vm::Value& value);
  Operand constant(const vm::Object* object) { return constant(vm::Value::ofObject(object)); }
  Ref reference(const vm::Object* object);  // its address
  bool isConstant(const Operand& value) const;
  bool isConstant(Ref ref) const { return graph.isConstant(ref); }
  int64_t constantOf(Ref ref) const { return graph[ref].immediate; }
  Ref tagOf(const Operand& value);
  Ref bitsOf(const Operand& value);  // the payload as an i64, boxing it if need be
  // The two as the arguments of a helper.
  Ref bitsArgument(const Operand& value);
  Ref tagArgument(const Operand& value) { return builder.convert(dag::Op::ZeroExtend, dag::kI64, tagOf(value)); }
  Ref hasTag(const Operand& value, Tag tag);
  Ref truthOf(const Operand& value);
  Ref toFloat(const Operand& number);
  Operand unbox(const Operand& value);  // guards on the type code seen, and gives it with `unboxed` set
  Operand loadValue(Ref base, int64_t offset, dag::Access access, const vm::Value& seen);  // of unknown type
  Operand loadSettled(Ref base, int64_t offset, dag::Access access, const vm::Value& seen);
  void storeValue(Ref base, int64_t offset, const Operand& value, dag::Access access);
  Ref holdsNumber(Ref base, int64_t offset, dag::Access access);
  void storeNumber(Ref base, int64_t offset, const Operand& value, dag::Access access);  // where that is guarded
  void barrier(Ref owner, Ref address, const Operand& value);
  void slotBarrier(Ref table, Ref slots_address, uint32_t slot, const Operand& value);
  Ref allocate(size_t size);
  void depend(vm::Object* object, vm::String* key);

  // Calls of C++ functions that neither raise, collect nor run Lua, so that slots may stay in registers.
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
  Ref scratch(int index);  // the address of a Value for passing to and from such a function
  Ref toScratch(int index, const Operand& value);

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

  // The instruction being recorded.
  vm::Prototype* prototype() { return frame().prototype; }
  const Flow& flow() const { return profile->flow; }
  vm::Instruction* instruction() { return prototype()->instructions + pc; }
  void enterFrame(int first_pc);  // the last frame has changed

  Engine& engine;
  dag::Graph graph;
  dag::Builder builder{graph};
  Status status = Status::Idle;
  const char* drop_reason = nullptr;
  lua_State* state = nullptr;
  vm::Global* global = nullptr;

  // What the trace is, and what it needs.
  std::unique_ptr<Trace> trace;
  isel::Inheritance inheritance;
  std::vector<Fact> required;
  std::vector<Dependency> dependencies;
  std::string listing;

  std::vector<InlineFrame> frames;
  std::vector<Slot> slots;
  int top = 0;  // slots from here up are empty
  OpenList open;
  Profile* profile = nullptr;  // of the last frame
  int pc = 0;
  int next_pc = 0;  // where the interpreter will call in next; an instruction that does not fall through sets it
  // Instructions that were recorded ahead, and that the interpreter may pass on its way to `next_pc`.
  int skipped_from = 0;
  int skipped_end = 0;
  Sequel sequel = Sequel::Retry;  // of the snapshots made from here on
  bool is_at_join = false;        // an inlined function with several paths has returned
  bool has_full_call = false;
  uint32_t disturbances = 0;
  int checked_top = 0;
  ptrdiff_t origin = 0;  // the place of slot 0 in the thread's stack
  Ref anchor = kNoRef;
  int anchor_slot = 1;

  struct CarriedSlot {
    int slot;
    Slot at_header;
    bool is_copy;  // the visible variable of a numeric loop, which equals its index
  };
  const Loop* own_loop = nullptr;  // at whose head the trace starts
  int own_base = 0;                // of that loop's frame
  std::vector<CarriedSlot> carried;
  InvariantLoads invariant_loads;
  std::vector<Fact> provided;  // may move to `required` in place of a guard
  int steps = 0;
  int unrolled = 0;
  int prepared_at = 0;  // the value of `steps` just after a numeric loop was last entered
  bool has_allocated = false;
  bool is_in_counted_loop = false;
  bool may_require = false;

 private:
  void reset(lua_State* thread);
  void restoreRecord(const SlotRecord& record, const Ref* values);
  bool isWhereExpected(const lua_State* thread);
  Operand loadFromStack(int slot);
  // `failed` is a condition that is false wherever the snapshot is used.
  Ref makeSnapshot(int at_pc, int live_top, Sequel first_task, Ref failed = kNoRef);
  void describeSlot(int slot, Ref failed);
  void forceExit(ExitKind kind);  // for --stress=exits
  enum class Detail : uint8_t { Tag, TypeCode, Payload };
  bool require(int slot, Detail detail);
  void enterWithFacts(const Entry& start);
  void refine(const Operand& before, const Operand& after);
  Ref box(const Operand& value);
  Ref loadBoxed(Ref box, dag::Type type);
  Ref shadowAddress(int slot, dag::Type type);

  Ref snapshot_ = kNoRef;
  Ref first_of_step_ = 0;
  std::vector<Ref> snapshot_values_;
  struct Boxed {
    Ref unboxed;
    uint32_t type_code;
    Ref box;
  };
  std::vector<Boxed> boxes_;
};

}  // namespace limb::jit
