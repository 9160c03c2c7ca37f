// The two data structures of the runtime that compiled code works on inline: free lists and hash chains.
//
// To the graph's passes, an Allocate is just fresh memory and an Intrinsic just a function of memory. Their immediates
// are an agreement between whoever builds the graph and the back end, and this file is that agreement.
#pragma once

#include <cstdint>

namespace limb::isel {

// The immediate of an Allocate. Free cells of one size lie side by side in runs, so allocating is mostly one addition.
struct CellSource {
  int32_t offset;  // of its CellRun, in the context
  int32_t cell_size;
};

// The run that is being used up: the addresses of its first and its last cell, or two zeros when there is none.
struct CellRun {
  uint64_t first;
  uint64_t last;
};

// What the last cell of a run holds while it is free: the run that comes next.
struct LastCell {
  uint32_t untouched;
  uint32_t distance_to_last;  // from next_first, in bytes
  uint64_t next_first;
};

// The immediate of an Intrinsic, which searches a hash chain. Its operands are the address of an array of records, the
// number of the chain's first record, and a key. It gives the address of the first record that has the key and the tag.
// Number 0 ends a chain, and a search that fails gives the address of record 0.
struct ChainLayout {
  uint8_t record_words;  // 2, 3, 5 or 9
  uint8_t next_offset;   // of the next record's number, which has 32 bits
  uint8_t key_offset;
  uint8_t key_size;  // so many low bytes of the key count: 2 or 8
  uint8_t tag_offset;
  uint8_t tag;
  uint16_t unused = 0;
};

constexpr CellSource cellSourceOf(int64_t immediate) { return __builtin_bit_cast(CellSource, immediate); }
constexpr ChainLayout chainLayoutOf(int64_t immediate) { return __builtin_bit_cast(ChainLayout, immediate); }

}  // namespace limb::isel
