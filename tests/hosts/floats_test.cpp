// A host may trap on invalid operations, division by zero and overflow. Limb then does none that the script does not.
#include <cfenv>

#include "../api/fixture.h"

namespace {

constexpr int kExceptions = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

// The body runs in a hot loop, where `x` is now and then the odd value and else an ordinary one.
struct Sample {
  const char* odd_value;
  const char* body;
};
constexpr Sample kSamples[] = {
    {"0.0", "if x ~= 0 then r = 1 / x end"},
    {"0", "if x ~= 0 then r = i / x end"},
    {"0.0", "r = x ~= 0 and i // x or 1.5"},
    {"1e300", "if x < 1e100 then r = x * x end"},
    {"1.7e308", "if x < 1e100 then r = x + 1.7e308 end"},
    {"huge", "if x < huge then r = x - x end"},
    {"huge", "if x < huge then r = x % 3.0 end"},
    {"huge", "if x < huge then r = x * 0.0 end"},
    {"nan", "if x == x then if x > r then r = x end end"},
    {"nan", "if x == x and x < 5 then r = 1.5 end"},
    {"nan", "r = (x == i or x == 2) and 1.5 or 0.5"},
    {"nan", "r = rawequal(x, i) and 1.5 or 0.5"},
    {"1e300", "r = t[x] or 0.5"},
    {"-huge", "r = t[x] or 0.5"},
    {"2^63", "t[x] = 1.5"},
    {"1e300", "r = math.floor(x) + math.ceil(-x)"},
    {"huge", "r = math.floor(x) > i and 1.5 or 0.5"},
    {"1e300", "r = math.tointeger(x) or 0"},
    {"1e300", "r = (i < x or x <= i or x == i) and 1.5 or 0.5"},
    {"1e300", "r = pcall(function() return x | 1 end) and 1.5 or 0.5"},
    {"1e300", "r = pcall(string.rep, '', x) and 1.5 or 0.5"},
    {"1e300", "r = math.modf(x) > 0 and 1.5 or 0.5"},
    {"huge", "r = i % x + math.fmod(i, x)"},
    {"1e-307", "r = 1e300 % x"},
    {"1e300", "r = x % 0.5 + x % 8.0 + x % 1e-300"},
    {"huge", "for j = 1, x do r = j break end"},
    {"-1e300", "for j = 1, x, -1 do r = j break end"},
    {"1e300", "r = #tostring(x) + #('%.2f %g'):format(x, x)"},
    {"huge", "r = #tostring(x) + #('%.2f %g'):format(x, x)"},
    {"nan", "r = #tostring(x) + #('%.2f %g'):format(x, x) > 0 and 1.5 or 0.5"},
};

std::string scriptOf(const Sample& sample) {
  return std::string("local huge, nan, t, odd = math.huge, nan, {1.5, 2.5, 3.5}, 0 local value = ") + sample.odd_value +
         " local one = math.type(value) == 'float' and 1.0 or 1 for i = 1, 20000 do"
         " local is_odd = i > 3000 and i * 7919 % 13 < 5 local r, x = 0.5, is_odd and value or (i % 3 + 1) * one " +
         sample.body + " t.result, odd = r, odd + (is_odd and 1 or 0) end return odd";
}

}  // namespace

TEST_CASE_METHOD(Lua, "no operation traps or leaves a flag that the script has guarded against") {
  const Sample sample = GENERATE(from_range(std::begin(kSamples), std::end(kSamples)));
  CAPTURE(sample.odd_value, sample.body);
  run("nan = 0 / 0");
  std::feclearexcept(kExceptions);
  CHECK(run(scriptOf(sample)) == "6538");
  REQUIRE(std::fetestexcept(kExceptions) == 0);
  feenableexcept(kExceptions);
  const std::string results = run(scriptOf(sample));
  fedisableexcept(kExceptions);
  CHECK(results == "6538");
}

TEST_CASE_METHOD(Lua, "a vectorized loop computes nothing for the passes after its exit") {
  const std::string body =
      GENERATE("if x[i] > 5 then break end y[i] = 1 / x[i]", "y[i] = 1 / x[i] if n[i] == 0 then break end",
               "if 1 / x[i] < 0.2 then break end y[i] = x[i]");
  CAPTURE(body);
  run("x, y, n = {}, {}, {} for i = 1, 64 do x[i], y[i], n[i] = 1.0, 0.0, 1 end x[20], x[21], x[22], n[20] = 9.0, 0.0, "
      "0 / 0, 0");
  std::feclearexcept(kExceptions);
  CHECK(run("for _ = 1, 500 do for i = 1, 64 do " + body + " end end return y[19], y[21]") == "1.0 0.0");
  CHECK(std::fetestexcept(kExceptions) == 0);
}
