// See revision.h.
#include "jit/tiering/revision.h"

#include <algorithm>

#include "jit/record/ops/selects.h"

namespace limb::jit {
namespace {

bool hasManyWays(const Trace& loop) {
  const auto is_side_pass = [&loop](const Trace* child) {
    return !child->is_dead && child->parent_exit < loop.peeled_exits;
  };
  return std::ranges::count_if(loop.children, is_side_pass) >= kManyWays;
}

uint32_t treeSize(const Trace& root) {
  std::vector<const Trace*> tree{&root};
  for (size_t index = 0; index < tree.size(); ++index)
    tree.insert(tree.end(), tree[index]->children.begin(), tree[index]->children.end());
  return static_cast<uint32_t>(tree.size());
}

}  // namespace

// Notes that a guess was wrong, or that a branch could be a select. Gives whether a new recording would differ.
bool Reviser::widen(const Trace& trace, uint32_t exit_index) {
  const ExitKind kind = trace.kindOf(exit_index);
  const SnapshotLayout& layout = trace.layoutOf(exit_index);
  FunctionInfo& function = traces_.infoOf(trace.framesOf(layout).back().prototype);
  const int pc = layout.pc + layout.to_guard;
  if (kind != ExitKind::Guess && (kind != ExitKind::Branch || !regionAt(function.flow(), pc))) return false;
  const bool was_widened = function.isWidened(pc, kind);
  function.widen(pc, kind);
  return kind == ExitKind::Guess || !was_widened;
}

bool Reviser::recordsAgain(Trace& trace, uint32_t exit_index) {
  const bool is_guess = trace.kindOf(exit_index) == ExitKind::Guess;
  if (!widen(trace, exit_index) || (!is_guess && trace.children.size() > kMostChildrenLost)) return false;
  // Others that have been taken would soon cost another recording each.
  for (uint32_t other = 0; other < trace.code.exits.size(); ++other) {
    if (traces_.exit(trace.first_exit + other).warmth.count > 1) widen(trace, other);
  }
  traces_.kill(trace);
  return true;
}

// Two exits are from passes in a row when the loop's count has gone down by one between them.
void Reviser::noteFirstPassExit(const lua_State* state, const Trace& trace, uint32_t exit_index) {
  const Position& start = trace.entry->site->position;
  const Flow& flow = traces_.infoOf(start.frames.back().prototype).flow();
  const vm::Bytecode back = flow.at(flow.loopAt(start.pc)->end);
  const int base = start.frames.back().base - trace.framesOf(trace.layoutOf(exit_index)).back().base;
  const uint64_t left = back.opcode() == vm::Opcode::ForLoop ? state->base[base + back.a() + vm::kForLimit].bits : 0;
  const uint32_t number = trace.first_exit + exit_index;
  streak_ = {number, left, streak_.exit == number && streak_.passes_left == left + 1 ? streak_.length + 1 : 0};
}

// A side pass comes back in at the first pass. So if side passes come one after another, the first pass's copy of the
// guard fails far more often than the copy in later passes, and than the other guards of the first pass.
bool Reviser::isUsualWay(const Trace& trace, uint32_t exit_index) const {
  const std::vector<isel::ExitSite>& sites = trace.code.exits;
  const Exit* exits = &traces_.exit(trace.first_exit);
  bool is_rare_later = true;
  for (size_t later = trace.peeled_exits; later < sites.size(); ++later) {
    if (sites[later].snapshot_number != sites[exit_index].snapshot_number) continue;
    is_rare_later &= !exits[later].has_side_trace && exits[later].warmth.count <= exits[exit_index].warmth.count / 4;
  }
  int32_t others = 0;
  for (size_t other = 0; other < trace.peeled_exits; ++other)
    others += other == exit_index ? 0 : exits[other].warmth.count;
  return (is_rare_later && exits[exit_index].warmth.count > others && !hasManyWays(trace)) ||
         streak_.length >= kLongStreak;
}

bool Reviser::claimsAlternative(Trace& trace, uint32_t exit_index) {
  if (trace.kindOf(exit_index) == ExitKind::Shared) return false;  // its side trace ends the cause
  if (exit_index >= trace.peeled_exits || trace.entry->alternative_links >= kMostAlternativeLinks ||
      !isUsualWay(trace, exit_index)) {
    return false;
  }
  ++trace.entry->alternative_links;
  return true;
}

// The count runs out once for each trace that would be dropped, and each recompilation waits four times as long.
void Reviser::recompileIfStale(Entry& loop) {
  loop.side_passes_left = kSidePassesPerTrace << 2 * loop.recompilations;
  if (hasManyWays(*loop.trace) || loop.side_pass_rounds++ < treeSize(*loop.trace)) return;
  loop.side_pass_rounds = 0;
  loop.recompilations += loop.recompilations < kMostRecompilationWaits ? 1 : 0;
  traces_.kill(*loop.trace);
}

}  // namespace limb::jit
