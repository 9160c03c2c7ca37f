// Has asmjit name, validate and encode the instructions of inline assembly, and say what they need. See template.h.
#include <asmjit/x86.h>

#include <algorithm>
#include <bit>

#include "isel/x64/assembly/template.h"

namespace limb::isel {
namespace {

namespace x86 = asmjit::x86;
using Feature = asmjit::CpuFeatures::X86;

constexpr asmjit::Arch kArch = asmjit::Arch::kX64;

struct LevelFeature {
  Feature::Id feature;
  CpuLevel level;
};

// Those of AVX-512 are known by their names. Any other, such as AES, is in no level, and counts from v2 up.
// clang-format off
constexpr LevelFeature kLevelFeatures[] = {
    {Feature::kI486, CpuLevel::V1}, {Feature::kCMOV, CpuLevel::V1}, {Feature::kCMPXCHG8B, CpuLevel::V1}, {Feature::kRDTSC, CpuLevel::V1},
    {Feature::kMMX, CpuLevel::V1}, {Feature::kMMX2, CpuLevel::V1}, {Feature::kSSE, CpuLevel::V1}, {Feature::kSSE2, CpuLevel::V1},
    {Feature::kCLFLUSH, CpuLevel::V1}, {Feature::kFXSR, CpuLevel::V1},
    {Feature::kAVX, CpuLevel::V3}, {Feature::kAVX2, CpuLevel::V3}, {Feature::kBMI, CpuLevel::V3}, {Feature::kBMI2, CpuLevel::V3},
    {Feature::kF16C, CpuLevel::V3}, {Feature::kFMA, CpuLevel::V3}, {Feature::kLZCNT, CpuLevel::V3}, {Feature::kMOVBE, CpuLevel::V3},
    {Feature::kVAES, CpuLevel::V3}, {Feature::kVPCLMULQDQ, CpuLevel::V3}, {Feature::kAVX_VNNI, CpuLevel::V3},
};
// clang-format on

// asmjit has the string instructions only with their operands spelled out. Each has one opcode for bytes, and the next
// for the other sizes.
struct StringInstruction {
  std::string_view name;
  uint8_t opcode;
};
constexpr StringInstruction kStringInstructions[] = {
    {"movs", 0xa4}, {"cmps", 0xa6}, {"stos", 0xaa}, {"lods", 0xac}, {"scas", 0xae}};

// asmjit does not guard its own copy against two threads that are both the first to ask.
const asmjit::CpuFeatures& hostFeatures() {
  static const asmjit::CpuFeatures features = asmjit::CpuInfo::host().features();
  return features;
}

void noteFeature(uint32_t feature, Needs& needs) {
  asmjit::String text;
  asmjit::Formatter::formatFeature(text, kArch, feature);
  const std::string name(text.data(), text.size());
  const LevelFeature* found = std::ranges::find(kLevelFeatures, feature, &LevelFeature::feature);
  const CpuLevel level = found != std::end(kLevelFeatures) ? found->level
                         : name.starts_with("AVX512")      ? CpuLevel::V4
                                                           : CpuLevel::V2;
  if (level > needs.level) needs = {level, name, needs.missing};
  if (level != CpuLevel::V1 && !hostFeatures().has(feature)) needs.missing = name;
}

x86::Reg registerOf(Register reg, int size) {
  if (bankOf(reg) == Bank::Mask) return x86::k(reg - kK0);
  if (bankOf(reg) == Bank::Vector)
    return size == 64   ? x86::Reg(x86::zmm(reg - kXmm0))
           : size == 32 ? x86::Reg(x86::ymm(reg - kXmm0))
                        : x86::Reg(x86::xmm(reg - kXmm0));
  return size == 1   ? x86::Reg(x86::gpb(reg))
         : size == 2 ? x86::Reg(x86::gpw(reg))
         : size == 4 ? x86::Reg(x86::gpd(reg))
                     : x86::Reg(x86::gpq(reg));
}

class Writer {
 public:
  Writer(const Template& assembly, const Binding& binding) : binding_(binding) {
    if (holder_.init(asmjit::Environment::host()) != asmjit::kErrorOk ||
        holder_.attach(&assembler_) != asmjit::kErrorOk)
      throw std::bad_alloc();
    assembler_.addDiagnosticOptions(asmjit::DiagnosticOptions::kValidateAssembler);
    for (int label = 0; label < assembly.label_count; ++label) labels_.push_back(assembler_.newLabel());
  }

  void write(const Line& line, std::string* listing, Needs* needs) {
    if (line.label >= 0 || (line.items.empty() && tryStringInstruction(line))) {
      if (line.label >= 0 && assembler_.bind(labels_[line.label]) != asmjit::kErrorOk)
        throw Mistake{"a short jump does not reach '" + line.text + "'"};
      if (listing != nullptr) *listing += "  " + line.text + "\n";
      return;
    }
    const asmjit::BaseInst instruction = instructionOf(line);
    std::vector<asmjit::Operand> operands;
    for (const Item& item : line.items) operands.push_back(operandOf(line, item));
    const bool is_valid = operands.size() <= asmjit::Globals::kMaxOpCount &&
                          assembler_.emitInst(instruction, operands.data(), operands.size()) == asmjit::kErrorOk;
    if (!is_valid)
      throw Mistake{"wrong operands in '" + line.text + "', which would be '" + describe(instruction, operands) + "'"};
    if (listing != nullptr) *listing += "  " + describe(instruction, operands) + "\n";
    asmjit::CpuFeatures features;
    if (needs == nullptr || asmjit::InstAPI::queryFeatures(kArch, instruction, operands.data(), operands.size(),
                                                           &features) != asmjit::kErrorOk)
      return;
    for (auto each = features.iterator(); each.hasNext();) noteFeature(static_cast<uint32_t>(each.next()), *needs);
  }

