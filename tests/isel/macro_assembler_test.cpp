// Each form of the macro assembler, with the registers and offsets that change its encoding, as Zydis reads it back.
#include "isel/common/macro_assembler.h"

#include <Zydis/Zydis.h>

#include <string>
#include "testing.h"

namespace limb::isel {
namespace {

using Operation = MacroAssembler::Operation;
using dag::Condition;

constexpr uintptr_t kAddress = 0x10000000;

template <typename Write>
std::string textOf(Write write) {
  MacroAssembler code;
  code.start(reinterpret_cast<const uint8_t*>(kAddress));
  write(code);
  const std::span<const uint8_t> bytes = code.finish();
  std::string text;
  ZydisDisassembledInstruction instruction;
  for (size_t at = 0; at < bytes.size(); at += instruction.info.length) {
    REQUIRE(ZYAN_SUCCESS(
        ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, kAddress + at, &bytes[at], bytes.size() - at, &instruction)));
    text += (at == 0 ? "" : "; ") + std::string(instruction.text);
  }
  return text;
}

#define TEXT(...) textOf([&](MacroAssembler& code) { __VA_ARGS__; })

constexpr Place kA = Place::of(kRax);
constexpr Place kSource = Place::of(kRsi);
constexpr Place kHigh = Place::of(kR9);
constexpr Place number(int64_t value) { return Place::constant(value); }

}  // namespace

TEST_CASE("moves") {
  CHECK(TEXT(code.move(kHigh, kA), code.move(kA, kA)) == "mov r9, rax");
  CHECK(TEXT(code.move(kA, Place::of(kR13).field(0))) == "mov rax, [r13]");
  CHECK(TEXT(code.move(kHigh, Place::of(kR12).field(-128, 4))) == "mov r9d, [r12-0x80]");
  CHECK(TEXT(code.move(kSource, kA.field(128, 1))) == "movzx esi, byte ptr [rax+0x80]");
  CHECK(TEXT(code.move(kA, kSource.sized(1))) == "movzx eax, sil");
  CHECK(TEXT(code.move(kA.field(8, 1), kSource)) == "mov [rax+0x08], sil");
  CHECK(TEXT(code.move(kHigh, number(0xffffffff))) == "mov r9d, 0xFFFFFFFF");
  CHECK(TEXT(code.move(kHigh, number(-1))) == "mov r9, 0xFFFFFFFFFFFFFFFF");
  CHECK(TEXT(code.move(kA, number(int64_t{1} << 32))) == "mov rax, 0x100000000");
  CHECK(TEXT(code.move(kA.field(0), number(-2))) == "mov qword ptr [rax], 0xFFFFFFFFFFFFFFFE");
  CHECK(TEXT(code.moveAddress(kSource, kHigh.field(16))) == "lea rsi, [r9+0x10]");
}

TEST_CASE("arithmetic") {
  CHECK(TEXT(code.apply(Operation::Add, kA, number(127))) == "add rax, 0x7F");
  CHECK(TEXT(code.apply(Operation::Subtract, kHigh, number(128))) == "sub r9, 0x80");
  CHECK(TEXT(code.apply(Operation::Xor, kSource.sized(4), kHigh)) == "xor esi, r9d");
  CHECK(TEXT(code.apply(Operation::And, kA, kHigh.field(8))) == "and rax, [r9+0x08]");
  CHECK(TEXT(code.apply(Operation::Or, kA.field(8), number(0x800))) == "or qword ptr [rax+0x08], 0x800");
  CHECK(TEXT(code.apply(Operation::Multiply, kHigh, number(3))) == "imul r9, r9, 0x03");
  CHECK(TEXT(code.apply(Operation::Multiply, kA, kSource.field(0))) == "imul rax, [rsi]");
  CHECK(TEXT(code.apply(Operation::ShiftRightSigned, kA, number(63))) == "sar rax, 0x3F");
}

TEST_CASE("distances allow for what follows them, and for the cold section") {
  const Place counter = Place::at(reinterpret_cast<const int32_t*>(kAddress - 64));
  CHECK(TEXT(code.move(counter, number(7))) == "mov dword ptr [0x000000000FFFFFC0], 0x07");
  const auto both_sections = [&](MacroAssembler& code) {
    const MacroAssembler::Label start = code.newLabel();
    const MacroAssembler::Label cold = code.newLabel();
    code.bind(start);
    code.switchTo(MacroAssembler::Section::Cold);
    code.bind(cold);
    code.jump(start);
    code.switchTo(MacroAssembler::Section::Hot);
    code.countDown(counter, false, cold);
    code.branch(Condition::LessU, kSource.sized(1), kA.field(0), cold);
  };
  CHECK(textOf(both_sections) ==
        "sub dword ptr [0x000000000FFFFFC0], 0x01; jle 0x0000000010000016; cmp sil, [rax]; jb 0x0000000010000016; "
        "jmp 0x0000000010000000");
}

TEST_CASE("a function is called directly when it is near") {
  CHECK(TEXT(code.callFunction(reinterpret_cast<const void*>(kAddress + 256))) ==
        "push rax; call 0x0000000010000100; pop rcx");
  CHECK(TEXT(code.callFunction(reinterpret_cast<const void*>(uintptr_t{1} << 40))) ==
        "mov r11, 0x10000000000; push rax; call r11; pop rcx");
}

}  // namespace limb::isel
