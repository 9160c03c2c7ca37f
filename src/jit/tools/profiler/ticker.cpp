#include "jit/tools/profiler/ticker.h"

#include <sched.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <csignal>

#include "isel/common/backend.h"
#include "jit/baseline/routines.h"
#include "jit/runtime/helpers.h"
#include "lua.h"
#include "vm/exec/activation.h"
#include "vm/gc/collector.h"

namespace limb::jit {

// The handler writes, and the state's thread reads.
struct Ticker::Inbox {
  static constexpr uint32_t kCapacity = 128;

  std::atomic<vm::Global*> global;
  const volatile bool* is_compiling;
  std::atomic<bool> is_in_handler = false;
  std::atomic<uint32_t> written = 0;
  std::atomic<uint32_t> read = 0;
  std::atomic<uint32_t> overflow = 0;  // milliseconds that found no room
  Tick ticks[kCapacity] = {};
};

namespace {

constexpr int kPcRegister = 15;  // where the interpreter keeps its `pc`, in DWARF's numbering

struct Unwinding {
  Tick& tick;
  uintptr_t interrupted;
  bool has_left_handler = false;
};

template <typename Function>
bool isIn(_Unwind_Context* context, Function* function) {
  return _Unwind_GetRegionStart(context) == reinterpret_cast<uintptr_t>(function);
}

// Compiled code has no unwind tables, so the walk ends there by itself, unless callOut would lead it past.
_Unwind_Reason_Code visitFrame(_Unwind_Context* context, void* data) {
  auto& [tick, interrupted, has_left_handler] = *static_cast<Unwinding*>(data);
  tick.is_in_callee = has_left_handler;
  has_left_handler |= _Unwind_GetIP(context) == interrupted;
  tick.address = reinterpret_cast<const uint8_t*>(_Unwind_GetIP(context));
  tick.is_in_full_call |= isIn(context, callCFunction) || isIn(context, baseline::step);
  tick.is_in_lua_gc |= isIn(context, lua_gc);
  if (isIn(context, isel::callOut)) {
    if (tick.is_in_callee) tick.address = isel::callerOfCallOut(reinterpret_cast<const void*>(_Unwind_GetCFA(context)));
    return _URC_END_OF_STACK;
  }
  tick.is_in_interpreter = isIn(context, vm::interpret);
  if (tick.is_in_interpreter) tick.pc = reinterpret_cast<const vm::Instruction*>(_Unwind_GetGR(context, kPcRegister));
  // Halfway through a jump the stack pointer and the tables disagree.
  return tick.is_in_interpreter || isIn(context, vm::jumpTo) ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void noteTick(Ticker::Inbox& inbox, vm::Global* global, uint32_t milliseconds, const ucontext_t& machine) {
  global->interrupts |= vm::kInterruptSample;
  if (inbox.written - inbox.read == Ticker::Inbox::kCapacity) {
    inbox.overflow += milliseconds;
    return;
  }
  Tick& tick = inbox.ticks[inbox.written % Ticker::Inbox::kCapacity];
  tick = {.milliseconds = milliseconds,
          .is_collecting = vm::isCollecting(global),
          .is_compiling = *inbox.is_compiling,
          .pc = global->running->pc};
  Unwinding unwinding{tick, static_cast<uintptr_t>(machine.uc_mcontext.gregs[REG_RIP])};
  _Unwind_Backtrace(visitFrame, &unwinding);
  ++inbox.written;
}

// The kernel looks at CPU timers only a few hundred times a second, and reports the periods that it missed.
void onTick(int, siginfo_t* information, void* machine) {
  if (information->si_code != SI_TIMER) return;
  auto& inbox = *static_cast<Ticker::Inbox*>(information->si_value.sival_ptr);
  const int error_number = errno;
  inbox.is_in_handler = true;
  if (vm::Global* global = inbox.global; global != nullptr && global->running->activation != nullptr) {
    noteTick(inbox, global, 1 + information->si_overrun, *static_cast<ucontext_t*>(machine));
  }
  inbox.is_in_handler = false;
  errno = error_number;
}

}  // namespace

Ticker::Ticker(vm::Global* global, const volatile bool* is_compiling)
    : inbox_(new Inbox{global, is_compiling}), process_(getpid()) {
  // The unwinder sets itself up at its first use, which must not be in the handler.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
  struct sigaction action {};
  action.sa_sigaction = onTick;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
}

Ticker::~Ticker() {
  if (thread_ != 0 && isInOwnProcess()) timer_delete(timer_);
  stop();
  // A signal may still be on its way to another thread, so then the inbox has to stay.
  if (thread_ == 0 || thread_ == gettid()) delete inbox_;
}

void Ticker::stop() {
  inbox_->global = nullptr;
  while (inbox_->is_in_handler && isInOwnProcess()) sched_yield();
}

bool Ticker::isInOwnProcess() const { return process_ == getpid(); }

void Ticker::followThisThread() {
  if (thread_ == gettid() || !isInOwnProcess()) return;
  if (thread_ != 0) timer_delete(timer_);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event.sigev_value.sival_ptr = inbox_;
  event._sigev_un._tid = gettid();
  constexpr timespec kMillisecond{0, 1'000'000};
  constexpr itimerspec kPeriod{kMillisecond, kMillisecond};
  thread_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0 ? gettid() : 0;
  if (thread_ != 0) timer_settime(timer_, 0, &kPeriod, nullptr);
}

std::vector<Tick> Ticker::takeTicks() {
  std::vector<Tick> ticks;
  for (; inbox_->read != inbox_->written; ++inbox_->read)
    ticks.push_back(inbox_->ticks[inbox_->read % Inbox::kCapacity]);
  if (!ticks.empty()) ticks.back().milliseconds += inbox_->overflow.exchange(0);
  return ticks;
}

}  // namespace limb::jit
