// See callOut in backend.h.
//
// Unwinders and debuggers find a frame's caller in the tables of the file that holds its code. Traces are in no file.
// They need not be, since they save no registers: all that was there before them is in the frame of `enter`. So this
// function's table describes that frame as its own, and a walk goes from here straight to the caller of `enter`.
#include "isel/common/backend.h"

// The frame of `enter` has 72 bytes: two words of its own, six registers and the return address. The escape says that
// the frame ends 72 bytes above the address on top of the stack.
asm(R"(
    .pushsection .text
    .p2align 4
    .globl limb_callOut
    .hidden limb_callOut
    .type limb_callOut, @function
limb_callOut:
    .cfi_startproc
    .cfi_def_cfa %r8, 72
    .cfi_offset %rbx, -16
    .cfi_offset %rbp, -24
    .cfi_offset %r12, -32
    .cfi_offset %r13, -40
    .cfi_offset %r14, -48
    .cfi_offset %r15, -56
    push %r8
    .cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 72
    call *%rcx
    pop %r8
    .cfi_def_cfa %r8, 72
    ret
    .cfi_endproc
    .size limb_callOut, . - limb_callOut
    .popsection
)");

namespace limb::isel {

const uint8_t* callerOfCallOut(const void* stack_pointer) {
  return static_cast<const uint8_t* const*>(stack_pointer)[1];
}

}  // namespace limb::isel
