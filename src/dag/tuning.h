// The limits and thresholds of the compiler's passes, from the builder to the emitter. None affects what a trace
// computes: each trades the quality of its code against compile time or size. Facts of a machine or of a format are
// not here, but beside the code that relies on them.
//
// Most bound a search, so that compiling stays linear in the length of the trace. Distances are in nodes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace limb::dag::tuning {

// The builder

// Direct-mapped caches of constants and of fold results. A trace asks for the same few again and again, and these
// sizes keep both in the first-level cache.
constexpr size_t kRecentConstants = 256;
constexpr size_t kRecentRewrites = 64;
// The table that merges equal nodes is cleared for every trace, so it starts no larger than a short trace needs.
constexpr uint32_t kLeastNodeSlots = 256;
// How far what a guard shows is followed down its operands. The useful cases, such as a bound on `(x & m) + 1`, are
// shallow.
constexpr int kMaxFactDepth = 4;
// Earlier comparisons of a value that are tried in deciding a new one. The newest are the likeliest to decide it.
constexpr int kMaxRelationsSearched = 12;
// Earlier stores that a load looks past. Beyond that it is simply done again.
constexpr int kMaxWritesSearched = 96;
// Idempotent calls that are remembered, since each new one is compared with them all.
constexpr size_t kMaxIdempotentCalls = 32;

// The passes over a whole trace

// Operations between a loop counter and an index whose stride is sought. The walk branches at each.
constexpr int kMaxStrideDepth = 6;
// Groups of bounds checks that a new check may join. A stencil reads only a few arrays at a time.
constexpr size_t kMaxCheckGroupsSearched = 16;
// Later stores that are kept in view while looking for dead ones, since every load is compared with them all.
constexpr size_t kMaxOverwritingStores = 48;
// How far back a loop value looks for an identical one. Identical ones come from the same statement, and so lie close.
constexpr uint32_t kMaxDuplicateDistance = 64;
// Places whose stores are left to a loop's exits. Each costs a walk over the graph, and values in every snapshot.
constexpr size_t kMaxDelayedStores = 8;
// Every guard lists the fields of the sunk objects that it may have to rebuild. These keep the graph linear in size.
constexpr int kMaxSunkFields = 48;
constexpr size_t kMaxSnapshotGrowth = 128;
// Runs of the sinking pass over one loop. The last carries no object round it, and so cannot fail.
constexpr int kMaxSinkAttempts = 3;

// The vectorizer

// Nodes in a loop. The walks over it recurse, and a longer one seldom consists only of what vectors can do.
constexpr uint32_t kMaxVectorizedNodes = 160;
// Registers that a block's widest values take. More would spread the loop's tests further, and lengthen its tail.
constexpr int kRegistersPerBlock = 2;
// Pairs of accesses whose distance is tested each time that the loop starts.
constexpr int kMaxOverlapChecks = 24;
// The scalar body's instructions over the block's, in per cent. Vector ones have fewer units to run on.
constexpr int kLeastVectorGain = 150;
constexpr int kCostOfCall = 20;

// The legalizer

// Accesses that a copy or a fill is unrolled to. For more, the C library's wider moves make up for the call.
constexpr int kMaxInlineAccesses = 8;
// Word products in a wide multiplication. For more, the code costs more in compile time and cache than a call does.
constexpr int kMaxInlineProducts = 80;
// Limbs that are divided by multiplying with a reciprocal. The products grow as the square, and long division wins.
constexpr int kMaxLimbsForReciprocal = 6;
// Limbs of a quotient, and of a constant divisor, for Barrett's method. More would pass kMaxInlineProducts.
constexpr int kMaxLimbsForEstimate = 8;
// Folds of a dividend by a modulus just under a power of two. Each waits for the last.
constexpr int kMaxFolds = 4;
// Limbs that a shift by a variable count moves with selects. For more, a trip through memory is cheaper.
constexpr int kMaxLimbsToSelect = 4;
// How far back a vector's load may be for a conversion to repeat part of it. The nodes between are checked for writes.
constexpr uint32_t kMaxReloadDistance = 32;

// Instruction selection

// How far a load is moved to become a memory operand, when the stores between have to be checked one by one.
constexpr uint32_t kMaxLoadDistance = 24;
// How far a carry may stay in the flags. The nodes between are checked for changing them.
constexpr uint32_t kMaxCarryDistance = 64;
// How old a compound condition may be for a guard to branch on each part. That keeps the parts' operands alive.
constexpr uint32_t kMaxSplitGuardDistance = 64;
// How far back a product looks for the one before it, to keep their common factor in the same register.
constexpr uint32_t kSharedFactorWindow = 24;
// Operations in a row that are left for an exit to compute. It bounds an exit's work, and the size of its recipe.
constexpr int kMaxDeferredDepth = 6;
// Entries in the hash index of a trace's constants. A collision only puts a constant in the pool twice.
constexpr size_t kPoolIndexSize = 256;

// Register allocation

// A value that survives a call stays in its callee-saved register, and is only copied to one that an instruction
// insists on, unless it is used again within this many instructions.
constexpr uint32_t kNearUse = 6;

// Emission

// Guards against constants that are worth a search or a jump table. Fewer are as quick one after another.
constexpr size_t kFewestSwitchCases = 6;
// Cases that a search tries in turn, since halving them again would save no comparison.
constexpr size_t kLongestLinearSearch = 3;
// Entries of a jump table for each case. Sparser cases are searched, as the table would be mostly misses.
constexpr int64_t kTableEntriesPerCase = 8;
// Instructions in a loop that is aligned to a cache line. Spanning one line more slows only a short loop noticeably.
constexpr int kShortLoop = 32;
// Bytes of padding that are run through on the way into a loop. More are jumped over.
constexpr uint32_t kMaxPaddingRun = 24;

}  // namespace limb::dag::tuning
