// See trace_table.h.
#include "jit/code/trace_table.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace limb::jit {

namespace {

// Points a function's calls, and the returns to it, at its code from the function tier, where no trace stands in for
// that. The interpreter's counters then hand over at once. With null, nothing leads to any code.
void leadTo(vm::Prototype* prototype, const CompiledFunction* function) {
  const CompiledFunction* before = compiledFunctionOf(prototype);
  const auto lead = [&](const void*& code, const void* own) {
    const auto* present = static_cast<const uint8_t*>(code);
    const bool is_replaced =
        before != nullptr && present >= before->address && present < before->address + before->size;
    if (present == nullptr || is_replaced || own == nullptr) code = own;
  };
  lead(prototype->entry_code, function != nullptr ? function->address : nullptr);
  prototype->heat = 1;
  for (int pc = 0; pc < prototype->code.size; ++pc) {
    vm::Instruction& instruction = prototype->instructions[pc];
    const vm::Opcode opcode = vm::Bytecode{prototype->code[pc]}.opcode();
    if (vm::hasTrait(opcode, vm::kCalls)) {
      lead(instruction.return_code, function != nullptr ? function->returnCodeAt(pc) : nullptr);
    } else if (function != nullptr && function->dataAt(pc) != nullptr && !vm::hasTrait(opcode, vm::kIndexes)) {
      instruction.counter = 1;
    }
  }
}

}  // namespace

FunctionInfo& TraceTable::infoOf(vm::Prototype* prototype) {
  if (prototype->compiler_data == nullptr) {
    functions_.push_back(std::make_unique<FunctionInfo>(global_, prototype));
    functions_.back()->index = functions_.size() - 1;
    prototype->compiler_data = functions_.back().get();
  }
  return *static_cast<FunctionInfo*>(prototype->compiler_data);
}

void TraceTable::forget(vm::Prototype* prototype) {
  if (const CompiledFunction* function = compiledFunctionOf(prototype)) dead_bytes_ += function->size;
  const size_t index = static_cast<FunctionInfo*>(std::exchange(prototype->compiler_data, nullptr))->index;
  functions_.back()->index = index;
  std::swap(functions_[index], functions_.back());
  functions_.pop_back();
}

Entry& TraceTable::newEntry(Site& site) {
  const auto number = static_cast<uint32_t>(entries_.size());
  Entry& entry = *site.entries.emplace_back(std::make_unique<Entry>());
  entries_.push_back(&entry);
  entry.site = &site;
  entry.slot = &(new (space_.takeData(sizeof(EntrySlot))) EntrySlot{nullptr, &entry})->code;
  *entry.slot = entry.stub = space_.entryStub(number);
  return entry;
}

Entry& TraceTable::generalEntry(Site& site, const Entry* excluded) {
  for (const auto& entry : site.entries) {
    const bool assumes_nothing = entry->facts.empty() && entry->shadows.empty() && entry.get() != excluded;
    if (assumes_nothing && !entry->is_public && entry->rank == 0) return *entry;
  }
  return newEntry(site);
}

Entry& TraceTable::publicEntry(const Position& position, const void** slot) {
  Site& site = infoOf(position.frames[0].prototype).siteAt(position);
  for (const auto& entry : site.entries) {
    if (entry->is_public) return *entry;
  }
  return *site.entries.emplace_back(std::make_unique<Entry>(Entry{.site = &site, .slot = slot, .is_public = true}));
}

// Making code writable costs two system calls, so one window covers a new trace and the recent code that leads to it.
uint8_t* TraceTable::startOfWindow(const Trace& trace) const {
  uint8_t* start = trace.address;
  const auto include = [&](const Trace& other) {
    if (!other.is_dead && other.address + other.size + kWidestWindow >= trace.address)
      start = std::min(start, other.address);
  };
  if (trace.parent != nullptr) include(*trace.parent);
  if (trace.entry != nullptr) {
    for (const Entry::Linker& linker : trace.entry->linkers) include(*linker.trace);
  }
  return start;
}

void TraceTable::attachToParent(Trace& trace, const uint8_t* writable_from) {
  Trace& parent = *trace.parent;
  std::optional<CodeCache::Window> far_window;
  if (parent.address < writable_from && !far_window.emplace(space_.cache(), parent.address, parent.size).isOpen())
    return;
  isel::patchExit(parent.code, trace.parent_exit, parent.address, trace.address);
  exits_[parent.first_exit + trace.parent_exit].has_side_trace = true;
  parent.children.push_back(&trace);
  ++statistics_.side_traces;
}

