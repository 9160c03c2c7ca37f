// Names for values in error messages and tracebacks, found by tracing a register back to the instruction that set it.
#include <cstring>

#include "vm/bytecode/loop_layout.h"
#include "vm/bytecode/opcodes.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/object/string.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

bool writesRegister(Bytecode word, int target) {
  const int offset = target - word.a();
  switch (infoOf(word.opcode()).writes) {
    case Writes::None:
    case Writes::Swapped:
    case Writes::Varargs: return false;
    case Writes::Control: return offset == kForControl;
    case Writes::AToB: return offset >= 0 && offset <= word.b();
    case Writes::FromA: return offset >= 0;
    case Writes::Variables: return offset >= kForKey;
    default: return offset == 0;
  }
}

bool isEnvironment(Name name) {
  const bool is_variable = name.kind != nullptr && std::strcmp(name.kind, "constant") != 0;
  return is_variable && std::strcmp(name.text, "_ENV") == 0;
}

Name metamethod(Metamethod event) { return {"metamethod", metamethodName(event) + 2}; }

// Where a register's value comes from: a plain name, or else the instruction that computed it, if that is certain.
struct Origin {
  Name name;
  int pc = -1;
};

class Namer {
 public:
  explicit Namer(const Prototype* prototype) : prototype_(prototype) {}

  Name upvalue(int index) const {
    const String* name = prototype_->upvalues[index].name;
    return {"upvalue", name != nullptr ? name->data() : "?"};
  }

  Name nameOfRegister(int pc, int target) const {
    const Origin origin = trace(pc, target);
    if (origin.pc < 0) return origin.name;
    const Bytecode word = wordAt(origin.pc);
    switch (word.opcode()) {
      case Opcode::GetTabUp: return field(upvalue(word.b()), constantText(word.c()));
      case Opcode::GetField: return field(trace(origin.pc, word.b()).name, constantText(word.c()));
      case Opcode::GetTable: return field(trace(origin.pc, word.b()).name, keyText(origin.pc, word.c()));
      case Opcode::GetI: return {"field", "integer index"};
      case Opcode::Self: return {"method", word.k() ? constantText(word.c()) : keyText(origin.pc, word.c())};
      default: return {};
    }
  }

  Name nameOfCall(int pc) const {
    const Bytecode word = wordAt(pc);
    const Opcode opcode = word.opcode();
    if (isArithmetic(opcode)) return metamethod(static_cast<Metamethod>(wordAt(pc + 1).c()));
    if (hasTrait(opcode, kIndexes)) return metamethod(Metamethod::Index);
    if (hasTrait(opcode, kAssigns)) return metamethod(Metamethod::NewIndex);
    switch (opcode) {
      case Opcode::Call:
      case Opcode::TailCall: return nameOfRegister(pc, word.a());
      case Opcode::TForCall: return {"for iterator", "for iterator"};
      case Opcode::Unm: return metamethod(Metamethod::Unm);
      case Opcode::BNot: return metamethod(Metamethod::BNot);
      case Opcode::Len: return metamethod(Metamethod::Len);
      case Opcode::Concat: return metamethod(Metamethod::Concat);
      case Opcode::Eq: return metamethod(Metamethod::Eq);
      case Opcode::Lt:
      case Opcode::LtI:
      case Opcode::GtI: return metamethod(Metamethod::Lt);
      case Opcode::Le:
      case Opcode::LeI:
      case Opcode::GeI: return metamethod(Metamethod::Le);
      case Opcode::Close:
      case Opcode::Return: return metamethod(Metamethod::Close);
      default: return {};
    }
  }

 private:
  Bytecode wordAt(int pc) const { return {prototype_->code[pc]}; }

  static Name field(Name table, const char* key) { return {isEnvironment(table) ? "global" : "field", key}; }

  Name constant(int index) const {
    const Value& value = prototype_->constants[index];
    return value.isString() ? Name{"constant", value.string->data()} : Name{};
  }

  const char* constantText(int index) const { return constant(index).kind != nullptr ? constant(index).text : "?"; }

  const char* keyText(int pc, int key) const {
    const Name name = trace(pc, key).name;
    return name.kind != nullptr && std::strcmp(name.kind, "constant") == 0 ? name.text : "?";
  }

  // The last instruction before `pc` that writes the register, or -1 if there is none or a jump may skip it.
  int lastWriter(int pc, int target) const {
    int writer = pc - 1;
    while (writer >= 0 && !writesRegister(wordAt(writer), target)) --writer;
    for (int index = 0; index < writer; ++index) {
      if (wordAt(index).opcode() != Opcode::Jmp) continue;
      const int destination = index + 1 + wordAt(index).sj();
      if (destination > writer && destination <= pc) return -1;
    }
    return writer;
  }

  Origin trace(int pc, int target) const {
    if (const char* name = localName(prototype_, target, pc)) return {{"local", name}};
    const int writer = lastWriter(pc, target);
    if (writer < 0) return {};
    const Bytecode word = wordAt(writer);
    switch (word.opcode()) {
      case Opcode::Move: return word.b() < word.a() ? trace(writer, word.b()) : Origin{};
      case Opcode::GetUpval: return {upvalue(word.b())};
      case Opcode::LoadK: return {constant(word.bx())};
      case Opcode::LoadKX: return {constant(wordAt(writer + 1).ax())};
      default: return {{}, writer};
    }
  }

  const Prototype* prototype_;
};

}  // namespace

Name nameOfVariable(const Frame& frame, const Value* variable) {
  if (!frame.isLua()) return {};
  LuaClosure* closure = frame.function()->closure;
  const Prototype* prototype = closure->prototype;
  const Namer namer(prototype);
  for (int index = 0; index < closure->upvalue_count; ++index) {
    if (closure->upvalues()[index]->location == variable) return namer.upvalue(index);
  }
  if (variable < frame.base || variable >= frame.base + prototype->frame_size) return {};
  return namer.nameOfRegister(indexOf(prototype, frame.pc), static_cast<int>(variable - frame.base));
}

Name nameOfCallee(const Frame& caller) {
  const CallWord call_word = caller.callWord();
  if (call_word.isForHook()) return {"hook", "?"};
  if (call_word.kind() == CallKind::Stopped && call_word.has(CallWord::kForFinalizer)) return {"metamethod", "__gc"};
  if (!caller.isLua()) return {};
  const Prototype* prototype = caller.function()->closure->prototype;
  return nameOfCall(prototype, indexOf(prototype, caller.pc));
}

Name nameOfCall(const Prototype* prototype, int pc) { return Namer(prototype).nameOfCall(pc); }

}  // namespace limb::vm
