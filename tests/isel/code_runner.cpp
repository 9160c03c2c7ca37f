// See code_runner.h.
#include "code_runner.h"

#include <Zydis/Zydis.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace limb::isel::testing {
namespace {

// The memory holds slots, entry stubs, stubs and traces, in that order.
constexpr size_t kEntryStubs = 4096;
constexpr size_t kStubs = kEntryStubs + CodeRunner::kEntryStubCount * kEntryStubSize;
constexpr size_t kTraces = 16384;
constexpr size_t kMemorySize = 16 << 20;

// Each instruction set that may appear, by the start of Zydis's name for it.
constexpr std::pair<std::string_view, CpuLevel> kLevels[] = {
    {"AVX512F_", CpuLevel::V4},     {"AVX512BW_", CpuLevel::V4}, {"AVX512DQ_", CpuLevel::V4},
    {"AVX512CD_", CpuLevel::V4},    {"AVX2", CpuLevel::V3},      {"AVX$", CpuLevel::V3},
    {"BMI", CpuLevel::V3},          {"FMA$", CpuLevel::V3},      {"F16C", CpuLevel::V3},
    {"LZCNT", CpuLevel::V3},        {"MOVBE", CpuLevel::V3},     {"SSE3", CpuLevel::V2},
    {"SSSE3", CpuLevel::V2},        {"SSE4$", CpuLevel::V2},     {"SSE42", CpuLevel::V2},
    {"POPCNT", CpuLevel::V2},       {"SSE2", CpuLevel::V1},      {"SSE$", CpuLevel::V1},
    {"SSE_PREFETCH", CpuLevel::V1}, {"I86", CpuLevel::V1},       {"I186", CpuLevel::V1},
    {"I386", CpuLevel::V1},         {"I486", CpuLevel::V1},      {"CMOV", CpuLevel::V1},
    {"LONGMODE", CpuLevel::V1},     {"FAT_NOP", CpuLevel::V1},   {"PPRO", CpuLevel::V1},
};

thread_local CodeRunner* running;

bool isAllowed(const ZydisDecodedInstruction& instruction, CpuLevel level) {
  const std::string set = std::string(ZydisISASetGetString(instruction.meta.isa_set)) + "$";
  return std::any_of(std::begin(kLevels), std::end(kLevels),
                     [&](const auto& entry) { return set.starts_with(entry.first) && entry.second <= level; });
}

}  // namespace

CodeRunner::CodeRunner(CpuLevel level, Refill refill, int32_t stack_pointer_offset)
    : level_(level),
      refill_(refill),
      backend_(level, {refill, takeExit, stack_pointer_offset, offsetof(Context, stack_floor)}),
      memory_(static_cast<uint8_t*>(
          mmap(nullptr, kMemorySize, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  auto** return_slot = reinterpret_cast<const void**>(memory_ + kEntryStubs) - 1;
  *return_slot = entryStub(0);
  const std::span<const uint8_t> bytes = backend_.emitStubs(memory_ + kStubs, return_slot, stubs_);
  std::memcpy(memory_ + kStubs, bytes.data(), bytes.size());
  checkLevel(bytes.data(), bytes.size(), "the stubs\n");
  for (uint32_t number = 0; number < kEntryStubCount; ++number) {
    uint8_t* address = memory_ + kEntryStubs + number * kEntryStubSize;
    writeEntryStub(address, address, number, stubs_);
  }
  clear();
}

CodeRunner::~CodeRunner() { munmap(memory_, kMemorySize); }

const void* CodeRunner::entryStub(uint32_t number) const { return memory_ + kEntryStubs + number * kEntryStubSize; }

const void** CodeRunner::slots() const { return reinterpret_cast<const void**>(memory_); }

void CodeRunner::clear() {
  traces_.clear();
  next_ = memory_ + kTraces;
  next_exit_ = kEntryStubCount;
}

const Trace& CodeRunner::compile(const dag::Graph& legal, Probe probe, const Inheritance* inheritance) {
  Trace& trace = traces_.emplace_back(Trace{next_, 0, next_exit_});
  probe.validate = true;
  const std::span<const uint8_t> bytes =
      backend_.compile(legal, {next_, next_exit_, inheritance, &trace.listing, probe}, trace.code);
  std::memcpy(next_, bytes.data(), bytes.size());
  checkLevel(next_, trace.code.exit_stubs, trace.listing);
  trace.size = bytes.size();
  next_ += (bytes.size() + 63) / 64 * 64;
  next_exit_ += trace.code.exits.size();
  return trace;
}

void CodeRunner::checkLevel(const uint8_t* code, size_t size, const std::string& listing) const {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction instruction;
  for (size_t at = 0; at < size; at += instruction.length) {
    const bool decodes =
        ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code + at, size - at, &instruction));
    if (decodes && isAllowed(instruction, level_)) continue;
    std::fprintf(stderr, "at offset %zu, %s is not an instruction of level %d:\n%s", at,
                 decodes ? ZydisMnemonicGetString(instruction.mnemonic) : "what is there", static_cast<int>(level_),
                 listing.c_str());
    std::abort();
  }
}

Result CodeRunner::run(const Trace& trace, std::span<const uint64_t> params, void* context) {
  uint64_t arguments[4] = {};
  std::copy(params.begin(), params.end(), arguments);
  context_.runner = running = this;
  result_ = {};
  const uint64_t returned = stubs_.enter(context != nullptr ? context : &context_, trace.address, arguments, nullptr);
  result_.returned = returned;
  return result_;
}

uint64_t CodeRunner::takeExit(void* context, uint32_t number, const MachineState* state) {
  CodeRunner& runner = *running;
  Result& result = runner.result_;
  result = {.exit = number};
  for (int index = 0; number < kEntryStubCount && index < 4; ++index) result.words.push_back(state->param(index));
  for (const Trace& trace : runner.traces_) {
    if (number - trace.first_exit_number >= trace.code.exits.size()) continue;
    result.trace = &trace;
    result.exit = number - trace.first_exit_number;
    readExit(trace.code, result.exit, *state, context, runner.refill_, result.words);
  }
  return number;
}

bool CodeRunner::agrees(const dag::Outcome& expected, const Result& actual) {
  if (expected.end == dag::Op::Return) {
    return actual.trace == nullptr && actual.exit == 0 &&
           std::equal(expected.words.begin(), expected.words.end(), actual.words.begin());
  }
  if (actual.trace == nullptr) return false;
  const ExitSite& site = actual.trace->code.exits[actual.exit];
  return site.client_number == expected.client_number && site.snapshot_number == expected.snapshot_number &&
         actual.words == expected.words;
}

}  // namespace limb::isel::testing
