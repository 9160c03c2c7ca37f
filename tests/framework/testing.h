// Catch2, whether it is version 2 or 3, under the names of 3.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)

#include <catch2/catch_all.hpp>

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

#else

#include <catch2/catch.hpp>

// NOLINTNEXTLINE(readability-identifier-naming)
inline auto ContainsSubstring(const std::string& part) { return Catch::Matchers::Contains(part); }

namespace Catch {  // NOLINT(readability-identifier-naming)
inline unsigned getSeed() { return rngSeed(); }
}  // namespace Catch

#endif
