// Keeps a loading chunk's objects in a Lua table, and its constants in a chained hash table.
#include "vm/parse/symbols.h"

#include "vm/exec/stack.h"
#include "vm/object/string.h"
#include "vm/table/table.h"

namespace limb::vm {

void Symbols::start() {
  roots_ = newTable(state_);
  push(state_, Value::ofObject(roots_));
  addBuckets();
}

void Symbols::hold(const Object* object) {
  push(state_, Value::ofObject(object));  // growing the table may collect
  setInteger(state_, roots_, int64_t{roots_->length} + 1, Value::ofObject(object));
  --state_->top;
}

String* Symbols::intern(std::string_view text) {
  const Value made = Value::ofObject(newString(state_, text));
  push(state_, made);
  if (made.tag == Tag::ShortString) {
    const size_t known = entries_.size();
    lastIndexOf(made);
    if (entries_.size() != known) hold(made.object);
  } else if (const Value earlier = rawGet(roots_, made); !earlier.isNil()) {
    state_->top[-1] = earlier;
  } else {
    rawSet(state_, roots_, made, made);
  }
  return (--state_->top)->string;
}

Prototype* Symbols::newPrototype() {
  Prototype* prototype = vm::newPrototype(state_);
  hold(prototype);
  return prototype;
}

uint32_t& Symbols::bucketOf(uint64_t bits) const {
  // The address varies between runs, so a source cannot be written to make its numbers collide.
  const auto product = static_cast<__uint128_t>(bits ^ reinterpret_cast<uint64_t>(roots_)) * 0x9e3779b97f4a7c15;
  return buckets_[(static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product) >> 32) &
                  (buckets_.size() - 1)];
}

void Symbols::addBuckets() {
  buckets_.resize(buckets_.size() == 0 ? 32 : buckets_.size() * 4);
  for (uint32_t& bucket : buckets_) bucket = 0;
  uint32_t number = 0;
  for (Entry& entry : entries_) {
    uint32_t& bucket = bucketOf(entry.bits);
    entry.next = bucket;
    bucket = ++number;
  }
}

int& Symbols::lastIndexOf(const Value& constant) {
  for (uint32_t number = bucketOf(constant.bits); number != 0; number = entries_[number - 1].next) {
    Entry& entry = entries_[number - 1];
    if (entry.bits == constant.bits && entry.tag == constant.tag) return entry.index;
  }
  if (entries_.size() == buckets_.size()) addBuckets();
  uint32_t& bucket = bucketOf(constant.bits);
  entries_.push({constant.bits, constant.tag, -1, bucket});
  bucket = static_cast<uint32_t>(entries_.size());
  return entries_.last().index;
}

}  // namespace limb::vm
