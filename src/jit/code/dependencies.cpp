// Ends traces whose constants have changed or died, and reclaims the code cache.
//
// A trace can only be running, when any of this happens, inside one of the helpers that check Global::disturbances
// before they return to it. So code and its records can be freed at once.
#include <algorithm>
#include <utility>

#include "jit/engine.h"
#include "jit/record/recorder.h"
#include "vm/table/shape.h"

namespace limb::jit {

namespace {

// What has no identity, or only the compiler sees, lives for as long as a trace needs it.
bool isKept(const vm::Object* object) {
  const Tag kind = object->kind;
  return kind == Tag::Shape || kind == Tag::ShortString || kind == Tag::LongString || kind == Tag::WideInteger ||
         kind == Tag::Vector;
}

}  // namespace

void Engine::countMemory(ptrdiff_t bytes) {
  counted_bytes_ += bytes;
  global_->heap.footprint += bytes;
}

// Under a memory limit, most of it is for the script's own data.
bool Engine::hasMemoryToCompile() const {
  constexpr size_t kLargeTrace = size_t{128} << 10;
  return counted_bytes_ < global_->heap.limit / 4 && global_->heap.hasRoomFor(kLargeTrace);
}

// Walks the tree of side traces by their parents, since this may run when there is no memory for a list.
void Engine::bury(Trace& trace) {
  for (Trace* dying = &trace; !trace.is_dead;) {
    if (!dying->children.empty()) {
      Trace* child = dying->children.back();
      dying->children.pop_back();
      if (!child->is_dead) dying = child;
      continue;
    }
    if (recorder_->status != Recorder::Status::Idle && recorder_->trace->parent == dying)
      recorder_->drop("its parent is gone");
    dead_bytes_ += dying->size;
    countMemory(-dying->recordBytes());
    Trace& dead = *std::exchange(dying, dying->parent);
    dead = {.first_exit = dead.first_exit, .is_dead = true};
  }
}

void Engine::kill(Trace& trace) {
  if (trace.is_dead) return;
  if (Entry* entry = trace.entry) {
    *entry->slot = entry->is_public ? nullptr : entry->landing;
    entry->trace = nullptr;
    entry->warmth = {};
    entry->departures = 0;
    patchLinks(*entry, nullptr);
  } else {
    Trace& parent = *trace.parent;
    const CodeCache::Window window(*cache_, parent.address, parent.size);
    if (window.isOpen()) isel::patchExit(parent.code, trace.parent_exit, parent.address, nullptr);
    exits_[parent.first_exit + trace.parent_exit] = {&parent};
  }
  bury(trace);
  ++statistics_.invalidations;
  ++global_->disturbances;
}

void Engine::invalidate(vm::Object* object, vm::String* key) {
  const auto is_hit = [key](const vm::String* watched) { return key == nullptr || watched == key; };
  if (recorder_ != nullptr && recorder_->status != Recorder::Status::Idle) {
    for (const Dependency& dependency : recorder_->dependencies) {
      if (dependency.object == object && is_hit(dependency.key)) recorder_->drop("a constant changed");
    }
  }
  const auto found = dependents_.find(object);
  if (found == dependents_.end()) return;
  std::erase_if(found->second, [&](const Dependent& dependent) {
    if (is_hit(dependent.key)) kill(*dependent.trace);
    return dependent.trace->is_dead;
  });
  if (found->second.empty()) dependents_.erase(found);
  giveUpIfDenied();
}

bool Engine::survives(const Trace& trace) const {
  const auto is_alive = [this](const vm::Object* object) {
    if (object->kind == Tag::Shape) object = static_cast<const vm::Shape*>(object)->metatable;
    return object == nullptr || isKept(object) || vm::isAlive(global_, object);
  };
  if (!std::ranges::all_of(trace.references, is_alive)) return false;
  for (vm::Object* object : trace.references) {
    if (isKept(object)) vm::keepAlive(global_, object);
  }
  return true;
}

void Engine::finishMarking(bool is_young_collection) {
  if (recorder_ == nullptr) return;
  for (size_t index = is_young_collection ? first_young_trace_ : 0; index < traces_.size(); ++index) {
    if (!survives(*traces_[index])) kill(*traces_[index]);
  }
  first_young_trace_ = traces_.size();
  if (recorder_->status == Recorder::Status::Recording && !survives(*recorder_->trace))
    recorder_->drop("a constant was collected");
  giveUpIfDenied();
}

bool Engine::giveUpIfDenied() {
  if (cache_ == nullptr || !cache_->isDenied()) return false;
  dropAllCode();
  is_unavailable_ = true;
  return true;
}

void Engine::discardProfile(Profile& profile) {
  profile.prototype->compiler_data = nullptr;
  const size_t index = profile.index;
  profiles_.back()->index = index;
  std::swap(profiles_[index], profiles_.back());
  profiles_.pop_back();
}

void Engine::forget(vm::Prototype* prototype) { discardProfile(*static_cast<Profile*>(prototype->compiler_data)); }

void Engine::dropAllCode() {
  if (pipeline_ == nullptr || is_unavailable_) return;
  if (recorder_->status != Recorder::Status::Idle) ++statistics_.aborts;
  recorder_->status = Recorder::Status::Idle;
  for (const auto& trace : traces_) {
    if (trace->entry != nullptr) *trace->entry->slot = nullptr;
  }
  while (!profiles_.empty()) discardProfile(*profiles_.back());
  traces_.clear();
  exits_.clear();
  dependents_.clear();
  slot_cache_numbers_.clear();
  landings_.clear();
  landing_pages_.clear();
  first_young_trace_ = dead_bytes_ = 0;
  countMemory(-static_cast<ptrdiff_t>(counted_bytes_));
  cache_->truncate(shared_code_size_);
  ++statistics_.flushes;
  ++global_->disturbances;
}

}  // namespace limb::jit
