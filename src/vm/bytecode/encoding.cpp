// See encoding.h.
#include "vm/bytecode/encoding.h"

#include <algorithm>
#include <span>

#include "vm/bytecode/loop_layout.h"

namespace limb::vm {
namespace {

using enum Opcode;

struct Numbered {
  Opcode opcode;
  int number;
};

constexpr int kCommonCount = static_cast<int>(ExtraArg) + 1;
constexpr Numbered kRenumbered[] = {{ShlI, 32},         {ShrI, 33},       {GetVararg, 81},
                                    {RequireUnset, 82}, {VarargPrep, 83}, {ExtraArg, 84}};

// By their numbers in a chunk.
constexpr auto kOpcodesOfChunk = [] {
  std::array<Opcode, kCommonCount + (kIsLua55 ? 2 : 0)> opcodes{};
  for (int number = 0; number < kCommonCount; ++number) opcodes[number] = static_cast<Opcode>(number);
  for (const auto& [opcode, number] : std::span(kRenumbered).first(kIsLua55 ? std::size(kRenumbered) : 0))
    opcodes[number] = opcode;
  return opcodes;
}();

constexpr auto kNumbersInChunk = [] {
  std::array<uint8_t, kOpcodeCount> numbers{};
  for (size_t number = 0; number < kOpcodesOfChunk.size(); ++number)
    numbers[static_cast<int>(kOpcodesOfChunk[number])] = number;
  return numbers;
}();

}  // namespace

// Limb moves the frame of every vararg function, and Lua 5.5 not that of one with a table. Their returns differ by
// that.
std::optional<Bytecode> decode(const Prototype& prototype, uint32_t word) {
  Bytecode code{word};
  if (static_cast<size_t>(code.opcode()) >= kOpcodesOfChunk.size()) return std::nullopt;
  code.setOpcode(kOpcodesOfChunk[static_cast<size_t>(code.opcode())]);
  if (!kIsLua55) return code;
  if (code.opcode() == Self) code.setK(true);
  if (code.opcode() == VarargPrep) code.setA(prototype.parameter_count);
  if (code.opcode() == Vararg && code.k()) code.setOpcode(VarargOfTable);
  if (hasTrait(code.opcode(), kLeaves) && prototype.has_vararg_table) {
    if (code.opcode() != TailCall) code.setOpcode(Return);
    code.setC(prototype.parameter_count + 1);
  }
  return code;
}

Bytecode asListed(const Prototype& prototype, Bytecode code) {
  if (!kIsLua55) return code;
  if (code.opcode() == Self) code.setK(false);
  if (code.opcode() == VarargPrep) code.setA(0);
  if (code.opcode() == VarargOfTable) code.setOpcode(Vararg);
  if (hasTrait(code.opcode(), kLeaves) && prototype.has_vararg_table) {
    if (code.opcode() == Return && !code.k())
      code.setOpcode(code.b() == 1 ? Return0 : code.b() == 2 ? Return1 : Return);
    code.setC(0);
  }
  return code;
}

uint32_t encode(const Prototype& prototype, Bytecode code) {
  code = asListed(prototype, code);
  code.setOpcode(static_cast<Opcode>(kNumbersInChunk[static_cast<int>(code.opcode())]));
  return code.word;
}

void settleFrameSize(Prototype* prototype) {
  int size = prototype->listed_frame_size;
  for (int pc = 0; kLanguage.has_compact_loops && pc < prototype->code.size; ++pc) {
    const Bytecode code{prototype->code[pc]};
    if (code.opcode() == TForCall) size = std::max(size, code.a() + kForKey + std::max(code.c(), kIteratorCallSize));
  }
  prototype->frame_size = std::min(size, Bytecode::kMaxOperand);
}

}  // namespace limb::vm