// Points the links to an entry straight at its trace, or with no trace back at its slot. A link that is left as it was
// still works through the slot, so only those that are writable anyway are made direct.
void TraceTable::patchLinksTo(Entry& entry, const uint8_t* writable_from) {
  std::erase_if(entry.linkers, [](const Entry::Linker& linker) { return linker.trace->is_dead; });
  for (Entry::Linker& linker : entry.linkers) {
    Trace& trace = *linker.trace;
    if (entry.trace == nullptr && std::exchange(linker.is_direct, false)) {
      const CodeCache::Window window(space_.cache(), trace.address, trace.size);
      if (window.isOpen()) isel::patchLink(trace.code.links[linker.link], trace.address, nullptr);
    } else if (entry.trace != nullptr && !linker.is_direct && trace.address >= writable_from) {
      isel::patchLink(trace.code.links[linker.link], trace.address, entry.trace->address);
      linker.is_direct = true;
    }
  }
}

void TraceTable::patchLinksFrom(Trace& trace) {
  for (uint32_t index = 0; index < trace.code.links.size(); ++index) {
    const isel::LinkSite& link = trace.code.links[index];
    if (link.slot >= space_.cache().data()) continue;  // it goes to a shared routine
    Entry& target = *reinterpret_cast<const EntrySlot*>(link.slot)->entry;
    target.linkers.push_back({&trace, index, target.trace != nullptr});
    if (target.trace != nullptr) isel::patchLink(link, trace.address, target.trace->address);
  }
}

Trace& TraceTable::install(CompileJob& job, std::span<const uint8_t> bytes) {
  Trace& trace = *traces_.emplace_back(std::move(job.trace));
  trace.size = static_cast<uint32_t>(bytes.size());
  for (const SnapshotLayout& layout : trace.layouts) exit_words_.reserve(1 + layout.record_count * kLargeShadow / 8);
  exits_.resize(exits_.size() + trace.code.exits.size(), Exit{&trace});

  uint8_t* writable_from = startOfWindow(trace);
  const CodeCache::Window window(space_.cache(), writable_from, trace.address + trace.size - writable_from);
  if (!window.isOpen()) return trace;
  space_.cache().fill(bytes);
  if (Entry* entry = trace.entry) {
    entry->facts = job.required;
    entry->trace = &trace;
    *entry->slot = trace.address;
    patchLinksTo(*entry, writable_from);
  } else {
    attachToParent(trace, writable_from);
  }
  patchLinksFrom(trace);

  ++statistics_.traces;
  statistics_.code_bytes += trace.size;
  countMemory(trace.size + sizeof(Trace) + trace.code.exits.size() * sizeof(Exit) + trace.recordBytes());
  return trace;
}

void TraceTable::install(vm::Prototype* prototype, std::unique_ptr<CompiledFunction> function,
                         std::span<const uint8_t> bytes) {
  FunctionInfo& info = infoOf(prototype);
  space_.cache().append(bytes);
  if (space_.isDenied()) return;
  leadTo(prototype, function.get());
  if (info.compiled != nullptr) dead_bytes_ += info.compiled->size;
  info.compiled = std::move(function);
  ++statistics_.functions;
  statistics_.code_bytes += bytes.size();
}

// Walks the tree of side traces by their parents, since this may run when there is no memory for a list.
void TraceTable::bury(Trace& trace) {
  for (Trace* dying = &trace; !trace.is_dead;) {
    if (!dying->children.empty()) {
      Trace* child = dying->children.back();
      dying->children.pop_back();
      if (!child->is_dead) dying = child;
      continue;
    }
    dead_bytes_ += dying->size;
    countMemory(-dying->recordBytes());
    Trace& dead = *std::exchange(dying, dying->parent);
    dead = {.first_exit = dead.first_exit, .is_dead = true};
  }
}

void TraceTable::kill(Trace& trace) {
  if (trace.is_dead) return;
  if (Entry* entry = trace.entry) {
    *entry->slot = entry->is_public ? nullptr : entry->stub;
    entry->trace = nullptr;
    entry->warmth = entry->warmth.afterKill();
    entry->alternative_links = 0;
    patchLinksTo(*entry, nullptr);
  } else {
    Trace& parent = *trace.parent;
    const CodeCache::Window window(space_.cache(), parent.address, parent.size);
    if (window.isOpen()) isel::patchExit(parent.code, trace.parent_exit, parent.address, nullptr);
    Exit& exit = exits_[parent.first_exit + trace.parent_exit];
    exit = {&parent, exit.warmth.afterKill()};
  }
  bury(trace);
  ++statistics_.invalidations;
  ++global_->deoptimizations;
}

void TraceTable::clear() {
  for (const auto& trace : traces_) {
    if (trace->entry != nullptr) *trace->entry->slot = nullptr;
  }
  while (!functions_.empty()) {
    vm::Prototype* prototype = functions_.back()->prototype;
    if (compiledFunctionOf(prototype) != nullptr) leadTo(prototype, nullptr);
    forget(prototype);
  }
  traces_.clear();
  exits_.clear();
  entries_.clear();
  dead_bytes_ = 0;
  countMemory(-static_cast<ptrdiff_t>(footprint_));
  ++global_->deoptimizations;
}

void TraceTable::countMemory(ptrdiff_t bytes) {
  footprint_ += bytes;
  global_->heap.footprint += bytes;
}

}  // namespace limb::jit
