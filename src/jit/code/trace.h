// Compiled traces, and the places where they can be entered.
//
// A Site is a position in the program, inlined callers included. It has a few Entries, which differ in what they
// assume of the slots. An entry that has no trace yet leads to a stub, which counts and goes to the interpreter.
#pragma once

#include <memory>
#include <vector>

#include "isel/common/backend.h"
#include "jit/code/compiled_function.h"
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
  const void** slot = nullptr;  // holds the trace's address, or else the stub's
  const void* stub = nullptr;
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
  uint8_t rank = 0;               // how many copies come before this one; only those lead here
  uint8_t alternative_links = 0;  // side traces that lead to `alternative`
  // Side passes are counted down in rounds. After enough of them, the loop is recompiled (see revision.h).
  int64_t side_passes_left = 0;
  uint32_t side_pass_rounds = 0;
  uint8_t recompilations = 0;
  bool is_unlinked = false;  // only the interpreter has come here, so its facts may still be replaced
  bool is_public = false;    // `slot` is a field of the VM's, and whoever comes through it knows nothing
};

struct Site {
  Position position;
  std::vector<std::unique_ptr<Entry>> entries;
  Warmth warmth;   // of arrivals from the runtime
  int copies = 0;  // how many traces pass through it, if it is a join
};

struct InstructionInfo {
  std::vector<std::unique_ptr<Site>> sites;
  Site* plain_site = nullptr;  // running, with no inlined frames: the one that the interpreter enters
  uint16_t widened = 0;        // a bit for each ExitKind whose guards here have failed too often
  uint8_t refusals = 0;        // recordings that were dropped here
};

// What the compiler keeps for a prototype.
struct FunctionInfo {
  FunctionInfo(const vm::Global* global, vm::Prototype* owner)
      : prototype(owner), global_(global), indices_(owner->code.size) {}

  // Only traces need it, so it is worked out at its first use.
  const Flow& flow() {
    if (flow_ == nullptr) flow_ = std::make_unique<Flow>(global_, prototype);
    return *flow_;
  }
  const InstructionInfo* find(int pc) const { return indices_[pc] == 0 ? nullptr : &instructions_[indices_[pc] - 1]; }
  InstructionInfo& at(int pc);
  // Once an instruction is widened for a kind of guard, it is recorded in the general way, which needs no such guard.
  void widen(int pc, ExitKind kind) { at(pc).widened |= 1 << static_cast<int>(kind); }
  bool isWidened(int pc, ExitKind kind) const {
    const InstructionInfo* instruction = find(pc);
    return instruction != nullptr && (instruction->widened >> static_cast<int>(kind) & 1) != 0;
  }
  Site* findSite(const Position& position) const;
  Site& plainSiteAt(int pc);
  Site& siteAt(const Position& position);

  vm::Prototype* prototype;
  std::unique_ptr<CompiledFunction> compiled;
  int64_t work = 0;  // counted while it was interpreted
  size_t index = 0;  // in the compiler's list

 private:
  const vm::Global* global_;
  std::unique_ptr<Flow> flow_;
  std::vector<uint32_t> indices_;  // few instructions have anything, so the rest cost only this
  std::vector<InstructionInfo> instructions_;
};

// These give null where there is none yet.
inline FunctionInfo* infoOf(const vm::Prototype* prototype) {
  return static_cast<FunctionInfo*>(prototype->compiler_data);
}
inline const CompiledFunction* compiledFunctionOf(const vm::Prototype* prototype) {
  return infoOf(prototype) != nullptr ? infoOf(prototype)->compiled.get() : nullptr;
}

// A watched field, upvalue or metatable that a trace took as a constant.
struct Dependency {
  vm::Object* object;
  vm::String* key;

  bool operator==(const Dependency&) const = default;
  // A null `changed_key` stands for all of the object.
  bool isBrokenBy(const vm::Object* changed, const vm::String* changed_key) const {
    return object == changed && (changed_key == nullptr || changed_key == key);
  }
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
  Entry* home = nullptr;           // that of its first ancestor
  bool is_side_pass = false;       // it, or an ancestor, starts in the first pass of a loop
  bool seeks_alternative = false;  // it leads to the next copy of that loop
  bool starts_advanced = false;    // a bytecode has been completed between `home` and its start
  uint32_t peeled_exits = 0;       // how many of its exits are in the first pass of its loop, which has code of its own
  uint8_t failures_in_a_row = 0;   // of its ancestors, at the instruction that it starts with

  isel::Code code;
  std::vector<SnapshotLayout> layouts;
  std::vector<SlotRecord> records;
  std::vector<InlineFrame> frames;
  // The objects whose addresses are in its code. It dies with any of them, but for shapes and strings, which it keeps.
  std::vector<vm::Object*> references;

  ptrdiff_t recordBytes() const;  // in its lists, which go when it dies
  ExitKind kindOf(uint32_t exit_index) const { return static_cast<ExitKind>(code.exits[exit_index].client_number); }
  const SnapshotLayout& layoutOf(uint32_t exit_index) const { return layouts[code.exits[exit_index].snapshot_number]; }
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
};

}  // namespace limb::jit
