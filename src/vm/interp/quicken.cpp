// Turns a prototype's code into Instructions, choosing each one's handler by its operands.
#include <bit>

#include "vm/bytecode/loop_layout.h"
#include "vm/bytecode/opcodes.h"
#include "vm/debug/sampler.h"
#include "vm/interp/handler.h"
#include "vm/object/number.h"
#include "vm/object/state.h"

namespace limb::vm {
namespace {

constexpr int kSlot = sizeof(Value);
constexpr int kStep = sizeof(Instruction);

size_t blockSize(const Prototype* prototype) {
  return prototype->code.size * sizeof(Instruction) + prototype->constants.size * sizeof(Value);
}

Handler offsetHandler(Handler first, int offset) { return static_cast<Handler>(static_cast<int>(first) + offset); }

// By Arithmetic: with two registers, with an integer constant, and with a float constant.
struct ArithmeticHandlers {
  Handler registers;
  Handler integer;
  Handler number;
};
constexpr ArithmeticHandlers kArithmeticHandlers[] = {
    {Handler::Add, Handler::AddInteger, Handler::AddFloat},    {Handler::Sub, Handler::SubInteger, Handler::SubFloat},
    {Handler::Mul, Handler::MulInteger, Handler::MulFloat},    {Handler::Mod, Handler::ModInteger, Handler::ModFloat},
    {Handler::Pow, Handler::General, Handler::PowFloat},       {Handler::Div, Handler::General, Handler::DivFloat},
    {Handler::IDiv, Handler::IDivInteger, Handler::IDivFloat}, {Handler::BAnd, Handler::BAndInteger, Handler::General},
    {Handler::BOr, Handler::BOrInteger, Handler::General},     {Handler::BXor, Handler::BXorInteger, Handler::General},
    {Handler::Shl, Handler::ShlInteger, Handler::General},     {Handler::Shr, Handler::ShrInteger, Handler::General},
};

constexpr size_t kHandlerCount = static_cast<size_t>(Handler::Count);

// For each handler that starts a pair, a row that gives the pair by its second handler, or 0.
struct PairTable {
  uint8_t row_of[kHandlerCount];
  uint8_t rows[8][kHandlerCount];
};
constexpr PairTable kPairs = [] {
  PairTable table{};
  uint8_t row_count = 0;
  const auto add = [&](Handler first, Handler second, Handler both) {
    uint8_t& row = table.row_of[static_cast<int>(first)];
    if (row == 0) row = ++row_count;
    table.rows[row][static_cast<int>(second)] = static_cast<uint8_t>(both);
  };
#define PAIR(first, second) add(Handler::first, Handler::second, Handler::first##_##second);
#include "vm/interp/pairs.def"
#undef PAIR
  return table;
}();

void joinPairs(Instruction* first, Instruction* last) {
  for (Instruction* next = last; next != first; --next) {
    const uint8_t* row = kPairs.rows[kPairs.row_of[next[-1].plain]];
    if (const uint8_t both = row[next->handler] != 0 ? row[next->handler] : row[next->plain]) next[-1].handler = both;
  }
}

class Quickener {
 public:
  Quickener(const Global* global, const Prototype* prototype, int index)
      : global_(global),
        prototype_(prototype),
        index_(index),
        word_(wordAt(index)),
        out_(prototype->instructions[index]) {}

  // Unless a handler says otherwise, `a`, `b` and `c` are the registers of those names.
  void run() {
    out_ = {};
    out_.a = word_.a() * kSlot;
    out_.b = word_.b() * kSlot;
    out_.c = word_.c() * kSlot;
    const Opcode opcode = word_.opcode();
    const Handler handler = isArithmetic(opcode) ? arithmetic() : isTest(opcode) ? test() : other();
    out_.handler = out_.plain = static_cast<uint8_t>(handler);
  }

 private:
  Bytecode wordAt(int index) const { return {prototype_->code[index]}; }
  const Value& constant(int index) const { return prototype_->constants[index]; }
  void pointAtConstant(int index) { out_.constant = (prototype_->code.size - index_) * kStep + index * kSlot; }

