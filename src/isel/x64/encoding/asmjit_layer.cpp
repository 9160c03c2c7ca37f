// See asmjit_layer.h.
#include "isel/x64/encoding/asmjit_layer.h"

#include <cstdio>
#include <cstdlib>

// Debian's archive has these in a member that is not position-independent. Defining them keeps that member out.
ASMJIT_BEGIN_NAMESPACE
const char* DebugUtils::LIMB_ASMJIT_NAME(errorAsString, error_as_string)(Error) noexcept {
  return "the instruction cannot be encoded";
}
void DebugUtils::LIMB_ASMJIT_NAME(debugOutput, debug_output)(const char* str) noexcept { std::fputs(str, stderr); }
void DebugUtils::LIMB_ASMJIT_NAME(assertionFailed, assertion_failure)(const char* file, int line,
                                                                      const char* msg) noexcept {
  std::fprintf(stderr, "limb: internal error at %s:%d: %s\n", file, line, msg);
  std::abort();
}
ASMJIT_END_NAMESPACE

namespace limb::isel::layer {

asmjit::InstId findInstruction(std::string_view name) {
  return asmjit::InstAPI::LIMB_ASMJIT_NAME(stringToInstId, string_to_inst_id)(kArch, name.data(), name.size());
}

std::string describe(const Mnemonic& mnemonic, Operands operands) {
  asmjit::String text;
  asmjit::Formatter::LIMB_ASMJIT_NAME(formatInstruction, format_instruction)(text, asmjit::FormatFlags::kHexImms,
                                                                             nullptr, kArch, mnemonic.whole(),
#if ASMJIT_LIBRARY_VERSION >= 0x11200
                                                                             {operands.data(), operands.size()}
#else
                                                                             operands.data(), operands.size()
#endif
  );
  return {text.data(), text.size()};
}

asmjit::CpuFeatures featuresOf(const Mnemonic& mnemonic, Operands operands) {
  asmjit::CpuFeatures features;
  const bool is_known = isOk(asmjit::InstAPI::LIMB_ASMJIT_NAME(queryFeatures, query_features)(
      kArch, mnemonic.whole(), operands.data(), operands.size(), &features));
  return is_known ? features : asmjit::CpuFeatures();
}

std::string nameOfFeature(uint32_t feature) {
  asmjit::String text;
  asmjit::Formatter::LIMB_ASMJIT_NAME(formatFeature, format_feature)(text, kArch, feature);
  return {text.data(), text.size()};
}

void failToEncode(const std::string& instruction) {
  asmjit::DebugUtils::LIMB_ASMJIT_NAME(assertionFailed, assertion_failure)(__FILE__, __LINE__, instruction.c_str());
}

Assembler::Assembler(size_t room) {
  const bool is_ready = isOk(holder_.init(asmjit::Environment::host())) &&
                        isOk(holder_.LIMB_ASMJIT_NAME(reserveBuffer, reserve_buffer)(
                            &holder_.LIMB_ASMJIT_NAME(textSection, text_section)()->buffer(), room)) &&
                        isOk(holder_.attach(&x86_));
  if (!is_ready) throw std::bad_alloc();
}

void Assembler::setValidating(bool is_validating) {
  constexpr auto kOption = asmjit::DiagnosticOptions::kValidateAssembler;
  x86_.LIMB_ASMJIT_NAME(clearDiagnosticOptions, clear_diagnostic_options)(kOption);
  if (is_validating) x86_.LIMB_ASMJIT_NAME(addDiagnosticOptions, add_diagnostic_options)(kOption);
}

}  // namespace limb::isel::layer
