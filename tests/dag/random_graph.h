// Seeded random traces, and the small world of memory that they run in, for checking a pass against the evaluator:
//
//   World world(seed);
//   randomGraph(builder, seed, options);          // with a builder that does not fold
//   const Observation before = world.evaluate(graph);
//   pass(graph);
//   if (world.evaluate(graph) != before) ...
//
// For machine code: reset(), run it with context(), arguments() and refill, then observe() what it handed over.
// A trace has up to four i64 Params, always ends, and never shows an unspecified bit, a NaN's payload or, apart from
// the values that observe() follows, an object's address.
#pragma once

#include <string>

#include "dag/eval/evaluate.h"
#include "dag/ir/builder.h"

namespace limb::dag::testing {

struct RandomOptions {
  int size = 40;       // about how many operations
  bool narrow = true;  // i8 and i16
  bool wide = true;    // odd widths, and those above 64
  bool floats = true;
  bool vectors = true;
  bool memory = true;  // loads and stores; inputs are loaded in any case
  bool calls = true;
  bool guards = true;
  bool loops = true;  // half of the traces then end in Repeat, with no LoopHead: see Optimizer
  bool allocations = true;
};

void randomGraph(Builder& builder, uint64_t seed, const RandomOptions& options = {});

struct Observation {
  int64_t client_number = 0;
  std::vector<uint64_t> words;  // the exit's values, the memory, and every object that these reach

  bool operator==(const Observation&) const = default;
};

class World {
 public:
  explicit World(uint64_t seed);
  World(const World&) = delete;
  ~World();

  void reset();  // to the same contents each time
  void* context() const;
  const uint64_t* arguments() const;  // four
  static void* refill(void* context, void* list);

  Observation observe(int64_t client_number, std::span<const uint64_t> exit_words) const;
  Observation evaluate(const Graph& graph);  // resets, runs the evaluator and observes

 private:
  struct State;
  State* state_;
};

}  // namespace limb::dag::testing