  Handler other() {
    switch (word_.opcode()) {
      case Opcode::Move: return Handler::Move;
      case Opcode::LoadI: return load(Value::ofInteger(word_.sbx()));
      case Opcode::LoadF: return load(Value::ofFloat(word_.sbx()));
      case Opcode::LoadK: return load(constant(word_.bx()));
      case Opcode::LoadKX: return load(constant(wordAt(index_ + 1).ax()), Handler::LoadAndSkip);
      case Opcode::LoadFalse: return load(Value::ofBoolean(false));
      case Opcode::LFalseSkip: return load(Value::ofBoolean(false), Handler::LoadAndSkip);
      case Opcode::LoadTrue: return load(Value::ofBoolean(true));
      case Opcode::LoadNil: out_.b += out_.a; return word_.b() == 0 ? load(Value::nil()) : Handler::LoadNil;
      case Opcode::GetUpval: out_.b = word_.b(); return Handler::GetUpvalue;
      case Opcode::SetUpval: out_.b = word_.b(); return Handler::SetUpvalue;
      case Opcode::GetTabUp: out_.b = word_.b(); return field(word_.c(), Handler::GetGlobal);
      case Opcode::GetField: return field(word_.c(), Handler::GetField);
      case Opcode::Self: return word_.k() ? field(word_.c(), Handler::Self) : Handler::General;
      case Opcode::GetTable: return Handler::GetTable;
      case Opcode::GetI: out_.integer = word_.c() - 1; return Handler::GetElement;
      case Opcode::SetTabUp: out_.a = word_.a(); return setField(Handler::SetGlobal);
      case Opcode::SetField: return setField(Handler::SetField);
      case Opcode::SetTable: return setIndexed(Handler::SetTable);
      case Opcode::SetI: out_.b = word_.b(); return setIndexed(Handler::SetElement);
      case Opcode::NewTable: return newTable();
      case Opcode::SetList: return setList();
      case Opcode::MmBin: out_.c = word_.c(); return Handler::General;
      case Opcode::MmBinI: return secondOperand(Value::ofInteger(word_.sb()));
      case Opcode::MmBinK: return secondOperand(constant(word_.b()));
      case Opcode::Unm: return Handler::Negate;
      case Opcode::BNot: return Handler::BNot;
      case Opcode::Not: return Handler::Not;
      case Opcode::Len: return Handler::Length;
      case Opcode::Concat: out_.b = word_.b(); return Handler::Concat;
      case Opcode::Close: return Handler::Close;
      case Opcode::Jmp: return jump();
      case Opcode::ForPrep: return branch(word_.bx() + 1, Handler::ForPrep);
      case Opcode::ForLoop: return branch(-word_.bx(), Handler::ForLoop);
      case Opcode::TForPrep: return branch(word_.bx(), Handler::IteratePrep);
      case Opcode::TForLoop: out_.c = wordAt(index_ - 1).c(); return branch(-word_.bx(), Handler::IterateLoop);
      case Opcode::TForCall: out_.a += kForKey * kSlot; return call(word_.c() + 1, Handler::Iterate);
      case Opcode::Call: return call(word_.c(), word_.b() == 0 ? Handler::CallOpen : Handler::Call);
      case Opcode::TailCall: return call(0, Handler::TailCall);
      case Opcode::Return: return leave();
      case Opcode::Return0: return Handler::Return0;
      case Opcode::Return1: return Handler::Return1;
      case Opcode::Closure: out_.integer = word_.bx(); return Handler::Closure;
      case Opcode::Vararg: return vararg();
      case Opcode::GetVararg: return Handler::GetVararg;
      case Opcode::VarargPrep: return Handler::VarargPrep;
      default: return Handler::General;
    }
  }

  // `c` is the tag, and `integer` the payload.
  Handler load(const Value& value, Handler handler = Handler::Load) {
    out_.c = static_cast<uint16_t>(value.tag);
    out_.integer = value.integer;
    return handler;
  }

