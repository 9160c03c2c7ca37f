#include "jit/record/ends/entries.h"
#include "vm/bytecode/loop_layout.h"

#include <algorithm>
#include <cassert>

namespace limb::jit {

namespace {

const vm::Value& seenAt(Recorder& recorder, const Destination& destination, int slot) {
  return recorder.observed(destination.shift + slot);
}

bool isKnown(Recorder& recorder, int index, const Fact& fact) {
  const Slot& slot = recorder.slot(index);
  if (!slot.is_typed || slot.value.type != fact.tag) return false;
  if (fact.type_code != 0 && slot.value.type_code != fact.type_code) return false;
  return !fact.has_payload ||
         (slot.is_loaded && slot.value.payload == recorder.i64(static_cast<int64_t>(fact.payload)));
}

// What the trace knows of the slots in shift..end, as an entry would have it.
void describe(Recorder& recorder, int shift, int end, bool takes_shadows, Entry& offer) {
  for (int index = shift; index < std::min(end, recorder.top()); ++index) {
    const Slot& slot = recorder.slot(index);
    const TraceValue& value = slot.value;
    const auto place = static_cast<uint16_t>(index - shift);
    if (slot.cell != kNoRef || !slot.is_typed || recorder.isShared(index)) continue;
    if (takes_shadows && isUnboxed(slot)) {
      offer.shadows.push_back({place, value.type, value.type_code});
      continue;
    }
    Fact fact{.slot = place, .tag = value.type, .type_code = value.type_code};
    fact.has_payload = hasIdentity(value.type) && slot.is_loaded && recorder.isConstant(value.payload);
    if (fact.has_payload) fact.payload = recorder.constantOf(value.payload);
    offer.facts.push_back(fact);
  }
}

void keepCommonFacts(std::vector<Fact>& facts, const std::vector<Fact>& others) {
  std::erase_if(facts, [&others](Fact& fact) {
    const auto other = std::ranges::find(others, fact.slot, &Fact::slot);
    if (other == others.end() || other->tag != fact.tag) return true;
    if (other->type_code != fact.type_code) fact.type_code = 0;
    fact.has_payload = fact.has_payload && other->has_payload && other->payload == fact.payload;
    return false;
  });
}

// A loop's trace keeps its variables in registers only if it is told their types.
void typeCarriedSlots(Recorder& recorder, const Loop& loop) {
  for (int slot = recorder.frame().base; slot < recorder.slotOf(recorder.flow().liveTop(recorder.pc())); ++slot) {
    if (!isCarriedBy(loop, recorder, slot)) continue;
    const TraceValue value = recorder.readTyped(slot);
    if (value.seen.isBox()) recorder.unbox(value);
  }
}

const std::vector<Fact>& factsOf(const Recorder& recorder, const Entry& entry) {
  return &entry == recorder.trace().entry ? recorder.requiredFacts() : entry.facts;
}

bool isCompiled(const Recorder& recorder, const Entry& entry) {
  return entry.trace != nullptr || &entry == recorder.trace().entry;
}

// A value that came back from a call in a box would be boxed again for the next call, unless the loop changes it
// anyway.
bool losesBox(Recorder& recorder, const Entry& entry, int shift) {
  const Loop* loop = recorder.flow().loopAt(recorder.pc());
  if (recorder.trace().home->site->position.phase != Phase::Returned || loop == nullptr) return false;
  return std::ranges::any_of(entry.shadows, [&](const ShadowSlot& shadow) {
    const int index = shift + shadow.slot - recorder.frame().base;
    return !isUnboxed(recorder.slot(shift + shadow.slot)) && (index < 0 || !loop->assigned[index]);
  });
}

Entry* findCompiled(Recorder& recorder, const Site& site, int shift, const Entry& offer, bool may_guard) {
  Entry* best = nullptr;
  size_t fewest_guards = SIZE_MAX;
  for (const auto& entry : site.entries) {
    const std::vector<Fact>& facts = factsOf(recorder, *entry);
    if (entry->is_public || entry->rank != 0 || !isCompiled(recorder, *entry) ||
        !canEnter(recorder, {entry.get(), shift}, facts))
      continue;
    const auto is_taken = [&entry](const ShadowSlot& shadow) {
      return std::ranges::count(entry->shadows, shadow) != 0;
    };
    if (!std::ranges::all_of(offer.shadows, is_taken) || losesBox(recorder, *entry, shift)) continue;
    const size_t guards =
        entry->shadows.size() - offer.shadows.size() +
        std::ranges::count_if(facts, [&](const Fact& fact) { return !isKnown(recorder, shift + fact.slot, fact); });
    if (guards >= fewest_guards || (guards != 0 && !may_guard)) continue;
    best = entry.get();
    fewest_guards = guards;
  }
  return best;
}

// The copy of a loop that the trace came from, or the next one if that suits the trace's own way better.
Entry* findCopy(Recorder& recorder, Site& site, int shift, const Entry& offer) {
  Entry* copy = recorder.trace().home;
  if (copy->site != &site || (copy->rank == 0 && !recorder.trace().seeks_alternative)) return nullptr;
  if (recorder.trace().seeks_alternative) {
    if (copy->rank + 1 == kMostCopiesOfLoop) return nullptr;
    if (copy->alternative == nullptr) {
      copy->alternative = &recorder.traces.newEntry(site);
      copy->alternative->rank = copy->rank + 1;
      copy->alternative->facts = offer.facts;
      copy->alternative->shadows = offer.shadows;
    }
    copy = copy->alternative;
  }
  const bool fits = copy->shadows == offer.shadows && canEnter(recorder, {copy, shift}, factsOf(recorder, *copy));
  return fits ? copy : nullptr;
}

Entry* chooseVersion(Recorder& recorder, Site& site, int shift, int end, bool may_guard) {
  const bool is_running = site.position.phase == Phase::Running;
  const Loop* loop = is_running ? recorder.flow().loopAt(recorder.pc()) : nullptr;
  if (loop != nullptr && may_guard) typeCarriedSlots(recorder, *loop);
  Entry offer;
  describe(recorder, shift, end, is_running, offer);
  if (Entry* entry = loop != nullptr && may_guard ? findCopy(recorder, site, shift, offer) : nullptr) return entry;
  if (Entry* entry = findCompiled(recorder, site, shift, offer, may_guard)) return entry;
  for (const auto& entry : site.entries) {
    if (entry->is_public || entry->rank != 0 || isCompiled(recorder, *entry) || entry->shadows != offer.shadows)
      continue;
    keepCommonFacts(entry->facts, offer.facts);
    return entry.get();
  }
  const size_t versions = std::ranges::count_if(site.entries, [](const auto& entry) { return entry->rank == 0; });
  if (versions >= (offer.shadows.empty() ? kMostLinkedVersions : kMostShadowedVersions))
    return &recorder.traces.generalEntry(site, recorder.requiredFacts().empty() ? nullptr : recorder.trace().entry);
  Entry& entry = recorder.traces.newEntry(site);
  entry.facts = std::move(offer.facts);
  entry.shadows = std::move(offer.shadows);
  return &entry;
}

}  // namespace

bool isUnboxed(const Slot& slot) { return slot.is_dirty && (slot.is_shadowed || slot.value.lacksBox()); }

bool hasUnboxed(const Recorder& recorder, int first_slot) {
  for (int index = first_slot; index < recorder.top(); ++index) {
    if (isUnboxed(recorder.slot(index))) return true;
  }
  return false;
}

bool isCarriedBy(const Loop& loop, Recorder& recorder, int slot) {
  const vm::Value& seen = recorder.observed(slot);
  const int index = slot - recorder.frame().base;
  const vm::Bytecode back = recorder.flow().at(loop.end);
  // Other tables go through the stack, where a new one can be sunk.
  const bool is_element =
      seen.isTable() && back.opcode() == vm::Opcode::TForLoop && index > back.a() + vm::kForFirstVariable;
  return !loop.has_inner_loop && loop.assigned[index] && (seen.isNumber() || seen.isBox() || is_element) &&
         !recorder.flow().capturesAt(loop.header).captured[index];
}

Position positionOf(const Recorder& recorder, size_t first, size_t last, int pc) {
  Position position{{recorder.frames().begin() + first, recorder.frames().begin() + last + 1}, pc};
  const int16_t shift = position.frames[0].called;
  for (InlineFrame& frame : position.frames) {
    frame.called -= shift;
    frame.base -= shift;
    frame.is_written = true;
  }
  position.frames[0].call_word = 0;
  position.frames[0].tail_calls = 0;
  return position;
}

Destination chooseEntry(Recorder& recorder, size_t& first, const LinkTarget& target) {
  const size_t last = target.last;
  const int pc = target.pc;
  const int returned_slot = target.returned_slot;
  const InlineFrame& frame = recorder.frames()[last];
  FunctionInfo& function = recorder.traces.infoOf(frame.prototype);
  Position position = positionOf(recorder, first, last, pc);
  int shift = recorder.frames()[first].called;
  const auto set_phase = [&] {
    if (returned_slot == 0) return;
    position.phase = Phase::Returned;
    position.returned_slot = returned_slot - shift;
  };
  set_phase();
  if (function.findSite(position) == nullptr && function.at(pc).sites.size() >= target.most_sites) {
    first = last;
    shift = frame.base - 1;
    position = {{{.prototype = frame.prototype}}, pc};
    set_phase();
  }
  const int end = returned_slot != 0 ? returned_slot : frame.base + function.flow().liveTop(pc);
  const bool may_guard = target.may_guard && !recorder.isWidened(ExitKind::Type);
  const Destination destination{chooseVersion(recorder, function.siteAt(position), shift, end, may_guard), shift};
  destination.entry->is_unlinked = false;
  guardEntry(recorder, destination, factsOf(recorder, *destination.entry));
  return destination;
}

bool canEnter(Recorder& recorder, const Destination& destination, const std::vector<Fact>& facts) {
  const auto holds = [&](const Fact& fact) { return fact.holdsFor(seenAt(recorder, destination, fact.slot)); };
  const auto fits = [&](const ShadowSlot& shadow) {
    return holds({.slot = shadow.slot, .tag = shadow.tag, .type_code = shadow.type_code});
  };
  return std::ranges::all_of(facts, holds) && std::ranges::all_of(destination.entry->shadows, fits);
}

void guardEntry(Recorder& recorder, const Destination& destination, const std::vector<Fact>& facts) {
  for (const Fact& fact : facts) {
    const int slot = destination.shift + fact.slot;
    if (isKnown(recorder, slot, fact)) continue;
    const TraceValue value = recorder.readTyped(slot);
    assert(value.type == fact.tag);
    if (fact.has_payload) recorder.identify(value, ExitKind::Type);
    if (fact.type_code != 0) recorder.unbox(value);
  }
  for (const ShadowSlot& shadow : destination.entry->shadows) {
    const int slot = destination.shift + shadow.slot;
    if (!recorder.slot(slot).is_shadowed || destination.shift != 0) recorder.unbox(recorder.readTyped(slot));
  }
}

void passSlots(Recorder& recorder, const Destination& destination) {
  std::vector<std::pair<int, TraceValue>> moved;
  for (const ShadowSlot& shadow : destination.entry->shadows) {
    const int index = destination.shift + shadow.slot;
    const Slot& slot = recorder.slot(index);
    if (slot.cell != kNoRef) continue;
    if (!slot.is_shadowed || destination.shift != 0) moved.emplace_back(shadow.slot, slot.value);
    recorder.passInShadow(index);
  }
  recorder.flush();
  for (const auto& [slot, value] : moved) recorder.storeShadow(slot, value);
}

}  // namespace limb::jit
