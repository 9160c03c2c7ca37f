// The loops that the latency benchmark compiles, as graphs and as the same thing in LLVM's IR.
#pragma once

#include <string>

#include "dag/builder.h"

namespace limb::bench {

// Each step of the body checks a tag, loads a value, multiplies and adds it into the carried one, and stores that.
struct Loop {
  const char* name;
  dag::Type type;
  dag::Op multiply;
  dag::Op add;
};

constexpr Loop kLoops[] = {
    {"scalar", dag::kF64, dag::Op::FMul, dag::Op::FAdd},
    {"wide", dag::Type::integer(256), dag::Op::Mul, dag::Op::Add},
    {"vector", dag::Type::vector(dag::kF32, 16), dag::Op::FMul, dag::Op::FAdd},
};

void buildLoop(dag::Builder& builder, const Loop& loop, int nodes);

// A function for a graph from buildLoop. Its guards all leave by one return, with no snapshots, which favours LLVM.
std::string toLlvm(const dag::Graph& graph, int number);

}  // namespace limb::bench
