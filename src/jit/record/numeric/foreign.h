// What a trace does for the FFI besides the machine's steps: finding the metamethods of cdata, and calling C.
#pragma once

#include "jit/record/library/builtins.h"
#include "vm/numeric/call.h"

namespace limb::jit {

// As vm::findCdataMetamethod, for typed operands. It guards what it gives.
TraceValue cdataMetamethodOf(Recorder& recorder, vm::Metamethod event, const TraceValue& first,
                             const TraceValue& second);
// Before the comparison of a value whose type is unknown, if the state can have cdata.
void guardNotCdata(Recorder& recorder, const TraceValue& value);

// Gives false, having emitted nothing, if the call has to be made in full.
bool tryCallForeign(BuiltinCall& site, vm::numeric::ForeignCall& call);
bool tryRunAssembly(Recorder& recorder, vm::numeric::AssemblyCall& call);

}  // namespace limb::jit
