// The x86-64 micro-architecture levels: SSE2, SSE4.2, AVX2 with BMI and FMA, and AVX-512.
#pragma once

#include <cstdint>

namespace limb::isel {

enum class CpuLevel : uint8_t { V1 = 1, V2, V3, V4 };

CpuLevel hostCpuLevel();

}  // namespace limb::isel
