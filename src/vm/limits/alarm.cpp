#include "vm/limits/alarm.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <mutex>

#include "vm/object/state.h"

namespace limb::vm {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kRinging = -1;  // in Alarm::due while the bit is being set, so that it cannot outlive a new setting

struct Watch {
  std::mutex mutex;
  pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
  Alarm* alarms = nullptr;
  pthread_t thread{};
  bool has_thread = false;
  std::atomic<int64_t> wakes_at{kNever};  // an alarm that is due no sooner will be seen in time
};

constinit Watch watch;

// Gives the time of the first alarm that is left.
int64_t ringDueAlarms(int64_t now) {
  int64_t first = kNever;
  for (Alarm* alarm = watch.alarms; alarm != nullptr; alarm = alarm->next) {
    int64_t due = alarm->due;
    if (due <= now && alarm->due.compare_exchange_strong(due, kRinging)) {
      alarm->interrupts->fetch_or(kInterruptDeadline);
      alarm->due = due = kNever;
    }
    first = std::min(first, due);
  }
  return first;
}

void* keepWatch(void*) {
  const std::lock_guard lock(watch.mutex);
  while (watch.has_thread && pthread_equal(watch.thread, pthread_self()) != 0) {
    // A planned time is kept even if its alarm is off by now: a host that sets one for each call then wakes no one.
    const int64_t planned = watch.wakes_at.exchange(kNever);
    const int64_t now = steadyNanoseconds();
    const int64_t next = watch.wakes_at = std::min(ringDueAlarms(now), planned > now ? planned : kNever);
    const timespec moment{next / kSecond, next % kSecond};
    pthread_cond_clockwait(&watch.changed, watch.mutex.native_handle(), CLOCK_MONOTONIC, &moment);
  }
  return nullptr;
}

// The thread takes none of the host's signals.
void startThread() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  watch.has_thread = pthread_create(&watch.thread, nullptr, keepWatch, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void continueInChild() {
  watch.changed = PTHREAD_COND_INITIALIZER;
  watch.has_thread = false;
  watch.wakes_at = kNever;
  if (ringDueAlarms(steadyNanoseconds()) != kNever) startThread();
  watch.mutex.unlock();
}

void enlist(Alarm* alarm, std::atomic<uint32_t>* interrupts) {
  [[maybe_unused]] static const int once =
      pthread_atfork([] { watch.mutex.lock(); }, [] { watch.mutex.unlock(); }, continueInChild);
  const std::lock_guard lock(watch.mutex);
  alarm->interrupts = interrupts;
  alarm->next = watch.alarms;
  if (alarm->next != nullptr) alarm->next->previous = alarm;
  watch.alarms = alarm;
}

bool wakeBy(int64_t due) {
  const std::lock_guard lock(watch.mutex);
  if (!watch.has_thread) startThread();
  if (!watch.has_thread) return false;
  watch.wakes_at = std::min(watch.wakes_at.load(), due);
  pthread_cond_broadcast(&watch.changed);
  return true;
}

}  // namespace

int64_t steadyNanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

bool setAlarm(Alarm* alarm, std::atomic<uint32_t>* interrupts, int64_t due) {
  for (int64_t old = alarm->due; old == kRinging || !alarm->due.compare_exchange_strong(old, kNever);
       old = alarm->due) {
    sched_yield();
  }
  interrupts->fetch_and(~uint32_t{kInterruptDeadline});
  if (due == kNever) return true;
  if (alarm->interrupts == nullptr) enlist(alarm, interrupts);
  alarm->due = due;
  return due >= watch.wakes_at || wakeBy(due);
}

void removeAlarm(Alarm* alarm) {
  if (alarm->interrupts == nullptr) return;
  std::unique_lock lock(watch.mutex);
  (alarm->previous != nullptr ? alarm->previous->next : watch.alarms) = alarm->next;
  if (alarm->next != nullptr) alarm->next->previous = alarm->previous;
  if (watch.alarms != nullptr || !watch.has_thread) return;
  // The library may be unloaded once its last state is closed.
  watch.has_thread = false;
  watch.wakes_at = kNever;
  const pthread_t thread = watch.thread;
  pthread_cond_broadcast(&watch.changed);
  lock.unlock();
  pthread_join(thread, nullptr);
}

}  // namespace limb::vm
