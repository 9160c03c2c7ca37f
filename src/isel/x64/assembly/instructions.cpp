// Has asmjit name, validate and encode the instructions of inline assembly, and say what they need. See template.h.
#include <algorithm>
#include <bit>

#include "isel/x64/assembly/template.h"
#include "isel/x64/encoding/asmjit_layer.h"

namespace limb::isel {
namespace {

namespace x86 = asmjit::x86;
using Feature = asmjit::CpuFeatures::X86;

constexpr size_t kFirstRoom = 256;  // for code; it grows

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
  const std::string name = layer::nameOfFeature(feature);
  const LevelFeature* found = std::ranges::find(kLevelFeatures, feature, &LevelFeature::feature);
  const CpuLevel level = found != std::end(kLevelFeatures) ? found->level
                         : name.starts_with("AVX512")      ? CpuLevel::V4
                                                           : CpuLevel::V2;
  if (level > needs.level) needs = {level, name, needs.missing};
  if (level != CpuLevel::V1 && !hostFeatures().has(feature)) needs.missing = name;
}

class Writer {
 public:
  Writer(const Template& assembly, const Binding& binding) : binding_(binding) {
    assembler_.setValidating(true);
    for (int label = 0; label < assembly.label_count; ++label) labels_.push_back(assembler_.newLabel());
  }

  void write(const Line& line, std::string* listing, Needs* needs) {
    if (line.label >= 0 || (line.items.empty() && tryStringInstruction(line))) {
      if (line.label >= 0 && !assembler_.tryBind(labels_[line.label]))
        throw Mistake{"a short jump does not reach '" + line.text + "'"};
      if (listing != nullptr) *listing += "  " + line.text + "\n";
      return;
    }
    const layer::Mnemonic mnemonic = mnemonicOf(line);
    const size_t count = line.items.size();
    std::vector<asmjit::Operand> padded(std::max<size_t>(count, asmjit::Globals::kMaxOpCount));
    for (size_t index = 0; index < count; ++index) padded[index] = operandOf(line, line.items[index]);
    const layer::Operands operands(padded.data(), count);
    if (count > asmjit::Globals::kMaxOpCount || !assembler_.tryEmit(mnemonic, padded.data()))
      throw Mistake{"wrong operands in '" + line.text + "', which would be '" + layer::describe(mnemonic, operands) +
                    "'"};
    if (listing != nullptr) *listing += "  " + layer::describe(mnemonic, operands) + "\n";
    if (needs == nullptr) return;
    const asmjit::CpuFeatures features = layer::featuresOf(mnemonic, operands);
    for (uint32_t feature = 0; feature <= Feature::kMaxValue; ++feature) {
      if (features.has(feature)) noteFeature(feature, *needs);
    }
  }

  std::vector<uint8_t> bytes() const { return {assembler_.code().begin(), assembler_.code().end()}; }

 private:
  bool tryStringInstruction(const Line& line) {
    const std::string_view name = line.mnemonic;
    const StringInstruction* found =
        std::ranges::find(kStringInstructions, name.substr(0, 4), &StringInstruction::name);
    if (found == std::end(kStringInstructions) || name.size() != 5 ||
        std::string_view("bwdq").find(name[4]) == std::string_view::npos)
      return false;
    if ((line.prefixes & (Line::kRepeat | Line::kRepeatUnlessEqual)) != 0)
      assembler_.emitByte((line.prefixes & Line::kRepeat) != 0 ? 0xf3 : 0xf2);
    if (name[4] == 'w' || name[4] == 'q') assembler_.emitByte(name[4] == 'w' ? 0x66 : 0x48);
    assembler_.emitByte(found->opcode + (name[4] == 'b' ? 0 : 1));
    return true;
  }

  layer::Mnemonic mnemonicOf(const Line& line) const {
    layer::Mnemonic mnemonic{layer::findInstruction(line.mnemonic)};
    if (mnemonic.id == x86::Inst::kIdNone) throw Mistake{"unknown instruction '" + line.mnemonic + "'"};
    if ((line.prefixes & Line::kLock) != 0) mnemonic.options |= asmjit::InstOptions::kX86_Lock;
    if ((line.prefixes & Line::kRepeat) != 0) mnemonic.options |= asmjit::InstOptions::kX86_Rep;
    if ((line.prefixes & Line::kRepeatUnlessEqual) != 0) mnemonic.options |= asmjit::InstOptions::kX86_Repne;
    if ((line.prefixes & Line::kZeroes) != 0) mnemonic.options |= asmjit::InstOptions::kX86_ZMask;
    if (line.mask.exists()) mnemonic.write_mask.init(namedRegister(line.mask, line.mask.size));
    return mnemonic;
  }

  layer::Reg namedRegister(const Name& name, int size) const {
    return name.is_high_byte ? layer::Reg(x86::gpb_hi(name.reg))
                             : layer::registerOf(name.part >= 0 ? binding_[name.part].reg : name.reg, size);
  }

  // An operand is extended to 64 bits, so an address takes all of its register.
  layer::Reg addressRegister(const Name& name) const {
    return namedRegister(name, name.part >= 0 ? std::max(name.size, 8) : name.size);
  }

  x86::Mem addressOf(const Line& line, const Item& item) const {
    const int64_t offset =
        static_cast<int64_t>(static_cast<uint64_t>(item.number) +
                             (item.displacement.exists() ? binding_[item.displacement.part].number : 0));
    if (!isInt32(offset)) throw Mistake{"the displacement is too large in '" + line.text + "'"};
    x86::Mem memory = item.name.exists() ? x86::Mem(addressRegister(item.name), static_cast<int32_t>(offset), item.size)
                                         : x86::ptr_abs(offset, item.size);
    if (item.index.exists()) layer::setIndex(memory, addressRegister(item.index), item.shift);
    if (item.segment != 0) layer::setSegment(memory, item.segment == 'f' ? x86::fs : x86::gs);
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
    if (bound != nullptr && bound->index_reg != kNoRegister)
      layer::setIndex(memory, x86::gpq(bound->index_reg), bound->shift);
    if (item.broadcast > 1)
      layer::setBroadcast(memory, static_cast<x86::Mem::Broadcast>(
                                      std::min(std::countr_zero(static_cast<unsigned>(item.broadcast)), 6)));
    return memory;
  }

  const Binding& binding_;
  layer::Assembler assembler_{kFirstRoom};
  std::vector<asmjit::Label> labels_;
};

}  // namespace

std::vector<uint8_t> assemble(const Template& assembly, const Binding& binding, std::string* listing, Needs* needs) {
  Writer writer(assembly, binding);
  for (const Line& line : assembly.lines) writer.write(line, listing, needs);
  return writer.bytes();
}

}  // namespace limb::isel
