// The few instructions that are written or changed outside a compilation.
#include "isel/x64/patching.h"

#include <cstring>

#include "isel/x64/encoding/encoder.h"

namespace limb::isel {

void writeEntryStub(uint8_t* bytes, const uint8_t* address, uint32_t exit_number, const Stubs& stubs) {
  std::memset(bytes, 0xcc, kEntryStubSize);
  bytes[0] = 0x68;  // push imm32
  std::memcpy(bytes + 1, &exit_number, sizeof exit_number);
  bytes[5] = 0xe9;
  writeDisplacement(bytes + 10, address + 10, stubs.exit);
}

void patchExit(const Code& code, uint32_t exit, uint8_t* address, const void* target) {
  if (target == nullptr) target = address + stubOffsetOf(code, exit);
  for (const uint32_t end : branchesOf(code, exit)) writeDisplacement(address + end, address + end, target);
}

// Both forms take six bytes, so that a call that is under way returns to the same place. The direct one is padded with
// an address-size prefix, which it ignores.
void patchLink(const LinkSite& link, uint8_t* address, const void* target) {
  uint8_t* site = address + link.offset;
  const bool is_direct = target != nullptr;
  site[0] = is_direct ? 0x67 : 0xff;
  site[1] = is_direct ? (link.is_call ? 0xe8 : 0xe9) : (link.is_call ? 0x15 : 0x25);
  writeDisplacement(site + 6, site + 6, is_direct ? target : link.slot);
}

}  // namespace limb::isel
