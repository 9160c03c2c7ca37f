// Asks glibc, which has already run cpuid and knows what the kernel has enabled.
#include "isel/x64/target.h"

// The header is written for C.
#define _Bool bool
#include <sys/platform/x86.h>

namespace limb::isel {

CpuLevel hostCpuLevel() {
#define HAS CPU_FEATURE_ACTIVE
  if (!(HAS(SSE3) && HAS(SSSE3) && HAS(SSE4_1) && HAS(SSE4_2) && HAS(POPCNT) && HAS(CMPXCHG16B))) return CpuLevel::V1;
  if (!(HAS(AVX) && HAS(AVX2) && HAS(BMI1) && HAS(BMI2) && HAS(F16C) && HAS(FMA) && HAS(LZCNT) && HAS(MOVBE))) {
    return CpuLevel::V2;
  }
  if (!(HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ) && HAS(AVX512VL))) return CpuLevel::V3;
  return CpuLevel::V4;
#undef HAS
}

}  // namespace limb::isel
