// Compiled traces, and the places where they can be entered.
//
// A Site is a position in the program, inlined callers included. It has a few Entries, which differ in what they
// assume of the slots. An entry that has no trace yet leads to a landing, which counts and goes to the interpreter.
#pragma once

#include <memory>
#include <vector>

#include "isel/common/backend.h"
#include "jit/code/flow.h"
#include "jit/code/position.h"
#include "jit/tiering/policy.h"

namespace limb::jit {

struct Site;
struct Trace;

struct Entry {
  Site* site = nullptr;
  // Until it is compiled, what every trace that links here knows. Then, the part of that which its trace relies on.
  std::vector<Fact> facts;
  std::vector<ShadowSlot> shadows;
  const void** slot = nullptr;  // holds the trace's address, or else the landing's
  const void* landing = nullptr;
  Trace* trace = nullptr;
  struct Linker {
    Trace* trace;
    uint32_t link;  // in its Code::links
    bool is_direct;
  };
  std::vector<Linker> linkers;
  Warmth warmth;
  // A loop is compiled for one way through it. Passes that keep going another way move on to a second copy, and so on.
  Entry* alternative = nullptr;
  uint8_t rank = 0;        // how many copies come before this one; only those lead here
  uint8_t departures = 0;  // side traces that lead to `alternative`
  // Passes that leave the first pass's code and come back. After enough of them, the loop is recorded again.
  int64_t detours_left = 0;
  uint32_t detour_rounds = 0;
  uint8_t renewals = 0;
  bool is_unlinked = false;  // only the interpreter has come here, so its facts may still be replaced
  bool is_public = false;    // `slot` is a field of the VM's, and whoever comes through it knows nothing
};

struct Site {
  Position position;
  std::vector<std::unique_ptr<Entry>> entries;
  Warmth warmth;   // of arrivals from the runtime
  int copies = 0;  // how many traces pass through it, if it is a join
};

// What the compiler keeps for a prototype.
struct Profile {
  struct Instruction {
    std::vector<std::unique_ptr<Site>> sites;
    Site* plain_site = nullptr;  // running, with no inlined frames: the one that the interpreter enters
    uint16_t widened = 0;        // a bit for each ExitKind whose guards here have failed too often
    uint8_t refusals = 0;        // recordings that were dropped here
  };

  Profile(const vm::Global* global, vm::Prototype* owner)
      : prototype(owner), flow(global, owner), indices_(owner->code.size) {}

  const Instruction* find(int pc) const { return indices_[pc] == 0 ? nullptr : &instructions_[indices_[pc] - 1]; }
  Instruction& at(int pc);
  Site* findSite(const Position& position) const;
  Site& plainSiteAt(int pc);
  Site& siteAt(const Position& position);

  vm::Prototype* prototype;
  Flow flow;
  size_t index = 0;  // in the compiler's list

 private:
  std::vector<uint32_t> indices_;  // few instructions have anything, so the rest cost only this
  std::vector<Instruction> instructions_;
};

// A watched field, upvalue or metatable that a trace took as a constant.
struct Dependency {
  vm::Object* object;
  vm::String* key;

  bool operator==(const Dependency&) const = default;
};

struct Trace {
  uint32_t number = 0;
  uint8_t* address = nullptr;
  uint32_t size = 0;
  uint32_t first_exit = 0;
  bool is_dead = false;

  Entry* entry = nullptr;  // or else it is a side trace of:
  Trace* parent = nullptr;
  uint32_t parent_exit = 0;
  std::vector<Trace*> children;
  Entry* home = nullptr;   // that of its first ancestor
  bool is_detour = false;  // it, or an ancestor, starts in the first pass of a loop
  bool seeks_alternative = false;
  bool starts_advanced = false;  // a bytecode has been completed between `home` and its start
  uint32_t peeled_exits = 0;     // how many of its exits are in the first pass of its loop, which has code of its own
  uint8_t chain = 0;             // how many of its ancestors in a row failed at the instruction that it starts with

  isel::Code code;
  std::vector<SnapshotLayout> layouts;
  std::vector<SlotRecord> records;
  std::vector<InlineFrame> frames;
  // The objects whose addresses are in its code. It dies with any of them, but for shapes and strings, which it keeps.
  std::vector<vm::Object*> references;

  ptrdiff_t recordBytes() const;  // in its lists, which go when it dies
  std::span<const SlotRecord> recordsOf(const SnapshotLayout& layout) const {
    return {records.data() + layout.first_record, layout.record_count};
  }
  std::span<const InlineFrame> framesOf(const SnapshotLayout& layout) const {
    return {frames.data() + layout.first_frame, layout.frame_count};
  }
};

struct Exit {
  Trace* trace;
  Warmth warmth;
  bool has_side_trace = false;

  uint32_t indexIn(uint32_t number) const { return number - trace->first_exit; }
};

}  // namespace limb::jit