  // `constant` is the key. `c` caches the byte offset of its slot in the shape `shape_id`.
  Handler field(int key, Handler handler) {
    pointAtConstant(key);
    out_.c = 0;
    return constant(key).tag == Tag::ShortString ? handler : Handler::General;
  }

  // `b` is the value: a register, or a constant at that signed distance from the key.
  Handler setField(Handler handler) {
    out_.b = static_cast<uint16_t>((word_.k() ? word_.c() - word_.b() : word_.c()) * kSlot);
    return field(word_.b(), offsetHandler(handler, word_.k()));
  }

  Handler setIndexed(Handler handler) {
    if (word_.k()) pointAtConstant(word_.c());
    return offsetHandler(handler, word_.k());
  }

  Handler newTable() {
    const uint32_t array_size = word_.wideC(wordAt(index_ + 1));
    out_.site = makeTableSite(array_size, word_.b() == 0 ? 0 : 1U << (word_.b() - 1));
    return array_size <= kMaxInlineElements ? Handler::NewTable : Handler::General;
  }

  // `b` is the number of values, and `c` that of the elements before them.
  Handler setList() {
    out_.b = word_.b() == 0 ? kOpenList : word_.b();
    out_.c = word_.c();
    return word_.k() ? Handler::General : Handler::SetList;
  }

  Handler branch(int offset, Handler handler) {
    out_.jump = (offset + 1) * kStep;
    out_.counter = global_->loop_threshold;
    return handler;
  }

  Handler jump() {
    const bool is_of_test = index_ > 0 && isTest(wordAt(index_ - 1).opcode());
    return branch(word_.sj(), offsetHandler(is_of_test ? Handler::JumpOfTest : Handler::Jump, word_.sj() < 0));
  }

  // `b` is the end of the arguments.
  Handler call(int results, Handler handler) {
    out_.b = word_.b() == 0 ? kOpenList : out_.a + out_.b;
    out_.c = results;
    return handler;
  }

  // `b` is the end of the results, and `c` says whether there may be anything to close.
  Handler leave() {
    out_.b = word_.b() == 0 ? kOpenList : out_.a + out_.b - kSlot;
    out_.c = word_.k();
    return Handler::Return;
  }

  // `b` is the number of parameters, and `c` as in a call.
  Handler vararg() {
    out_.b = prototype_->parameter_count;
    out_.c = word_.c();
    return Handler::Vararg;
  }

  Handler arithmetic() {
    switch (word_.opcode()) {
      case Opcode::AddI: return withConstant(Arithmetic::Add, Value::ofInteger(word_.sc()));
      case Opcode::ShlI: out_.integer = word_.sc(); return Handler::IntegerShl;
      case Opcode::ShrI:
        out_.integer = word_.sc() < 0 ? -word_.sc() : word_.sc();
        return out_.integer >= 64 ? Handler::General : word_.sc() < 0 ? Handler::ShlInteger : Handler::ShrInteger;
      default:
        const int operation = wordAt(index_ + 1).c() - static_cast<int>(Metamethod::Add);
        if (infoOf(word_.opcode()).c == OperandRole::Read) return kArithmeticHandlers[operation].registers;
        return withConstant(static_cast<Arithmetic>(operation), constant(word_.c()));
    }
  }

  // An MMBIN never runs, but holds the operands as written. `c` is the Metamethod, or Count if a constant came first.
  Handler secondOperand(const Value& value) {
    out_.b = kConstantOperand | static_cast<uint16_t>(value.tag);
    out_.c = word_.k() ? static_cast<uint16_t>(Metamethod::Count) : word_.c();
    out_.integer = value.integer;
    return Handler::General;
  }

