// Alarms, which set kInterruptDeadline in a state when its time is up.
//
// One thread serves the whole process, and lives while some state has an alarm. A timer's signal would need a handler,
// which belongs to the host, and a system call for each deadline; moving an alarm later only writes its own memory.
#pragma once

#include "vm/object/state.h"

namespace limb::vm {

int64_t steadyNanoseconds();

// Clears the bit, and has it set at `due`. False when no thread could be started.
bool setAlarm(Alarm* alarm, std::atomic<uint32_t>* interrupts, int64_t due);
// After this the alarm's memory may go.
void removeAlarm(Alarm* alarm);

}  // namespace limb::vm
