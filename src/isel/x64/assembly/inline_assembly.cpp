// See inline_assembly.h.
#include "isel/x64/assembly/inline_assembly.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "isel/common/backend.h"

namespace limb::isel {
namespace {

using support::AssemblyParts;
using support::AssemblyProblem;

// Each stub takes a page, and a constant that an instruction holds is seldom wider than a byte.
constexpr size_t kMostStubs = 256;
constexpr Register kSavedRegisters[] = {kRbx, kRbp, kR12, kR13, kR14, kR15, kRax};  // the last aligns the stack

void say(AssemblyProblem& problem, const std::string& text) {
  std::snprintf(problem.text, sizeof problem.text, "%s", text.c_str());
}

// Gives null where it throws.
template <typename Make>
auto orNull(AssemblyProblem& problem, Make make) -> decltype(make()) {
  try {
    return make();
  } catch (const Mistake& mistake) {
    say(problem, mistake.text);
  } catch (const std::bad_alloc&) {
    problem = {"not enough memory"};
  }
  return nullptr;
}

bool needsAlignment(const Line& line) {
  const std::string& name = line.mnemonic;
  const auto is_wide_operand = [](const Item& item) { return item.name.part >= 0 && item.name.size >= 16; };
  return std::ranges::any_of(line.items, is_wide_operand) &&
         (!name.starts_with('v') || name.starts_with("vmova") || name.starts_with("vmovdqa") ||
          name.starts_with("vmovnt"));
}

// The bytes of a part that are in its register.
int heldSize(const Part& part) { return std::max(part.size, 8); }

}  // namespace

InlineAssembly::InlineAssembly(const support::AssemblySource& source, CpuLevel level) : allowed_level_(level) {
  parseConstraints(source, template_);
  parseCode(source.code, template_);
  plain_binding_ = bindInOrder(template_);
  assemble(template_, plain_binding_, nullptr, &needs_);
  needs_alignment_ = std::ranges::any_of(template_.lines, needsAlignment);
  noteOperands();
}

// In a trace, a part that is in memory has a spill slot of its own size, aligned to no more than 16 bytes.
void InlineAssembly::noteOperands() {
  for (Part& part : template_.parts) {
    const bool suits_slot = part.widest_use <= heldSize(part) && (part.widest_use <= 16 || !needs_alignment_);
    if (!suits_slot && !part.may_be_register && part.may_be_memory)
      throw Mistake{"operand " + std::to_string(part.operand) +
                    " is in memory, and is used as larger or more aligned than it is"};
    part.may_be_memory &= suits_slot;
    const CpuLevel level = part.bank == Bank::Mask || part.size > 32 || (only(part.fixed) & kExtendedRegisters) != 0
                               ? CpuLevel::V4
                           : part.size > 16 ? CpuLevel::V3
                                            : CpuLevel::V1;
    if (level > needs_.level) needs_ = {level, level == CpuLevel::V4 ? "AVX512_F" : "AVX", needs_.missing};
  }
}

bool InlineAssembly::isAvailable(AssemblyProblem& reason) {
  return orNull(reason, [this] {
           if (!needs_.missing.empty()) throw Mistake{"the CPU lacks " + needs_.missing};
           if (needs_.level > allowed_level_)
             throw Mistake{"CPU level v" + std::to_string(static_cast<int>(allowed_level_)) + " lacks " +
                           needs_.highest};
           const Stub stub = makeStub(plain_binding_);
           if (std::ranges::none_of(parts(), &Part::isConstant)) only_stub_ = stub;
           return stub;
         }) != nullptr;
}

bool InlineAssembly::accepts(const Binding& binding) const {
  try {
    Needs needs;
    assemble(template_, binding, nullptr, &needs);
    return needs.level <= needs_.level && needs.missing.empty();
  } catch (const Mistake&) {
    return false;
  }
}

// Only a short jump that longer operands push out of its reach can fail here. The state then goes on interpreted.
void InlineAssembly::emit(const Binding& binding, Encoder& encoder) const {
  try {
    const std::vector<uint8_t> bytes = assemble(template_, binding, encoder.listing(), nullptr);
    if (!bytes.empty()) encoder.append(bytes);
  } catch (const Mistake&) {
    throw std::bad_alloc();
  }
}

std::span<const uint8_t> InlineAssembly::writeStub(const Binding& binding, Encoder& encoder) const {
  encoder.start(nullptr, nullptr, false);
  for (const Register reg : kSavedRegisters) encoder(Inst::Push, {physical(reg)});
  encoder(Inst::Mov, {physical(kContextRegister), physical(kArgumentRegisters[0])});
  const auto move_parts = [&](bool are_results) {
    for (size_t index = 0; index < binding.size(); ++index) {
      const Part& part = parts()[index];
      const Operand held = binding[index].sized(heldSize(part));
      const Operand place =
          memoryAt(kContextRegister, static_cast<int64_t>(index * sizeof AssemblyParts::words[0]), held.size);
      if (part.is_result != are_results) continue;
      if (part.flag != Flag::Always) encoder.encode(Inst::Set, {{place.sized(1)}}, 0, part.flag);
      if (held.isRegister())
        encoder(moveFor(part.bank, held.size), {are_results ? place : held, are_results ? held : place});
    }
  };
  move_parts(false);
  const std::vector<uint8_t> body = assemble(template_, binding, nullptr, nullptr);
  if (!body.empty()) encoder.append(body);
  move_parts(true);
  if (needs_.level >= CpuLevel::V3) encoder(Inst::Vzeroupper);
  for (size_t index = std::size(kSavedRegisters); index-- > 0;) encoder(Inst::Pop, {physical(kSavedRegisters[index])});
  encoder(Inst::Ret);
  return encoder.finish({}, 1);
}

InlineAssembly::Stub InlineAssembly::makeStub(const Binding& binding) {
  std::vector<int64_t> constants;
  for (const Operand& operand : binding) {
    if (operand.kind == Operand::Kind::Immediate) constants.push_back(operand.number);
  }
  if (stubs_.size() > kMostStubs) dropStubs();
  std::span<uint8_t>& stub = stubs_[constants];
  if (stub.empty()) {
    Encoder encoder(needs_.level);
    const std::span<const uint8_t> bytes = writeStub(binding, encoder);
    void* memory = mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    std::memcpy(memory, bytes.data(), bytes.size());
    if (mprotect(memory, bytes.size(), PROT_READ | PROT_EXEC) != 0) {
      munmap(memory, bytes.size());
      throw Mistake{"there is no executable memory"};
    }
    stub = {static_cast<uint8_t*>(memory), bytes.size()};
  }
  return reinterpret_cast<Stub>(stub.data());
}

InlineAssembly::Stub InlineAssembly::stubFor(const AssemblyParts& values, AssemblyProblem& problem) {
  if (only_stub_ != nullptr) return only_stub_;
  return orNull(problem, [&] {
    Binding binding = plain_binding_;
    for (size_t index = 0; index < binding.size(); ++index) {
      if (parts()[index].isConstant()) binding[index].number = static_cast<int64_t>(values.words[index][0]);
    }
    return makeStub(binding);
  });
}

void InlineAssembly::dropStubs() {
  for (const auto& [constants, stub] : stubs_) {
    if (!stub.empty()) munmap(stub.data(), stub.size());
  }
  stubs_.clear();
}

support::Assembly* defineAssembly(const support::AssemblySource& source, CpuLevel level, AssemblyProblem& problem) {
  return orNull(problem, [&] { return new InlineAssembly(source, level); });
}

}  // namespace limb::isel
