// Alarms, which set kInterruptDeadline in a state when its time is up.
//
// One thread serves the whole process, and lives while some state has an alarm. A timer's signal would need a handler,
// which belongs to the host, and a system call for each deadline; moving an alarm later only writes its own memory.
#pragma once

#include <atomic>
#include <cstdint>

namespace limb::vm {

constexpr int64_t kNever = INT64_MAX;

int64_t steadyNanoseconds();

struct Alarm {
  std::atomic<int64_t> due{kNever};
  std::atomic<uint32_t>* interrupts = nullptr;  // null while the thread does not know of it
  Alarm* previous = nullptr;
  Alarm* next = nullptr;
};

// Clears the bit, and has it set at `due`. False when no thread could be started.
bool setAlarm(Alarm* alarm, std::atomic<uint32_t>* interrupts, int64_t due);
// After this the alarm's memory may go.
void removeAlarm(Alarm* alarm);

}  // namespace limb::vm
