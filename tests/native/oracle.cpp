// A Lua module of exact integers on GMP, and the C library's rounding, for the native modules to be checked against.
#include <gmpxx.h>

#include <cmath>
#include <cstdlib>
#include <lua.hpp>
#include <new>

namespace {

constexpr const char* kTypeName = "exact integer";

// From an exact integer, a Lua integer, a float (truncated) or a decimal string.
mpz_class argument(lua_State* state, int index) {
  if (void* exact = luaL_testudata(state, index, kTypeName)) return *static_cast<mpz_class*>(exact);
  if (lua_type(state, index) == LUA_TSTRING) return mpz_class(lua_tostring(state, index));
  if (lua_isinteger(state, index) != 0) return mpz_class(static_cast<long>(lua_tointeger(state, index)));
  return mpz_class(luaL_checknumber(state, index));
}

int give(lua_State* state, const mpz_class& value) {
  new (lua_newuserdatauv(state, sizeof value, 0)) mpz_class(value);
  luaL_setmetatable(state, kTypeName);
  return 1;
}

template <void (*kFunction)(mpz_ptr, mpz_srcptr, mpz_srcptr)>
int binary(lua_State* state) {
  mpz_class result;
  kFunction(result.get_mpz_t(), argument(state, 1).get_mpz_t(), argument(state, 2).get_mpz_t());
  return give(state, result);
}

template <void (*kFunction)(mpz_ptr, mpz_srcptr, mp_bitcnt_t)>
int byCount(lua_State* state) {
  mpz_class result;
  kFunction(result.get_mpz_t(), argument(state, 1).get_mpz_t(), luaL_checkinteger(state, 2));
  return give(state, result);
}

int powerModulo(lua_State* state) {
  mpz_class result;
  mpz_powm(result.get_mpz_t(), argument(state, 1).get_mpz_t(), argument(state, 2).get_mpz_t(),
           argument(state, 3).get_mpz_t());
  return give(state, result);
}

// Against a float, by its exact value.
int compare(lua_State* state) {
  const bool is_float = lua_type(state, 2) == LUA_TNUMBER && lua_isinteger(state, 2) == 0;
  lua_pushinteger(
      state, is_float ? cmp(argument(state, 1), lua_tonumber(state, 2)) : cmp(argument(state, 1), argument(state, 2)));
  return 1;
}

int toString(lua_State* state) {
  lua_pushstring(state, argument(state, 1).get_str(static_cast<int>(luaL_optinteger(state, 2, 10))).c_str());
  return 1;
}

// These two take the width of the float as their last argument.
int toFloat(lua_State* state) {
  const std::string text = argument(state, 1).get_str();
  lua_pushnumber(
      state, lua_tointeger(state, 2) == 32 ? std::strtof(text.c_str(), nullptr) : std::strtod(text.c_str(), nullptr));
  return 1;
}

int fusedMultiplyAdd(lua_State* state) {
  const double a = lua_tonumber(state, 1);
  const double b = lua_tonumber(state, 2);
  const double c = lua_tonumber(state, 3);
  lua_pushnumber(state, lua_tointeger(state, 4) == 32 ? std::fmaf(a, b, c) : std::fma(a, b, c));
  return 1;
}

int destroy(lua_State* state) {
  static_cast<mpz_class*>(lua_touserdata(state, 1))->~mpz_class();
  return 0;
}

int invert(lua_State* state) {
  mpz_class inverse;
  mpz_invert(inverse.get_mpz_t(), argument(state, 1).get_mpz_t(), argument(state, 2).get_mpz_t());
  return give(state, inverse);
}

constexpr luaL_Reg kFunctions[] = {
    {"new", [](lua_State* state) { return give(state, argument(state, 1)); }},
    {"__add", binary<mpz_add>},
    {"__sub", binary<mpz_sub>},
    {"__mul", binary<mpz_mul>},
    {"__idiv", binary<mpz_fdiv_q>},
    {"__mod", binary<mpz_fdiv_r>},
    {"__band", binary<mpz_and>},
    {"__bor", binary<mpz_ior>},
    {"__bxor", binary<mpz_xor>},
    {"__shl", byCount<mpz_mul_2exp>},
    {"__shr", byCount<mpz_fdiv_q_2exp>},
    {"__tostring", toString},
    {"__gc", destroy},
    {"quot", binary<mpz_tdiv_q>},
    {"rem", binary<mpz_tdiv_r>},
    {"gcd", binary<mpz_gcd>},
    {"invmod", invert},
    {"isqrt", [](lua_State* state) { return give(state, sqrt(argument(state, 1))); }},
    {"low_bits", byCount<mpz_fdiv_r_2exp>},
    {"powmod", powerModulo},
    {"compare", compare},
    {"tostring", toString},
    {"tofloat", toFloat},
    {"fma", fusedMultiplyAdd},
    {nullptr, nullptr},
};

}  // namespace

extern "C" int luaopen_oracle(lua_State* state) {
  luaL_newmetatable(state, kTypeName);
  luaL_setfuncs(state, kFunctions, 0);
  lua_pushvalue(state, -1);
  lua_setfield(state, -2, "__index");
  return 1;
}