  Handler withConstant(Arithmetic operation, const Value& operand) {
    const ArithmeticHandlers& handlers = kArithmeticHandlers[static_cast<int>(operation)];
    if (operand.isFloat() || handlers.integer == Handler::General) {
      out_.number = floatOf(operand);
      return handlers.number;
    }
    out_.integer = operand.integer;
    if (operation != Arithmetic::Mod && operation != Arithmetic::IDiv) return handlers.integer;
    if (operand.integer == 0) return Handler::General;
    if (operand.integer < 0 || !std::has_single_bit(operand.bits)) return handlers.integer;
    out_.c = std::countr_zero(operand.bits);
    return operation == Arithmetic::Mod ? Handler::ModPowerOfTwo : Handler::IDivPowerOfTwo;
  }

  // A test jumps straight to where its JMP leads, unless that is backward: the JMP has the counter.
  Handler test() {
    const int offset = wordAt(index_ + 1).sj();
    out_.jump = (offset < 0 ? 1 : offset + 2) * kStep;
    out_.immediate = word_.sb();
    return offsetHandler(condition(), word_.k());
  }

  Handler condition() {
    switch (word_.opcode()) {
      case Opcode::Eq: return Handler::UnlessEqual;
      case Opcode::Lt: return Handler::UnlessLess;
      case Opcode::Le: return Handler::UnlessLessEqual;
      case Opcode::EqK: return equalsConstant(constant(word_.b()));
      case Opcode::EqI: return Handler::UnlessEqualImmediate;
      case Opcode::LtI: return Handler::UnlessLessImmediate;
      case Opcode::LeI: return Handler::UnlessLessEqualImmediate;
      case Opcode::GtI: return Handler::UnlessGreaterImmediate;
      case Opcode::GeI: return Handler::UnlessGreaterEqualImmediate;
      case Opcode::Test: return Handler::UnlessTrue;
      default: return Handler::SetUnlessTrue;
    }
  }

  // `c` is the constant's tag.
  Handler equalsConstant(const Value& value) {
    out_.c = static_cast<uint16_t>(value.tag);
    if (value.tag <= Tag::True) return Handler::UnlessEqualTag;
    if (value.isInteger() && value.integer == static_cast<int32_t>(value.integer)) {
      out_.immediate = static_cast<int32_t>(value.integer);
      return Handler::UnlessEqualImmediate;
    }
    pointAtConstant(word_.b());
    return value.tag == Tag::ShortString ? Handler::UnlessEqualString : Handler::UnlessEqualConstant;
  }

  const Global* global_;
  const Prototype* prototype_;
  int index_;
  Bytecode word_;
  Instruction& out_;
};

}  // namespace

bool tryQuicken(Global* global, Prototype* prototype) {
  if (blockSize(prototype) > INT32_MAX) return false;  // distances have 32 bits
  prototype->instructions = static_cast<Instruction*>(tryResizeBlock(global, nullptr, 0, blockSize(prototype)));
  if (prototype->instructions == nullptr) return false;
  for (int index = 0; index < prototype->code.size; ++index) Quickener(global, prototype, index).run();
  joinPairs(prototype->instructions, prototype->instructions + prototype->code.size - 1);
  auto* copy = reinterpret_cast<Value*>(prototype->instructions + prototype->code.size);
  for (const Value& constant : prototype->constants) *copy++ = constant;
  prototype->heat = global->call_threshold;
  if (global->sampler != nullptr) global->sampler->add(prototype);
  return true;
}

void freeInstructions(Global* global, Prototype* prototype) {
  if (global->sampler != nullptr) global->sampler->forget(prototype);
  if (prototype->instructions == nullptr) return;
  freeBlock(global, prototype->instructions, blockSize(prototype));
  // The field cache knows this function's keys by their addresses, which other strings may now get.
  if (++global->heap.lookup_epoch == 0) global->heap.lookup_epoch = 1;
}

void clearCaches(Prototype* prototype) {
  for (int index = 0; index < prototype->code.size; ++index) {
    const Opcode opcode = Bytecode{prototype->code[index]}.opcode();
    if (hasTrait(opcode, kIndexes | kAssigns) && opcode != Opcode::GetI) prototype->instructions[index].shape_id = 0;
  }
}

}  // namespace limb::vm
