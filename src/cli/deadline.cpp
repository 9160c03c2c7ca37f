#include "cli/deadline.h"

#include <limb.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace limb::cli {
namespace {

constexpr double kGrace = 0.25;  // for the script's own error, which has a traceback

// A timer's thread and an exit handler have no other way to find these.
const char* program_name = nullptr;
double timeout = 0;
double deadline = HUGE_VAL;
timer_t timer;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// The time is absolute, so that a thread which is held up on its way here does not move it.
void setDeadline(double time) {
  if (timeout == 0) return;
  deadline = time;
  const double end = time == HUGE_VAL ? 0 : time + kGrace;
  const auto whole = static_cast<time_t>(end);
  const itimerspec once{{}, {whole, static_cast<long>((end - static_cast<double>(whole)) * 1e9)}};
  timer_settime(timer, TIMER_ABSTIME, &once, nullptr);
}

// The script's thread may be waiting with a stream locked.
[[noreturn]] void giveUp(sigval = {}) {
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  dprintf(STDERR_FILENO, "%s: ran out of time (the limit is %g s)\n", program_name, timeout);
  _exit(EXIT_FAILURE);
}

void checkAtExit() {
  if (now() < deadline) return;
  std::fflush(nullptr);
  giveUp();
}

}  // namespace

void watchDeadline(lua_State* state, const char* program) {
  const double start = now();
  const double left = limb_timeleft(state);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_function = giveUp;
  if (left == HUGE_VAL || timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
  program_name = program;
  timeout = limb_timeout(state);
  setDeadline(start + left);
  std::atexit(checkAtExit);
}

void ignoreDeadline() { setDeadline(HUGE_VAL); }

void pauseDeadline(lua_State* state) {
  limb_settimeout(state, 0);
  setDeadline(HUGE_VAL);
}

void restartDeadline(lua_State* state) {
  setDeadline(now() + timeout);
  limb_settimeout(state, timeout);
}

}  // namespace limb::cli