  std::vector<uint8_t> bytes() const {
    return {assembler_.bufferData(), assembler_.bufferData() + assembler_.offset()};
  }

 private:
  static std::string describe(const asmjit::BaseInst& instruction, const std::vector<asmjit::Operand>& operands) {
    asmjit::String text;
    asmjit::Formatter::formatInstruction(text, asmjit::FormatFlags::kHexImms, nullptr, kArch, instruction,
                                         operands.data(), operands.size());
    return {text.data(), text.size()};
  }

  bool tryStringInstruction(const Line& line) {
    const std::string_view name = line.mnemonic;
    const StringInstruction* found =
        std::ranges::find(kStringInstructions, name.substr(0, 4), &StringInstruction::name);
    if (found == std::end(kStringInstructions) || name.size() != 5 ||
        std::string_view("bwdq").find(name[4]) == std::string_view::npos)
      return false;
    if ((line.prefixes & (Line::kRepeat | Line::kRepeatUnlessEqual)) != 0)
      assembler_.db((line.prefixes & Line::kRepeat) != 0 ? 0xf3 : 0xf2);
    if (name[4] == 'w' || name[4] == 'q') assembler_.db(name[4] == 'w' ? 0x66 : 0x48);
    assembler_.db(found->opcode + (name[4] == 'b' ? 0 : 1));
    return true;
  }

  asmjit::BaseInst instructionOf(const Line& line) const {
    asmjit::BaseInst instruction(asmjit::InstAPI::stringToInstId(kArch, line.mnemonic.data(), line.mnemonic.size()));
    if (instruction.id() == x86::Inst::kIdNone) throw Mistake{"unknown instruction '" + line.mnemonic + "'"};
    if ((line.prefixes & Line::kLock) != 0) instruction.addOptions(asmjit::InstOptions::kX86_Lock);
    if ((line.prefixes & Line::kRepeat) != 0) instruction.addOptions(asmjit::InstOptions::kX86_Rep);
    if ((line.prefixes & Line::kRepeatUnlessEqual) != 0) instruction.addOptions(asmjit::InstOptions::kX86_Repne);
    if ((line.prefixes & Line::kZeroes) != 0) instruction.addOptions(asmjit::InstOptions::kX86_ZMask);
    if (line.mask.exists()) instruction.setExtraReg(namedRegister(line.mask, line.mask.size));
    return instruction;
  }

  x86::Reg namedRegister(const Name& name, int size) const {
    return name.is_high_byte ? x86::gpb_hi(name.reg)
                             : registerOf(name.part >= 0 ? binding_[name.part].reg : name.reg, size);
  }

  // An operand is extended to 64 bits, so an address takes all of its register.
  x86::Reg addressRegister(const Name& name) const {
    return namedRegister(name, name.part >= 0 ? std::max(name.size, 8) : name.size);
  }

  x86::Mem addressOf(const Line& line, const Item& item) const {
    const int64_t offset =
        static_cast<int64_t>(static_cast<uint64_t>(item.number) +
                             (item.displacement.exists() ? binding_[item.displacement.part].number : 0));
    if (!isInt32(offset)) throw Mistake{"the displacement is too large in '" + line.text + "'"};
    x86::Mem memory =
        item.name.exists() ? x86::Mem(addressRegister(item.name), static_cast<int32_t>(offset)) : x86::ptr_abs(offset);
    if (item.index.exists()) memory.setIndex(addressRegister(item.index), item.shift);
    if (item.segment != 0) memory.setSegment(item.segment == 'f' ? x86::fs : x86::gs);
    memory.setSize(item.size);
    return memory;
  }

  asmjit::Operand operandOf(const Line& line, const Item& item) const {
    if (item.sort == Item::Sort::Number) return asmjit::Imm(item.number);
    if (item.sort == Item::Sort::Label) return labels_[item.number];
    const Operand* bound = item.sort == Item::Sort::Name && item.name.part >= 0 ? &binding_[item.name.part] : nullptr;
    if (bound != nullptr && bound->kind == Operand::Kind::Immediate) return asmjit::Imm(bound->number);
    if (item.sort == Item::Sort::Name && (bound == nullptr || bound->isRegister()))
      return namedRegister(item.name, item.name.size);
    x86::Mem memory = bound == nullptr
                          ? addressOf(line, item)
                          : x86::Mem(x86::gpq(bound->reg), static_cast<int32_t>(bound->number), item.name.size);
    if (bound != nullptr && bound->index_reg != kNoRegister) memory.setIndex(x86::gpq(bound->index_reg), bound->shift);
    if (item.broadcast > 1)
      memory.setBroadcast(
          static_cast<x86::Mem::Broadcast>(std::min(std::countr_zero(static_cast<unsigned>(item.broadcast)), 6)));
    return memory;
  }

  const Binding& binding_;
  asmjit::CodeHolder holder_;
  x86::Assembler assembler_;
  std::vector<asmjit::Label> labels_;
};

}  // namespace

std::vector<uint8_t> assemble(const Template& assembly, const Binding& binding, std::string* listing, Needs* needs) {
  Writer writer(assembly, binding);
  for (const Line& line : assembly.lines) writer.write(line, listing, needs);
  return writer.bytes();
}

}  // namespace limb::isel
