// See dependencies.h.
#include "jit/code/dependencies.h"

#include <algorithm>

#include "vm/table/shape.h"

namespace limb::jit {
namespace {

using vm::Tag;

// No script can tell that these live on: they have no identity, or only the compiler sees them.
bool isKept(const vm::Object* object) {
  const Tag kind = object->kind;
  return kind == Tag::Shape || kind == Tag::ShortString || kind == Tag::LongString || kind == Tag::WideInteger ||
         kind == Tag::Vector;
}

}  // namespace

void Dependencies::add(Trace& trace, std::span<const Dependency> dependencies) {
  for (const Dependency& dependency : dependencies) dependents_[dependency.object].push_back({dependency.key, &trace});
}

void Dependencies::invalidate(vm::Object* object, vm::String* key) {
  const auto found = dependents_.find(object);
  if (found == dependents_.end()) return;
  std::erase_if(found->second, [&](const Dependent& dependent) {
    if (Dependency{object, dependent.key}.isBrokenBy(object, key)) traces_.kill(*dependent.trace);
    return dependent.trace->is_dead;
  });
  if (found->second.empty()) dependents_.erase(found);
}

bool Dependencies::survives(const Trace& trace) const {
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

void Dependencies::finishMarking(bool is_young_collection) {
  const auto& all = traces_.all();
  for (size_t index = is_young_collection ? first_young_trace_ : 0; index < all.size(); ++index) {
    if (!survives(*all[index])) traces_.kill(*all[index]);
  }
  first_young_trace_ = all.size();
}

void Dependencies::clear() {
  dependents_.clear();
  first_young_trace_ = 0;
}

}  // namespace limb::jit
