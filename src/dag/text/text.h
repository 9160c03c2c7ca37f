// The text form of a graph, for dumps and tests. What is printed parses back.
//
//   trace @name(%x: i64, %p: i64) {       ; the Params, in order
//     %a = add %x, 8 nsw                  ; opcodes in lower case, and flags by their names in flags.h
//     %w = zeroextend i128 %a             ; a type only where it is not that of the first operand
//     %c = compare lessu %a, 0x10         ; conditions, and the operations of reduce and atomicupdate, by name
//     %v = load f64 %p #16 alias=3 field  ; #N is the immediate
//     store %p, i8 3 #8 alias=3           ; a constant is an i64, or of the other operands' type, unless it says
//     %u = fmul f32x2 <1.5, 2.0>, 0.5     ; a vector constant lists its lanes, or is one number for all
//     %r = call i64 4096, %x reads=0x6 writes=0x2
//     %s = snapshot %x, %r #7
//     guard %c, %s
//     return %v
//   }
#pragma once

#include <string>
#include <string_view>

#include "dag/ir/builder.h"

namespace limb::dag {

std::string toText(Type type);

// Nodes are named by their references, and Params by `param_names` where it has them. Constants appear where used.
std::string toText(const Graph& graph, std::string_view name = "trace", std::span<const std::string> param_names = {});
std::string nodeToText(const Graph& graph, Ref ref);  // one line, without its end

struct ParsedTrace {
  std::string name;
  std::vector<std::string> param_names;
  std::string error;  // empty, or the line and the cause
};

// Emits the first trace in `text` through the builder. It may use the opcodes of the graph's dialect.
ParsedTrace parse(std::string_view text, Builder& builder);

}  // namespace limb::dag
