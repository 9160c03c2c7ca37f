// Every number that decides what the JIT compiles, and when. None changes what a script computes.
//
// Two costs are behind most of them. Compiling a trace takes as long as it saves in some thousands of runs. Leaving for
// the interpreter and coming back takes about a three-hundredth of that.
#pragma once

#include <cstddef>
#include <cstdint>

namespace limb::jit {

// ---- When code is hot (policy.h)

// Work is counted in bytecodes. A pass or a call runs only a part of a long loop or function.
constexpr int kMostWorkPerVisit = 64;
constexpr int kWorkPerExit = 100;

// The debt is in bytes of traces, which the compiler's time follows closely enough.
constexpr int64_t kDebtPerStep = 256 << 10;       // about a hundred traces
constexpr int64_t kMostDebt = 2 << 20;            // a quarter of the largest heap is added to it
constexpr int64_t kWorkPerByte = 512;             // which keeps compiling to a few per cent of the time
constexpr size_t kRecordingCost = 1 << 10;        // of starting on a trace or a function, whatever comes of it
constexpr size_t kFunctionBytesPerTraceByte = 2;  // they take far less time, but as much memory

// A spot is hot after so many visits, plus `work` for the first step of debt, twice that for the next, and so on. A
// loop or a function brings a whole tree of traces after it. An exit at its most has cost half as much time as a trace.
struct Threshold {
  int32_t visits;
  int64_t work;
  int64_t most_steps;
};
constexpr Threshold kLoopThreshold{60, 4000, 11};
constexpr Threshold kCallThreshold{150, 4000, 11};
constexpr Threshold kExitThreshold{20, 1000, 4};
constexpr Threshold kEntryThreshold{10, 1000, 4};

// A function is warm once it has run so many times its length, to which the system calls of installing it are added.
constexpr int64_t kWarmRuns = 10;
constexpr int64_t kInstallLength = 50;
constexpr int kCallsPerArrival = 4;  // a call from compiled code into the interpreter counts for more

// Starting the compiler takes as long as twenty traces, which a script that barely loops should not pay.
constexpr int kChecksBeforeStart = 12;
constexpr int kFreeAttempts = 4;            // a loop may well end during its first recordings. Then the wait doubles
constexpr int kMostDoublings = 12;          // so that a spot is never given up for good
constexpr int32_t kLongestPeriod = 4000;    // of a counter, beside which a look at the policy takes no time
constexpr int32_t kDormantCount = 1 << 16;  // while nothing can be compiled, a counter seldom needs to call
constexpr int32_t kRestAfterLoss = 32;      // passes or calls, beside which a wasted run takes little time

// ---- The function tier (baseline/)

constexpr int kLongestFunction = 4096;      // bytecodes; the code of more would miss the processor's caches all the way
constexpr int kMostFailedResumptions = 20;  // by which the interpreter has cost as much as compiling again
constexpr size_t kWaysGrowth = 4;
constexpr int kMostWays = 64;
constexpr int kConflictsPerWay = 8;  // a shape that merely follows another, as objects are built, is no reason to grow

// ---- Count hooks (record/state/instruction_count.h)

// A trace tests the countdown once in so many instructions, and so many at most are interpreted before each hook.
constexpr int kCountedStretch = 32;
constexpr int kShortestCompiledPeriod = 2 * kCountedStretch;  // with a shorter one, compiled code would only be left
constexpr int kChecksBeforeCounting = 200;                    // all code is dropped then, so a brief hook is waited out

// ---- When a guard keeps failing (position.h)

// How many side traces in a row try another special case before one takes the general way. The dearer that way is, and
// the fewer cases there tend to be, the more patience pays.
constexpr int kPatienceWithTypes = 4;    // nil, false, integer and float at one place are common
constexpr int kPatienceWithCallees = 4;  // the general way cannot inline
constexpr int kPatienceWithShapes = 3;   // the general way is a cache
constexpr int kPatienceWithBounds = 3;   // inside, just past the end, and elsewhere
constexpr int kPatienceWithCounts = 2;   // an optional argument makes two
constexpr int kLeastPatience = 1;        // where the general way costs little more
constexpr int kMostFailuresInARow = 8;   // of whatever kinds, at one instruction. Then nothing is speculated there

// ---- When a trace is recorded again (revision.h)

constexpr size_t kMostChildrenLost = 6;   // side traces that a select is worth
constexpr int kLongStreak = 10;           // passes in a row through one exit, which chance seldom gives
constexpr int kMostAlternativeLinks = 3;  // from one copy of a loop to the next, since each copies a whole pass
constexpr int kMostCopiesOfLoop = 3;      // loops seldom have more phases
constexpr int kManyWays = 5;              // a loop with so many hot exits, such as an interpreter's, has no usual way
// For each trace that recompiling a loop would drop, so that it costs a small share of what the side passes took.
constexpr int64_t kSidePassesPerTrace = 30000;
constexpr int kMostRecompilationWaits = 12;  // each is four times the last, and this keeps them in 64 bits

// ---- Where a trace ends (boundaries.h)

// Past these, a trace's snapshots and its compile time grow faster than a link would cost.
constexpr uint32_t kMostNodes = 4000;
constexpr int kMostSteps = 4000;
constexpr uint32_t kMostPeeledNodes = 800;  // peeling doubles a loop, and gains a long one little
constexpr int kMostLoopAttempts = 3;        // recordings that are dropped for leaving their loop, before one is kept

// Inlining saves a call, and copies the callee's side traces for each caller.
constexpr int kLargestInlined = 80;            // instructions
constexpr int kLargestInlinedInItself = 32;    // once, which halves the calls of a small recursion
constexpr int kLargestInlinedForValues = 600;  // where a call would box its arguments
constexpr size_t kDeepestInlining = 12;        // every snapshot describes every frame
constexpr int kHighestInlinedSlot = 600;       // leaves room below kMaxSlots for one more frame and an open list
constexpr int kMostInlinedTailCalls = 3;       // or a loop of tail calls would be unrolled without end
constexpr int kLargestSearch = 40;             // a loop that may return, whose first pass is inlined with its function

struct UnrollLimit {
  uint64_t passes;
  int instructions;
};
constexpr UnrollLimit kMostUnrolled{8, 400};            // past this, the two links to and from the loop hardly count
constexpr UnrollLimit kMostUnrolledForValues{32, 800};  // where a link would move wide values through memory

constexpr int kMostCopiesOfJoin = 2;    // the two ways of an `if`. More would make code exponential in a row of them
constexpr int kLongestCopiedTail = 16;  // instructions to a loop's end, which cost less than a link

// How many inlining contexts get code of their own at one instruction: the less that is copied, the more.
constexpr size_t kMostLoopSites = 4;
constexpr size_t kMostReturnSites = 8;
constexpr size_t kMostJoinSites = 48;
// How many entries a site has before the one that assumes nothing is used.
constexpr size_t kMostLinkedVersions = 4;
constexpr size_t kMostShadowedVersions = 16;    // there the general one would box wide values
constexpr size_t kMostInterpreterVersions = 6;  // the interpreter tries them in turn

// ---- Single instructions

constexpr int kMostOpenValues = 40;  // of an open list, held in registers. A longer one is moved by the runtime
constexpr int kStackSlack = 12;      // slots that a stack check adds, which cover the next few inlined calls
constexpr uint64_t kLargestGuessedStep = 256;  // a step up to here is likely to be a lane count, and so constant

// A select does the work of both ways, which must cost less than a mispredicted branch.
constexpr int kLongestRegion = 32;
constexpr int kMostRegionSteps = 40;  // ways that share a tail count it each time
constexpr size_t kMostSelects = 4;

constexpr size_t kFewestSwitchCases = 8;  // fewer comparisons are as fast as an indirect jump
constexpr size_t kMostSwitchCases = 256;  // each case has a snapshot. The rest make a second switch
constexpr uint32_t kStringBuckets = 64;   // so that cases with one body can share a test of a bit in a word

// These are recorded step by step, and anything longer goes to the runtime.
constexpr int kLongestRecordedIndexChain = 8;
constexpr int kLongestRecordedNewIndexChain = 4;
constexpr int kMostRecordedBytes = 16;    // of string.byte
constexpr int kMostRecordedUnpacked = 8;  // of table.unpack; as many as a fast form gives
constexpr int kMostInlineKeyWords = 8;    // of a wide integer that is hashed inline

constexpr uint32_t kMostNodesBetweenOverwrites = 128;  // that are searched for an earlier guard on the same box

constexpr int kMostRefusals = 3;  // recordings dropped for a store to a watched field, which stays variable after two

// Array elements that a loop keeps in registers (invariant_loads.h).
constexpr int kDeepestInvariantAddress = 8;   // nodes; addresses of elements are shallower
constexpr size_t kLoadsPerGuard = 3;          // about what a guard against overlap costs
constexpr size_t kSpareVectorRegisters = 10;  // six of the 16 are left for the work
constexpr size_t kSpareVectorRegistersAtV4 = 26;

// A loop whose objects are all sunk may be waiting for a collection, so it is charged a little all the same.
constexpr int kPassesPerCharge = 4096;
constexpr int kBytesPerSunkPass = 8;  // far less than an object's size: collecting nothing should stay cheap

// ---- Memory (code_space.h)

constexpr size_t kFirstCodeSize = size_t{64} << 10;     // for some dozens of traces, since a host may have many states
constexpr size_t kMostCodeSize = size_t{64} << 20;      // far more than any has needed. Then all code is dropped
constexpr size_t kCodeReserve = size_t{4} << 20;        // beyond that, so that the trace that reaches it still fits
constexpr size_t kMostDataSize = size_t{16} << 20;      // of slots, counters and caches
constexpr size_t kStressedCodeSize = size_t{64} << 10;  // under --stress=cache
constexpr size_t kLeastDeadCode = size_t{1} << 20;      // that is worth recompiling the live code for
constexpr size_t kWidestWindow = size_t{48} << 10;  // changing so many pages' protection costs as much as a second call
constexpr size_t kLargeTrace = size_t{128} << 10;   // the room that a memory limit must leave for a recording
constexpr size_t kLimitPerTraceByte = 4;            // under a memory limit, most of it is for the script's own data
constexpr uint32_t kMostEntries = 1 << 18;          // one for each 256 bytes of code
constexpr size_t kSpareEntries = 1024;              // more than one recording can make
constexpr size_t kMostSpareWorkspaces = 16;         // so many threads can compile at once and each find one
// Of the C stack, for the return addresses of recursion. A processor predicts far fewer than fit.
constexpr size_t kMachineStack = size_t{8} << 10;
constexpr size_t kMostSlotCaches = 1024;  // keys; those after them are looked up by a call

}  // namespace limb::jit
