// Searching a dictionary, inline.
//
// A wide integer needs no box to be a key. Its chain is searched for a fragment of its hash, and guards compare the
// rest. The rare key whose fragment leads to another's entry gets a side trace that calls the runtime.
#include "jit/record/ops/instructions.h"
#include "vm/table/table_parts.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::Dictionary;

namespace {

Ref entryZero(Recorder& recorder, const TraceValue& table) {
  return recorder.add(slotsOf(recorder, table), sizeof(Dictionary) - sizeof(vm::Entry));
}

Ref seedOf(Recorder& recorder) { return recorder.i64(static_cast<int64_t>(recorder.global->heap.seed)); }
Ref multiplier(Recorder& recorder) { return recorder.i64(static_cast<int64_t>(vm::kHashMultiplier)); }

// As Dictionary::bucketOf.
Ref bucketIndex(Recorder& recorder, Ref dictionary, Tag tag, Ref hash) {
  dag::Builder& builder = recorder.builder;
  const auto mix = [&](Ref bits) {
    return builder.binary(Op::Mul, builder.binary(Op::Xor, bits, seedOf(recorder)), multiplier(recorder));
  };
  const Ref shift = recorder.loadUnsigned(dag::kI32, dictionary, offsetof(Dictionary, shift), memory::kDictionary);
  if (tag != Tag::Integer) return builder.binary(Op::Shr, mix(hash), shift);
  const Ref high_bits = builder.binary(Op::Shr, hash, builder.binary(Op::Sub, recorder.i64(64), shift));
  return builder.binary(Op::Shr, builder.binary(Op::Add, mix(high_bits), builder.binary(Op::Shl, hash, shift)), shift);
}

// As Dictionary::find, or findByFragment for a box.
Ref search(Recorder& recorder, const TraceValue& table, Tag tag, Ref hash) {
  dag::Builder& builder = recorder.builder;
  const Ref dictionary = slotsOf(recorder, table);
  const Ref buckets = builder.load(dag::kI64, dictionary, offsetof(Dictionary, buckets), memory::kDictionary);
  const Ref distance = builder.binary(Op::Shl, bucketIndex(recorder, dictionary, tag, hash), recorder.i64(2));
  const Ref first =
      recorder.loadUnsigned(dag::kI32, builder.binary(Op::Add, buckets, distance), 0, memory::kDictionary);
  isel::ChainLayout layout{sizeof(vm::Entry) / 8,       offsetof(vm::Entry, next),    offsetof(vm::Entry, key_bits),
                           sizeof(vm::Entry::key_bits), offsetof(vm::Entry, key_tag), static_cast<uint8_t>(tag)};
  if (tag == Tag::WideInteger) {
    layout.key_offset = offsetof(vm::Entry, fragment);
    layout.key_size = sizeof(vm::Entry::fragment);
  }
  return builder.emit({.op = Op::Intrinsic,
                       .alias = memory::kDictionary.alias,
                       .type = dag::kI64,
                       .operands = {entryZero(recorder, table), first, hash},
                       .immediate = __builtin_bit_cast(int64_t, layout)});
}

// As vm::hashWord over the words that a box would have.
Ref hashOfInteger(Recorder& recorder, Ref value) {
  dag::Builder& builder = recorder.builder;
  const int words = builder.typeOf(value).wordCount();
  const Ref whole = builder.convert(Op::ZeroExtend, dag::Type::integer(64 * words), value);
  Ref hash = seedOf(recorder);
  for (int index = 0; index < words; ++index) {
    const Ref word =
        builder.convert(Op::Truncate, dag::kI64, builder.binary(Op::Shr, whole, recorder.i64(int64_t{64} * index)));
    const Ref mixed = builder.binary(Op::Xor, hash, word);
    const Ref low = builder.binary(Op::Mul, mixed, multiplier(recorder));
    hash = builder.binary(Op::Xor, low, builder.binary(Op::MulHighU, mixed, multiplier(recorder)));
  }
  return hash;
}

Ref findBox(Recorder& recorder, const TraceValue& table, const TraceValue& key) {
  Dictionary* real = table.seen.table->dictionary;
  const vm::Entry* seen = vm::findByBox(real, key.seen.box);
  const bool is_inline = key.is(Tag::WideInteger) && key.seen.box->word_count <= kMostInlineKeyWords &&
                         seen == vm::findByFragment(real, key.seen.box) && !recorder.isWidened(ExitKind::Identity) &&
                         !recorder.isWidened(ExitKind::Type);
  if (!is_inline) {
    return recorder.callPure(dag::kI64, &vm::findByBox, {slotsOf(recorder, table), recorder.bitsOf(key)},
                             memory::setOf(memory::kDictionary));
  }
  const Ref wanted = recorder.unbox(key).unboxed;
  const Ref entry = search(recorder, table, key.type, hashOfInteger(recorder, wanted));
  if (!followPresence(recorder, table, key, entry)) return entry;
  TraceValue own = TraceValue::of(
      key.type, recorder.builder.load(dag::kI64, entry, offsetof(vm::Entry, key_bits), memory::kDictionary));
  own.seen = seen->key();
  recorder.guard(recorder.builder.compare(Condition::Equal, recorder.unbox(own).unboxed, wanted), ExitKind::Identity);
  return entry;
}

}  // namespace

Ref findEntry(Recorder& recorder, const TraceValue& table, const TraceValue& key) {
  const vm::Table* real = table.seen.table;
  const bool is_plain_key = key.isTyped() && key.type > Tag::True && !key.is(Tag::Float) && !key.is(Tag::LongString);
  if (!vm::isDictionary(real) || !is_plain_key || recorder.isWidened(ExitKind::Shape)) return kNoRef;
  if (key.is(Tag::Integer)) {
    if (key.seen.bits - 1 < real->length || recorder.isWidened(ExitKind::Bounds)) return kNoRef;
    const Ref index = recorder.add(key.payload, -1);
    recorder.guard(recorder.builder.compare(Condition::GreaterEqualU, index, lengthOf(recorder, table.payload)),
                   ExitKind::Bounds);
  }
  // Without a metatable there is only one such shape.
  if (vm::metatableOf(real) == nullptr) guardShape(recorder, table);
  recorder.guard(isDictionary(recorder, table), ExitKind::Shape);
  return key.seen.isBox() ? findBox(recorder, table, key) : search(recorder, table, key.type, key.payload);
}

bool followPresence(Recorder& recorder, const TraceValue& table, const TraceValue& key, Ref entry) {
  const bool exists = vm::findEntry(table.seen.table->dictionary, key.seen) != nullptr;
  return recorder.follow(recorder.builder.compare(Condition::NotEqual, entry, entryZero(recorder, table)), exists,
                         ExitKind::Branch);
}

}  // namespace limb::jit
