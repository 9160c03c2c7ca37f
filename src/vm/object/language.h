// The version of Lua that this build is for. The VM and the JIT are compiled once for each.
//
// The parser, the chunk format, the library and the C API ask kIsLua55. Everything else asks for a rule by its name.
#pragma once

#include "lua.h"

namespace limb::vm {

constexpr bool kIsLua55 = LUA_VERSION_NUM == 505;

struct Language {
  bool has_vararg_parameter;  // a register after the others, for the name that `...` may have
  bool has_compact_loops;     // see bytecode/loop_layout.h
  bool prints_floats_exactly;
  bool derives_less_equal;  // from __lt, where there is no __le
  bool replaces_nil_errors;
  bool counts_extra_arguments;  // that __call has added, for the debug interface
  int close_arguments;          // of __close, when there is no error
  int pairs_results;
  int longest_call_chain;  // of __call. Zero where only the stack limits it
};

constexpr Language kLua54{.derives_less_equal = true, .close_arguments = 2, .pairs_results = 3};
constexpr Language kLua55{.has_vararg_parameter = true,
                          .has_compact_loops = true,
                          .prints_floats_exactly = true,
                          .replaces_nil_errors = true,
                          .counts_extra_arguments = true,
                          .close_arguments = 1,
                          .pairs_results = 4,
                          .longest_call_chain = 15};
constexpr Language kLanguage = kIsLua55 ? kLua55 : kLua54;

}  // namespace limb::vm
