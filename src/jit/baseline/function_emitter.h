// The function tier: compiles a whole function in one pass, a *template* of a few instructions for each bytecode.
//
// Its code keeps every value in the Lua stack, as the interpreter does, and speculates on nothing. So it has no exits
// and depends on no constant. A template has the commonest case inline, and the next commonest in a C++ function that
// its cold code calls. For everything else it jumps to a routine that has the runtime do the whole instruction.
//
// Within a block, a template may use what those before it have found out: see Assumptions. Whatever comes into the code
// in another way, as that routine does, checks them first.
#pragma once

#include "isel/common/macro_assembler.h"
#include "jit/code/code_space.h"
#include "jit/code/compiled_function.h"
#include "jit/runtime/helpers.h"
#include "vm/bytecode/opcodes.h"

namespace limb::jit::baseline {

using dag::Condition;
using isel::Place;
using vm::Bytecode;
using vm::Opcode;
using vm::Tag;
using Label = isel::MacroAssembler::Label;
using Operation = isel::MacroAssembler::Operation;

constexpr Place kContext = Place::of(isel::kContextRegister);
constexpr Place kFrame = Place::of(isel::kParamRegisters[0]);
// A Return leaves its first result here, and so does a C++ function that gives a ValueInRegisters.
constexpr Place kPayload = Place::of(isel::kParamRegisters[1]);
constexpr Place kTag = Place::of(isel::kParamRegisters[2]).sized(4);
constexpr Place kResultCount = Place::of(isel::kParamRegisters[3]);
constexpr Place kArgumentCount = kPayload;
constexpr Place kFirst = Place::of(isel::kArgumentRegisters[0]);
constexpr Place kSecond = Place::of(isel::kArgumentRegisters[1]);
constexpr Place kTemporary = kResultCount;
static_assert(isel::kResultRegisters[0] == kPayload.reg && isel::kResultRegisters[1] == kTag.reg);

constexpr int kSlotSize = sizeof(vm::Value);
constexpr Place number(int64_t value) { return Place::constant(value); }
constexpr Place number(Tag tag) { return Place::constant(static_cast<int64_t>(tag)); }
constexpr Place slot(int index) { return kFrame.field(int64_t{index} * kSlotSize); }
constexpr Place tagIn(Place value) { return value.field(offsetof(vm::Value, tag), 1); }

// The most data that a function's templates can ask for.
size_t mostDataFor(const vm::Prototype* prototype);

class FunctionEmitter {
 public:
  struct Settings {
    bool trusts_checks;  // a register that was a table for one bytecode is assumed to be one for the next
    bool counts_instructions;
    bool may_meet_cdata;
    int32_t first_loop_count;
    int32_t first_call_count;
  };

  // The space has room for the data.
  FunctionEmitter(vm::Prototype* function, CodeSpace& space, isel::MacroAssembler& assembler, Settings settings);
  std::span<const uint8_t> run(CompiledFunction& result);

  vm::Prototype* const prototype;
  const FunctionRoutines& routines;
  isel::MacroAssembler& code;

  // ---- The bytecode in hand

  int pc() const { return pc_; }
  Bytecode at(int pc) const { return {prototype->code[pc]}; }
  vm::Instruction* instruction() const { return prototype->instructions + pc_; }
  const vm::Value& constant(int index) const { return prototype->constants[index]; }

  // ---- Control

  Label labelOf(int target) const { return labels_[target]; }
  Label general();  // where the runtime does this bytecode. The frame must be as the bytecode found it
  void goTo(const void* routine);
  void jumpBack(int target);
  void pollAfterAllocating();

  // Runs `emit` for the cold section, and gives the label of what it wrote.
  template <typename Emit>
  Label coldly(Emit emit) {
    const auto section = code.switchTo(isel::MacroAssembler::Section::Cold);
    const Label label = code.newLabel();
    code.bind(label);
    emit();
    code.switchTo(section);
    return label;
  }

  // Memory stands for its address. An argument must not be in the register of an earlier one.
  template <typename Function>
  void call(Function* function, std::initializer_list<Place> arguments) {
    passArguments(arguments);
    code.callFunction(reinterpret_cast<const void*>(function));
  }
  // After a function that gives a value, or a truth: goes on at `done`, unless it has declined.
  void rejoinWithValue(Label done);
  void rejoinIfTrue(Label done);
  // The same in the hot section.
  void requireValue();
  void requireTrue();

  // ---- Values

  Place payloadOf(int index) const { return index == now_.cached ? kPayload : slot(index); }
  Place tagOf(int index) const { return index == now_.cached ? kTag : tagIn(slot(index)); }
  void loadFrom(Place value);  // into kPayload and kTag
  void load(int index);
  void store(int index);  // from them
  void storeConstant(Place to, const vm::Value& value);
  void storeInObject(Label done);  // them at kSecond, in the object in kFirst. Binds the label after that
  void requireTag(int index, Tag tag, Label otherwise);
  void loadTable(int index);              // into kFirst. Anything else goes to `general`
  void loadUpvalue(Place to, int index);  // the Upvalue

  bool isTable(int index) const;
  void learnTable(int index);
  void forget(int index);
  void forgetCached() { now_.cached = kNoRegister; }
  void forgetAll() { now_ = {}; }

  // ---- Data

  template <typename Data>
  Data* newData(const Data& initial) {
    return new (space_.takeData(sizeof(Data))) Data(initial);
  }
  Place placeOf(const vm::Value& value) { return Place::at(&newData(value)->bits); }
  // This bytecode's CodePoint::data.
  template <typename Data>
  Data* newOwnData(const Data& initial) {
    Data* data = newData(initial);
    points_[pc_].data = static_cast<int32_t>(reinterpret_cast<const uint8_t*>(data) - space_.cache().next());
    return data;
  }
  Place newCounter(int32_t count) { return Place::at(newOwnData(count)); }
  const Settings settings;

 private:
  void findTargets();
  void startBytecode();
  void emitBytecode();
  void passArguments(std::initializer_list<Place> arguments);

  CodeSpace& space_;
  std::vector<Label> labels_;
  std::vector<bool> is_target_;
  std::vector<CodePoint> points_;
  Assumptions now_;
  int pc_ = 0;
  Label general_{};
  bool needs_general_ = false;
};

}  // namespace limb::jit::baseline
