// The memory that random traces run in; see random_graph.h.
#include <bit>
#include <cstdlib>

#include "random_graph.h"
#include "test_host.h"
#include "world_layout.h"

namespace limb::dag::testing {
namespace {

constexpr int kObjectCount = 2048;
constexpr int kFreeCells = 5;  // few, so that both ways to allocate are taken

}  // namespace

struct World::State {
  Shared shared;
  Shared initial;
  uint64_t arguments[4];
  uint64_t objects[kObjectCount][kObjectWords];
  int used;
};

World::World(uint64_t seed) : state_(new State) {
  Random random(~seed);
  Shared& initial = state_->initial;
  initial = {{state_->objects[1], state_->objects[kFreeCells]}, state_, reinterpret_cast<uint64_t>(state_->objects[0])};
  for (uint64_t* region : {initial.inputs, initial.data[0], initial.data[1]}) {
    for (int index = 0; index < kRegionBytes / 8; ++index) {
      region[index] = random.oneIn(6) ? std::bit_cast<uint64_t>((random.below(4000) - 2000) / 8.0) : random.edgy();
    }
  }
  for (int index = 0; index < 4; ++index) {
    state_->arguments[index] =
        index < 2 ? reinterpret_cast<uint64_t>(state_->shared.data[0] + random.below(3)) : random.edgy();
  }
  reset();
}

World::~World() { delete state_; }

void World::reset() {
  state_->shared = state_->initial;
  const uint64_t root = state_->shared.root;
  const uint64_t words[kObjectWords] = {0x0102030405060708, root, root + kNumbersOffset, 1, 2, 3};
  for (int index = 0; index < kObjectWords; ++index) state_->objects[0][index] = words[index];
  state_->objects[kFreeCells][0] = state_->objects[kFreeCells][1] = 0;
  state_->used = kFreeCells + 1;
}

void* World::context() const { return &state_->shared; }
const uint64_t* World::arguments() const { return state_->arguments; }

void* World::refill(void* context, void*) {
  State& state = *static_cast<State*>(static_cast<Shared*>(context)->world);
  if (state.used == kObjectCount) std::abort();
  return state.objects[state.used++];
}

// Objects are numbered in the order in which they are reached, since passes change their addresses.
Observation World::observe(int64_t client_number, std::span<const uint64_t> exit_words) const {
  Observation seen{client_number, {exit_words.begin(), exit_words.end()}};
  std::vector<uint64_t>& words = seen.words;
  words.push_back(state_->shared.root);
  for (const auto& region : state_->shared.data) words.insert(words.end(), std::begin(region), std::end(region));
  std::vector<uint64_t> numbers(state_->used);
  uint64_t count = 0;
  constexpr size_t kSize = sizeof state_->objects[0];
  for (size_t done = 0; done < words.size(); ++done) {
    const uint64_t offset = words[done] - reinterpret_cast<uint64_t>(state_->objects);
    if (offset >= state_->used * kSize) continue;
    const size_t object = offset / kSize;
    if (numbers[object] == 0) {
      numbers[object] = ++count;
      words.insert(words.end(), std::begin(state_->objects[object]), std::end(state_->objects[object]));
    }
    words[done] = 0x0b1ec70000000000 + numbers[object] * 256 + offset % kSize;
  }
  return seen;
}

Observation World::evaluate(const Graph& graph) {
  reset();
  Environment environment{.context = context(), .max_iterations = 64};
  for (const uint64_t argument : state_->arguments) environment.params.push_back({argument});
  const Outcome outcome = dag::evaluate(graph, environment, TestHost(context(), refill));
  return observe(outcome.client_number, outcome.words);
}

}  // namespace limb::dag::testing
