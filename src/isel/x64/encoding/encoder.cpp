// See encoder.h. asmjit encodes one instruction at a time into a buffer of its own, so it never allocates or relocates.
#include "isel/x64/encoding/encoder.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <utility>

#include "isel/x64/encoding/asmjit_layer.h"

namespace limb::isel {
namespace {

namespace x86 = asmjit::x86;
using layer::registerOf;

constexpr uint16_t pseudoId(Inst inst) {
  return inst == Inst::Call ? x86::Inst::kIdCall : inst == Inst::Jump ? x86::Inst::kIdJmp : x86::Inst::kIdNone;
}

// By Inst, without and with VEX.
constexpr uint16_t kIds[][2] = {
#define PLAIN(name) {x86::Inst::kId##name, x86::Inst::kId##name},
#define TIED(name) PLAIN(name)
#define SSE(name, vex) {x86::Inst::kId##name, x86::Inst::kId##vex},
#define SSE_PLAIN(name, vex) SSE(name, vex)
#define PSEUDO(name) {pseudoId(Inst::name), pseudoId(Inst::name)},
#include "isel/x64/instructions.def"
};

constexpr const char* kJumpNames[] = {"jo", "jno", "jb", "jae", "je",  "jne", "jbe", "ja", "js", "jns",
                                      "jp", "jnp", "jl", "jge", "jle", "jg",  "",    "",   "jmp"};

static_assert(kZeroing >= Instruction::kFirstTargetOption && kLocked >= Instruction::kFirstTargetOption);

// Stands for a displacement from rip until the instruction's length is known.
constexpr int32_t kPlaceholder = 0x7a5b3c1d;
constexpr size_t kMaxInstructionSize = 16;

// Its registers are its own, or those of the hidden operands after it.
inline x86::Mem memoryOf(const Operand* operand) {
  const bool has_own = operand->value == kNoValue;
  const x86::Gp base = x86::gpq(has_own ? operand->reg : operand[1].reg);
  const auto offset = static_cast<int32_t>(operand->number);
  const Register index = operand->index != kNoValue ? operand[2].reg : operand->index_reg;
  if (index == kNoRegister) return {base, offset, operand->size};
  return {base, registerOf(index, index < kXmm0 ? 8 : operand->index_size), operand->shift, offset, operand->size};
}

// The instruction as text, with what a displacement from rip stands for in its place.
std::string describe(const layer::Mnemonic& mnemonic, layer::Operands operands, const Operand* relative) {
  std::string line = layer::describe(mnemonic, operands);
  if (relative == nullptr) return line;
  char name[32];
  std::snprintf(name, sizeof name, relative->kind == Operand::Kind::Pool ? "pool+%ld" : "0x%lx", relative->number);
  const size_t start = line.find("[rip") + 1;
  return line.replace(start, line.find(']', start) - start, name);
}

}  // namespace

Encoder::Encoder(CpuLevel level)
    : assembler_(new layer::Assembler(4 * kMaxInstructionSize)), has_vex_(level >= CpuLevel::V3) {}

Encoder::~Encoder() { delete assembler_; }

void Encoder::start(const uint8_t* address, std::string* listing, bool validate) {
  address_ = address;
  listing_ = listing;
  size_ = 0;
  pool_uses_.clear();
  if (validate == validate_) return;
  validate_ = validate;
  assembler_->setValidating(validate);
}

void Encoder::note(const char* format, ...) {
  if (listing_ == nullptr) return;
  char line[160];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  listing_->append(line).push_back('\n');
}

void Encoder::grow(size_t size) {
  capacity_ = 2 * (size_ + size);
  bytes_.resize(capacity_);
}

void Encoder::encode(Inst inst, std::span<const Operand> operands, uint8_t options, Flag flag) {
  layer::Mnemonic mnemonic{kIds[static_cast<int>(inst)][has_vex_]};
  if (inst == Inst::Set) mnemonic.id = layer::setIf(static_cast<x86::CondCode>(flag));
  if (inst == Inst::Cmov) mnemonic.id = layer::moveIf(static_cast<x86::CondCode>(flag));
  if ((options & kLocked) != 0) mnemonic.options |= asmjit::InstOptions::kX86_Lock;
  if ((options & kZeroing) != 0) mnemonic.options |= asmjit::InstOptions::kX86_ZMask;
  asmjit::Operand converted[asmjit::Globals::kMaxOpCount];
  size_t count = 0;
  Operand folded = placeOf(Operand::Kind::Slot, 0);
  const Operand* relative = nullptr;
  for (const Operand& given : operands) {
    if ((given.role & Operand::kHidden) != 0) {
      if ((given.role & Operand::kWriteMask) != 0) mnemonic.write_mask.init(x86::k(given.reg - kK0));
      continue;
    }
    asmjit::Operand& out = converted[count++];
    const Operand* operand = &given;
    if (given.isRegister()) {
      if (given.reg != kNoRegister) {
        out = registerOf(given.reg, given.size);
        continue;
      }
      folded = placeOf(given.index >= Operand::kInPool ? Operand::Kind::Pool : Operand::Kind::Slot,
                       given.index % Operand::kInPool, given.size);
      operand = &folded;
    }
    const auto number = static_cast<int32_t>(operand->number);
    switch (operand->kind) {
      case Operand::Kind::Immediate: out = asmjit::Imm(operand->number); break;
      case Operand::Kind::Memory: out = memoryOf(operand); break;
      case Operand::Kind::Slot: out = x86::Mem(x86::rsp, frame_top_ - 8 * number, operand->size); break;
      case Operand::Kind::Scratch: out = x86::Mem(x86::rsp, scratch_ + number, operand->size); break;
      case Operand::Kind::Stack: out = x86::Mem(x86::rsp, number, operand->size); break;
      default: out = x86::Mem(x86::rip, kPlaceholder, operand->size); relative = operand;
    }
  }
  if (inst == Inst::Xadd) std::swap(converted[0], converted[1]);
  // Newer asmjits do not validate the shorthand with one register.
  if (inst == Inst::Imul && count == 2 && operands.back().kind == Operand::Kind::Immediate) {
    converted[count++] = std::exchange(converted[1], converted[0]);
  }
  if (!assembler_->tryEmit(mnemonic, converted)) layer::failToEncode(describe(mnemonic, {converted, count}, relative));
  if (listing_ != nullptr) note("  %s", describe(mnemonic, {converted, count}, relative).c_str());
  const Offset start = size_;
  std::memcpy(room(kMaxInstructionSize), assembler_->code().data(), kMaxInstructionSize);
  size_ += assembler_->code().size();
  assembler_->rewind();
  if (relative != nullptr) resolveDisplacement(*relative, start);
}

Operand Encoder::located(const Operand* operand) const {
  if (operand->isRegister())
    return operand->reg != kNoRegister ? physical(operand->reg)
                                       : memoryAt(kRsp, frame_top_ - 8 * int64_t{operand->index});
  if (operand->kind != Operand::Kind::Memory) return *operand;
  Operand memory = memoryAt(operand[1].reg, operand->number);
  memory.index_reg = operand->index != kNoValue ? operand[2].reg : kNoRegister;
  memory.shift = operand->shift;
  return memory;
}

// The search goes forward because an immediate after the displacement may look like it; a prefix or an opcode cannot.
void Encoder::resolveDisplacement(const Operand& operand, Offset start) {
  Offset at = start;
  while (std::memcmp(&bytes_[at], &kPlaceholder, sizeof kPlaceholder) != 0) ++at;
  if (operand.kind == Operand::Kind::Pool) {
    pool_uses_.push_back({at, static_cast<int32_t>(operand.number - size_)});
  } else {
    writeDisplacement(&bytes_[at + 4], address_ + size_, reinterpret_cast<const void*>(operand.number));
  }
}

Encoder::Offset Encoder::branch(Flag flag, const char* label, int number) {
  if (listing_ != nullptr) {
    note("  %s %s%s", kJumpNames[static_cast<int>(flag)], label, number < 0 ? "" : std::to_string(number).c_str());
  }
  if (flag == Flag::Always) {
    raw({0xe9, 0, 0, 0, 0});
  } else {
    raw({0x0f, static_cast<uint8_t>(0x80 | static_cast<int>(flag)), 0, 0, 0, 0});
  }
  return size_;
}

Encoder::Offset Encoder::shortBranch(Flag flag) {
  note("  %s skip", kJumpNames[static_cast<int>(flag)]);
  raw({static_cast<uint8_t>(flag == Flag::Always ? 0xeb : 0x70 | static_cast<int>(flag)), 0});
  return size_;
}

Encoder::Offset Encoder::call(const char* label) {
  note("  call %s", label);
  raw({0xe8, 0, 0, 0, 0});
  return size_;
}

void Encoder::branchBack(Flag flag, Offset target, const char* label) {
  if (size_ + 2 - target > 128) return point(branch(flag, label), target);
  note("  %s %s", kJumpNames[static_cast<int>(flag)], label);
  raw({static_cast<uint8_t>(flag == Flag::Always ? 0xeb : 0x70 | static_cast<int>(flag)),
       static_cast<uint8_t>(target - size_ - 2)});
}

void Encoder::point(Offset branch_end, Offset target) { pointAt(branch_end, address_ + target); }

void Encoder::pointAt(Offset branch_end, const void* target) {
  writeDisplacement(bytes_.data() + branch_end, address_ + branch_end, target);
}

void Encoder::pointShortHere(Offset branch_end) {
  note("skip:");
  bytes_[branch_end - 1] = size_ - branch_end;
}

void Encoder::transfer(const Operand& target, bool is_call) {
  if (target.kind != Operand::Kind::Immediate) return encode(is_call ? Inst::Call : Inst::Jump, {&target, 1});
  note("  %s 0x%lx", is_call ? "call" : "jmp", target.number);
  raw({static_cast<uint8_t>(is_call ? 0xe8 : 0xe9), 0, 0, 0, 0});
  pointAt(size_, reinterpret_cast<const void*>(target.number));
}

void Encoder::raw32(uint32_t word) {
  std::memcpy(room(sizeof word), &word, sizeof word);
  size_ += sizeof word;
}

void Encoder::align(uint32_t alignment) {
  static constexpr uint8_t kNops[8][8] = {{0x90},
                                          {0x66, 0x90},
                                          {0x0f, 0x1f, 0x00},
                                          {0x0f, 0x1f, 0x40},
                                          {0x0f, 0x1f, 0x44},
                                          {0x66, 0x0f, 0x1f, 0x44},
                                          {0x0f, 0x1f, 0x80},
                                          {0x0f, 0x1f, 0x84}};
  for (size_t gap = paddingTo(alignment); gap > 0;) {
    const size_t size = std::min(gap, std::size(kNops));
    std::memcpy(room(sizeof kNops[0]), kNops[size - 1], sizeof kNops[0]);
    size_ += size;
    gap -= size;
  }
}

std::span<const uint8_t> Encoder::finish(std::span<const uint8_t> pool, uint32_t pool_alignment) {
  if (pool_uses_.empty()) return {bytes_.data(), size_};
  align(pool_alignment);
  for (const PoolUse& use : pool_uses_) {
    const int32_t displacement = use.addend + size_;
    std::memcpy(&bytes_[use.displacement], &displacement, sizeof displacement);
  }
  std::memcpy(room(pool.size()), pool.data(), pool.size());
  size_ += pool.size();
  return {bytes_.data(), size_};
}

void writeDisplacement(uint8_t* bytes_end, const uint8_t* end, const void* target) {
  const auto displacement =
      static_cast<int32_t>(reinterpret_cast<uintptr_t>(target) - reinterpret_cast<uintptr_t>(end));
  std::memcpy(bytes_end - sizeof displacement, &displacement, sizeof displacement);
}

}  // namespace limb::isel
