// What a hot exit may call for in place of a plain side trace: a better recording, or another copy of its loop.
#include <utility>

#include "jit/engine.h"
#include "jit/record/ops/selects.h"

namespace limb::jit {

namespace {

constexpr size_t kMostChildrenLost = 6;  // for the sake of a select
constexpr int kLongStreak = 10;
constexpr int kMostDepartures = 3;
// For each trace that a renewal would drop, so that it costs a small share of the time that the detours took.
constexpr int64_t kDetoursPerTrace = 30000;
constexpr int kMostRenewals = 12;

// Such a loop, as that of an interpreter is, has no usual way to be compiled for.
bool isManyWayed(const Trace& loop) {
  constexpr int kManyWays = 5;
  const auto is_detour = [&loop](const Trace* child) {
    return !child->is_dead && child->parent_exit < loop.peeled_exits;
  };
  return std::ranges::count_if(loop.children, is_detour) >= kManyWays;
}

uint32_t treeSize(const Trace& root) {
  std::vector<const Trace*> tree{&root};
  for (size_t index = 0; index < tree.size(); ++index)
    tree.insert(tree.end(), tree[index]->children.begin(), tree[index]->children.end());
  return static_cast<uint32_t>(tree.size());
}

}  // namespace

// Notes that a guess was wrong, or that a branch could be a select. Gives whether a new recording would differ.
bool Engine::widen(const Trace& trace, uint32_t exit_index) {
  const isel::ExitSite& site = trace.code.exits[exit_index];
  const auto kind = static_cast<ExitKind>(site.client_number);
  const SnapshotLayout& layout = trace.layouts[site.snapshot_number];
  Profile& profile = profileOf(trace.framesOf(layout).back().prototype);
  const int pc = layout.pc + layout.to_guard;
  if (kind != ExitKind::Guess && (kind != ExitKind::Branch || !regionAt(profile.flow, pc))) return false;
  uint16_t& widened = profile.at(pc).widened;
  const uint16_t before = std::exchange(widened, widened | 1 << static_cast<int>(kind));
  return kind == ExitKind::Guess || before != widened;
}

// For a hot exit that calls for a better trace in place of a side trace.
bool Engine::recordsAgain(Trace& trace, uint32_t exit_index) {
  const bool is_guess = static_cast<ExitKind>(trace.code.exits[exit_index].client_number) == ExitKind::Guess;
  if (!widen(trace, exit_index) || (!is_guess && trace.children.size() > kMostChildrenLost)) return false;
  // Others that have been taken would soon cost another recording each.
  for (uint32_t other = 0; other < trace.code.exits.size(); ++other) {
    if (exits_[trace.first_exit + other].warmth.count > 1) widen(trace, other);
  }
  kill(trace);
  return true;
}

// Counts how many passes in a row of a numeric loop have left by this exit.
void Engine::noteFirstPassExit(const lua_State* state, const Trace& trace, uint32_t number) {
  const Position& start = trace.entry->site->position;
  const Flow& flow = profileOf(start.frames.back().prototype).flow;
  const vm::Bytecode back = flow.at(flow.loopAt(start.pc)->end);
  const SnapshotLayout& layout = trace.layouts[trace.code.exits[number - trace.first_exit].snapshot_number];
  const int base = start.frames.back().base - trace.framesOf(layout).back().base;
  const uint64_t left = back.opcode() == vm::Opcode::ForLoop ? state->base[base + back.a() + vm::kForLimit].bits : 0;
  streak_ = {number, left, streak_.exit == number && streak_.passes_left == left + 1 ? streak_.length + 1 : 0};
}

// Whether passes that leave by this exit of the first pass mostly come one after another. The same guard in later
// passes then seldom fails, or was hoisted.
bool Engine::isUsualWay(const Trace& trace, uint32_t exit_index) {
  const std::vector<isel::ExitSite>& sites = trace.code.exits;
  const Exit* exits = exits_.data() + trace.first_exit;
  bool is_rare_later = true;
  for (size_t later = trace.peeled_exits; later < sites.size(); ++later) {
    if (sites[later].snapshot_number != sites[exit_index].snapshot_number) continue;
    is_rare_later &= !exits[later].has_side_trace && exits[later].warmth.count <= exits[exit_index].warmth.count / 4;
  }
  int32_t others = 0;
  for (size_t other = 0; other < trace.peeled_exits; ++other)
    others += other == exit_index ? 0 : exits[other].warmth.count;
  const bool leads = is_rare_later && exits[exit_index].warmth.count > others && !isManyWayed(trace);
  return (leads || streak_.length >= kLongStreak) && trace.entry->departures < kMostDepartures;
}

// A way that was usual when a loop was recorded may never be taken again. Each renewal waits four times as long.
void Engine::renewIfStale(Entry& loop) {
  loop.detours_left = kDetoursPerTrace << 2 * loop.renewals;
  if (isManyWayed(*loop.trace) || loop.detour_rounds++ < treeSize(*loop.trace)) return;
  loop.detour_rounds = 0;
  loop.renewals += loop.renewals < kMostRenewals ? 1 : 0;
  kill(*loop.trace);
}

}  // namespace limb::jit
