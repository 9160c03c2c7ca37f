#include "cli/deadline.h"

#include <limb.h>
#include <unistd.h>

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
timer_t timer;

void setTimer(double seconds) {
  if (timeout == 0) return;
  const auto whole = static_cast<time_t>(seconds);
  const itimerspec once{{}, {whole, static_cast<long>((seconds - static_cast<double>(whole)) * 1e9)}};
  timer_settime(timer, 0, &once, nullptr);
}

// The script's thread may be waiting with a stream locked.
[[noreturn]] void giveUp(sigval = {}) {
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  dprintf(STDERR_FILENO, "%s: ran out of time (the limit is %g s)\n", program_name, timeout);
  _exit(EXIT_FAILURE);
}

void checkAtExit() {
  itimerspec timing{};
  timer_gettime(timer, &timing);
  const double left = static_cast<double>(timing.it_value.tv_sec) + static_cast<double>(timing.it_value.tv_nsec) / 1e9;
  if (left == 0 || left > kGrace + 0.001) return;
  std::fflush(nullptr);
  giveUp();
}

}  // namespace

void watchDeadline(lua_State* state, const char* program) {
  const double left = limb_timeleft(state);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_function = giveUp;
  if (left == HUGE_VAL || timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
  program_name = program;
  timeout = limb_timeout(state);
  setTimer(left + kGrace);
  std::atexit(checkAtExit);
}

void ignoreDeadline() { setTimer(0); }

void pauseDeadline(lua_State* state) {
  limb_settimeout(state, 0);
  setTimer(0);
}

void restartDeadline(lua_State* state) {
  limb_settimeout(state, timeout);
  setTimer(timeout + kGrace);
}

}  // namespace limb::cli
