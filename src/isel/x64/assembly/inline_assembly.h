// One definition of inline assembly. A trace has its instructions inline, on whichever operands suit that place. The
// other tiers call a *stub*, which has them between loads and stores of all its parts.
#pragma once

#include <map>

#include "isel/x64/assembly/template.h"
#include "isel/x64/encoding/encoder.h"

namespace limb::isel {

class InlineAssembly final : public support::Assembly {
 public:
  InlineAssembly(const support::AssemblySource& source, CpuLevel level);
  InlineAssembly(const InlineAssembly&) = delete;
  ~InlineAssembly() { dropStubs(); }
  static const InlineAssembly& at(int64_t address) {
    return *static_cast<const InlineAssembly*>(reinterpret_cast<const Assembly*>(address));
  }

  support::Carrier carrierOf(int operand) const override { return template_.carriers[operand]; }
  bool clobbersMemory() const override { return template_.clobbers_memory; }
  int level() const override { return static_cast<int>(needs_.level); }
  bool isAvailable(support::AssemblyProblem& reason) override;
  Stub stubFor(const support::AssemblyParts& parts, support::AssemblyProblem& problem) override;
  void destroy() override { delete this; }

  std::span<const Part> parts() const { return template_.parts; }
  RegisterSet clobbers() const { return template_.clobbers; }
  const Binding& plainBinding() const { return plain_binding_; }
  // Whether an operand in memory may be anywhere. Older instructions, and some moves, want a vector aligned.
  bool takesUnaligned(const Part& part) const { return part.widest_use < 16 || !needs_alignment_; }
  bool accepts(const Binding& binding) const;
  void emit(const Binding& binding, Encoder& encoder) const;

 private:
  void noteOperands();
  std::span<const uint8_t> writeStub(const Binding& binding, Encoder& encoder) const;
  Stub makeStub(const Binding& binding);
  void dropStubs();

  Template template_;
  Binding plain_binding_;
  CpuLevel allowed_level_;
  Needs needs_;
  bool needs_alignment_ = false;
  std::map<std::vector<int64_t>, std::span<uint8_t>> stubs_;  // by their constants
  Stub only_stub_ = nullptr;                                  // where there are no constants
};

}  // namespace limb::isel
